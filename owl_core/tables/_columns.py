"""Which column holds the texts, and which the labels."""

from collections.abc import Sequence

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables._names import HEADING_NAMES, LABEL_NAMES, TEXT_NAMES, listed, words

_SAMPLE_ROWS = 1000


def guess_text_column(table: pd.DataFrame) -> str | None:
    """Return the column that is named like texts, or else is far wordier than the rest. None if there's no telling."""
    columns = list(table.columns)
    if len(columns) == 1:
        return columns[0]
    named = _best_named(columns, TEXT_NAMES)
    if named and not _best_named(named, HEADING_NAMES):
        return named[0] if len(named) == 1 else None
    sample = table.head(_SAMPLE_ROWS)
    wordiness = {column: sum(len(cell.split()) for cell in sample[column]) for column in columns}
    first, second, *_ = sorted(columns, key=wordiness.__getitem__, reverse=True)
    if wordiness[first] > 2 * wordiness[second]:
        return first
    return named[0] if len(named) == 1 else None


def guess_label_column(table: pd.DataFrame, text_column: str | None) -> str | None:
    """Return the column that is named like labels, or else the only other one if its values repeat. Or None."""
    others = [column for column in table.columns if column != text_column]
    if named := _best_named(others, LABEL_NAMES):
        return named[0] if len(named) == 1 else None
    return others[0] if len(others) == 1 and table[others[0]].duplicated().any() else None


def text_column(table: pd.DataFrame, wanted: str | None = None) -> str:
    """Return the column called `wanted`, whatever its letter case, or with none the guess."""
    return _settle(table, "text", wanted, guess_text_column(table))


def label_column(table: pd.DataFrame, wanted: str | None, text_column: str) -> str:
    """Return the column called `wanted`, whatever its letter case, or with none the guess."""
    if len(table.columns) == 1:
        raise OwlError(f"The file has only the column {listed(table.columns)}. Add a “label” column with the classes.")
    column = _settle(table, "label", wanted, guess_label_column(table, text_column))
    if column == text_column:
        raise OwlError(f"“{column}” can't hold both the texts and the labels. The columns are {listed(table.columns)}.")
    return column


def _best_named(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the columns with the surest name: `text`, say, or failing any such name, `Ticket text`."""
    for last_words in (slice(None), slice(-1, None)):
        for name in names:
            if found := [column for column in columns if _unnumbered(words(column))[last_words] == [name]]:
                return found
    return []


def _unnumbered(words: list[str]) -> list[str]:
    """Drop numbers, so that `text` and `text (2)` tie and the user chooses."""
    return [word for word in words if not word.isdigit()]


def _settle(table: pd.DataFrame, role: str, wanted: str | None, guess: str | None) -> str:
    remedy = f"The columns are {listed(table.columns)}. Name one with --{role}-column."
    if wanted is None:
        if guess is None:
            raise OwlError(f"It isn't clear which column holds the {role}s. {remedy}")
        return guess
    if wanted in table.columns:
        return wanted
    alike = [column for column in table.columns if column.strip().casefold() == wanted.strip().casefold()]
    if len(alike) != 1:
        raise OwlError(f"There is no column “{wanted}”. {remedy}")
    return alike[0]
