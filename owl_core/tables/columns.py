"""The names of columns: those that people commonly use, and those that OWL adds to a file."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.source import Origin
from owl_core.utils import limits
from owl_core.utils.text import shortened

HEADING_NAMES = ("summary", "subject", "title")
TEXT_NAMES = (
    *("text", "example", "utterance", "sentence", "message", "body", "content", "query", "question"),
    *("comment", "review", "feedback", "description", "document", "tweet", *HEADING_NAMES),
)
LABEL_NAMES = ("label", "class", "category", "intent", "topic", "tag", "target", "type", "group")
"""Usual names for a column of labels, starting with those that are the most reliable sign of one."""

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
    return " ".join(words(name)) in {"id", "timestamp", *TEXT_NAMES, *LABEL_NAMES}


def name_words(name: str) -> list[str]:
    """Return the words of a column's name, without numbers and the plural of `Component/s`."""
    return [word for word in words(str(name)) if not word.isdigit() and word != "s"]


def ending_in(columns: Iterable[str], names: Collection[str]) -> list[str]:
    """Return the columns whose last word is one of the `names`, as with `text` and `Ticket text`."""
    return [column for column in columns if any(word in names for word in name_words(column)[-1:])]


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
    quoted = [f"“{shortened(name, 40)}”" for name in map(str, names)]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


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


ANSWERS = ("prediction", "best_class", "probability", "rejected", "outcome")
FILLED = "unsure (filled in)"
"""The `outcome` of an unsure row whose `prediction` was filled with its likeliest class. It is still OWL's answer."""
FIRST_PREDICTION = "first_prediction"
"""In multi-label results, the column that keeps OWL's original `prediction`, so that edited rows can be found."""
FIRST_BEST_CLASS = "first_best_class"
"""In a kept file's results, the column that keeps OWL's original `best_class`, for the same purpose."""
ROW = "owl_row"
"""The column that numbers a download's rows from 1, so that they may be sorted and filtered."""
CHECKED = "checked"
UNCHECKED = "not_checked_for"
"""The column of the classes that a text was not checked for, in a multi-label workspace's export or download."""
ASSISTANT_LABEL = "assistant_label"
"""The column of the classes that the assistant gave each text, in the results or export of a workspace that has any."""
RESULTS = (
    *(*ANSWERS, "parent_class", ASSISTANT_LABEL, FIRST_PREDICTION, FIRST_BEST_CLASS),
    *(CHECKED, "checked_by", "checked_at", UNCHECKED, ROW),
)
CLASS_COLUMN = "prediction: "
"""What the name of a class's 0/1 column starts with."""
PROPOSED_LABEL = "proposed_label"
"""In a table of proposals or an export, the column that keeps a copy of each label that is a guess."""
PROPOSAL = "proposal"
"""The column that numbers the groups in a table of proposals, because two groups may have the same name."""
DESCRIPTION = "class_description"
"""The column of class descriptions. It marks a file as OWL's export, whose labels are read exactly as written."""
FROM_FRAME = "from_frame"
"""In an export, the column that marks one row of each class that came from a code frame."""
GUESSED_FOR = "guessed_for"
"""In a multi-label export, the column of the classes that only a guess has judged, for a partly checked text."""
COUNTER_EXAMPLE = "counter_example"
"""In a single-label export, the column that marks the texts of no class."""
SENTIMENT = "sentiment"
SENTIMENT_COLUMN = "sentiment: "
"""What the name of a class's column of sentiments starts with, where a text may have several classes."""
SENTIMENT_PHRASE, SENTIMENT_CHECKED = "sentiment_phrase", "sentiment_checked"
FIRST_SENTIMENT = "first_sentiment"
"""The column that keeps the original sentiments with their classes, so that edited ones can be found."""
CHECKED_SUFFIX = " (checked)"
"""What follows a sentiment in `first_sentiment` if it had been checked before the download."""
SENTIMENT_ONLY = "sentiment_only"
"""In an export, the column that marks the texts that have sentiment labels but are no examples."""

_SENTIMENT_DETAILS = SENTIMENT_PHRASE, SENTIMENT_CHECKED, FIRST_SENTIMENT
_RESULT = re.compile(rf"({'|'.join(RESULTS)}|{CLASS_COLUMN}(?s:.+))( \(\d+\))?")


def result_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that OWL added to a file, also those of an earlier run, such as `best_class (2)`."""
    found = [match for name in table.columns if (match := _RESULT.fullmatch(str(name)))]
    runs = {match[2] for match in found if match[1] == "best_class"}
    if "prediction" in table and ("rejected" in table or "outcome" in table):
        runs.add(None)
    if ROW not in table:  # Then a column called `checked` is the user's own.
        found = [match for match in found if CHECKED not in match[1]]
    return [match[0] for match in found if match[2] in runs] + sentiment_columns(table)


def sentiment_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of sentiments that OWL added to a file. Alone, a column `sentiment` is the user's own."""
    details = [name for name in table.columns if str(name).partition(" (")[0] in _SENTIMENT_DETAILS]
    per_class = [name for name in table.columns if str(name).startswith(SENTIMENT_COLUMN)]
    return [*(per_class or table.columns.intersection([SENTIMENT])), *details] if details else []
