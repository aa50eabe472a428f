"""What people call their columns, and which of them holds the texts and which the labels."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.cells import as_text
from owl_core.tables.source import Origin
from owl_core.utils import limits

# Each list goes from the surest name to the least sure.
HEADING_NAMES = ("summary", "subject", "title")
TEXT_NAMES = (
    *("text", "example", "utterance", "sentence", "message", "body", "content", "query", "question"),
    *("comment", "review", "feedback", "description", "document", "tweet", *HEADING_NAMES),
)
LABEL_NAMES = ("label", "class", "category", "intent", "topic", "tag", "target", "type", "group")

_SINGULARS = {f"{name}s": name for name in (*TEXT_NAMES, *LABEL_NAMES)} | {
    "categories": "category",
    "classes": "class",
    "queries": "query",
}

SAMPLE_ROWS = 1000


def words(name: str) -> list[str]:
    """Split a column's name into singular words in lower case: `Ticket_Texts` → `ticket`, `text`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return [_SINGULARS.get(word, word) for word in re.findall(r"[^\W_]+", spaced)]


def is_familiar(name: str) -> bool:
    """Tell whether a cell is a usual name for a column, and so unlikely to be data."""
    return " ".join(words(name)) in {"id", *TEXT_NAMES, *LABEL_NAMES}


def best_named(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the columns with the surest name: `text`, say, or failing any such name, `Ticket text`.

    Numbers don't count, so that `text` and `text (2)` tie and the user chooses.
    """
    split = {column: [word for word in words(column) if not word.isdigit()] for column in columns}
    for last_words in (slice(None), slice(-1, None)):
        for name in names:
            if found := [column for column in columns if split[column][last_words] == [name]]:
                return found
    return []


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Number each name that is reserved or repeated, as in `text (2)`. The others stay as they are."""
    names, used = list(names), set(reserved)
    wanted = set(names)
    result = []
    for name in names:
        candidate, number = name, 1
        while candidate in used or (number > 1 and candidate in wanted):
            number += 1
            candidate = f"{name} ({number})"
        used.add(candidate)
        result.append(candidate)
    return result


def listed(names: Iterable[object], most: int = 20) -> str:
    """Quote names for a message."""
    quoted = [f"“{name if len(name) <= 40 else name[:39] + '…'}”" for name in map(str, names)]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def guess_text_column(table: pd.DataFrame) -> str | None:
    """Return the column that is named like texts, or else is far wordier than the rest. None if there's no telling."""
    columns = list(table.columns)
    if len(columns) == 1:
        return columns[0]
    named = best_named(columns, TEXT_NAMES)
    if named and not best_named(named, HEADING_NAMES):
        return named[0] if len(named) == 1 else None
    sample = table.head(SAMPLE_ROWS)
    wordiness = {column: sum(len(cell.split()) for cell in sample[column]) for column in columns}
    first, second, *_ = sorted(columns, key=wordiness.__getitem__, reverse=True)
    if wordiness[first] > 2 * wordiness[second]:
        return first
    return named[0] if len(named) == 1 else None


def guess_label_column(table: pd.DataFrame, text_column: str | Sequence[str] | None) -> str | None:
    """Return the column that is named like labels, or else the only other one if its values repeat. Or None."""
    taken = _as_list(text_column)
    others = [column for column in table.columns if column not in taken]
    if named := best_named(others, LABEL_NAMES):
        return named[0] if len(named) == 1 else None
    return others[0] if len(others) == 1 and table[others[0]][table[others[0]] != ""].duplicated().any() else None


def texts_in(table: pd.DataFrame, text_column: str | Sequence[str] = ()) -> list[str]:
    """Return a table's texts: those of one column, or of several joined. By default the column is told."""
    table = as_text(table)
    return joined(table, text_columns(table, text_column)).tolist()


def text_columns(table: pd.DataFrame, wanted: str | Sequence[str] | None = None) -> list[str]:
    """Return the `wanted` columns, whatever their letter case, or with none the guess."""
    names = [_settle(table, "text", name, None) for name in _as_list(wanted)]
    return list(dict.fromkeys(names)) or [_settle(table, "text", None, guess_text_column(table))]


def label_column(table: pd.DataFrame, wanted: str | None, text_columns: Sequence[str]) -> str:
    """Return the column called `wanted`, whatever its letter case, or with none the guess."""
    if len(table.columns) == 1:
        raise OwlError(f"The file has only the column {listed(table.columns)}. Add a “label” column with the classes.")
    column = _settle(table, "label", wanted, guess_label_column(table, text_columns))
    if column in text_columns:
        raise OwlError(f"“{column}” can't hold both the texts and the labels. The columns are {listed(table.columns)}.")
    return column


def joined(table: pd.DataFrame, columns: Sequence[str]) -> "pd.Series[str]":
    """Return each row's cells in these columns as one text, with a line break between those that aren't blank."""
    if len(columns) == 1:
        return table[columns[0]]
    rows = zip(*(table[column].tolist() for column in columns), strict=True)
    return pd.Series(["\n".join(filter(str.strip, cells)) for cells in rows], table.index, dtype=str)


def check_lengths(
    cells: "pd.Series[str]", origin: Origin, role: str = "text", most: int = limits.TEXT_CHARACTERS
) -> None:
    """Refuse the first cell that is too long. `cells` are indexed by line."""
    lengths = cells.str.len()
    if len(long := lengths[lengths > most]):
        raise OwlError(
            f"The {role} at {origin.at(long.index[0])} has {long.iloc[0]:,} characters, and the limit is {most:,}. "
            "Shorten it, or check that the right column is used."
        )


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _settle(table: pd.DataFrame, role: str, wanted: str | None, guess: str | None) -> str:
    option = Option.TEXT_COLUMN if role == "text" else Option.LABEL_COLUMN
    remedy = Message(f"The columns are {listed(table.columns)}. Name one with ", option, ".")
    if wanted is None:
        if guess is None:
            raise OwlError(f"It isn't clear which column holds the {role}s. ", remedy)
        return guess
    if wanted in table.columns:
        return wanted
    alike = [column for column in table.columns if column.strip().casefold() == wanted.strip().casefold()]
    if len(alike) != 1:
        raise OwlError(f"There is no column “{wanted}”. ", remedy)
    return alike[0]
