"""Reading sentiment labels: those that a person edits or ticks in results, and those in a file of examples.

Results keep a copy of OWL's answers in `first_sentiment`, so one that nobody has touched is never read as a label.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import POLARITIES, Polarity
from owl_core.tables.columns import (
    CHECKED_SUFFIX,
    FIRST_SENTIMENT,
    SENTIMENT,
    SENTIMENT_CHECKED,
    SENTIMENT_COLUMN,
    listed,
    result_columns,
    sentiment_columns,
    words,
)
from owl_core.tables.labels import MISSING, lowered, names_in, says_yes
from owl_core.tables.source import Origin
from owl_core.workspace.sentiments import SentimentLabel

_SPELLINGS: dict[str, Polarity] = {name: name for name in POLARITIES} | {
    "pos": "positive",
    "praise": "positive",
    "neg": "negative",
    "criticism": "negative",
    "neu": "neutral",
    "conflict": "mixed",  # The word of the SemEval data sets.
}
_COLUMN_NAMES = [["sentiment"], ["sentiments"], ["polarity"]]
_LEAST_READABLE = 0.8  # With fewer of its filled cells spelling polarities, a column is about something else.


class Vouched(NamedTuple):
    """A sentiment in a table of results that a person has edited, ticked or checked before the download."""

    line: int
    label: str | None
    """None if the table has one class a text, and the sentiment is for whichever class the row now has."""
    polarity: Polarity
    was_checked_as: Polarity | None
    """The checked polarity that the download showed, if any."""
    picked: bool
    """Whether it is a correction in a row that has no tick."""


def vouched_for(table: pd.DataFrame, origin: Origin) -> list[Vouched]:
    """Find the sentiments in a table of results that are a person's. Without `first_sentiment`, none can be told."""
    if FIRST_SENTIMENT not in table:
        return []
    per_class = [name for name in table.columns if name.startswith(SENTIMENT_COLUMN)]
    ticks = says_yes(table, SENTIMENT_CHECKED)
    copies, found = table[FIRST_SENTIMENT].map(_shown), []
    for column in per_class or table.columns.intersection([SENTIMENT]):
        cells = table[column][~lowered(table[column]).isin(MISSING)]
        for line, cell, copy, is_ticked in zip(
            cells.index, cells, copies[cells.index], ticks[cells.index], strict=True
        ):
            if (polarity := _polarity(cell)) is None:
                raise OwlError(
                    f"The column “{column}” has {listed([cell])} at {origin.at(line)}. Nothing was changed. "
                    f"Put one of these there: {', '.join(POLARITIES)}."
                )
            label = column.removeprefix(SENTIMENT_COLUMN) if per_class else next(iter(copy), "")
            shown, was_checked = copy.get(label, (None, False))
            if was_checked and polarity == shown:
                found.append(Vouched(line, label, polarity, shown, False))
            elif is_ticked or polarity != shown:
                checked_as = shown if was_checked else None
                found.append(Vouched(line, label if per_class else None, polarity, checked_as, not is_ticked))
    return found


def labels_in(
    table: pd.DataFrame, rows: pd.DataFrame, texts: "pd.Series[str]", read: Sequence[str], origin: Origin
) -> tuple[list[SentimentLabel], list[str]]:
    """Return the sentiment labels in a file of examples, and notes on those that can't be read.

    `rows` has a `label` for each line and class, and `read` names the columns of the texts and the labels.
    """
    column = next((name for name in table.columns if words(name) in _COLUMN_NAMES and name not in read), None)
    if column is None and FIRST_SENTIMENT not in table:
        return [], []
    classes: dict[int, list[str]] = {}
    for line, label in rows["label"][rows["label"] != ""].items():
        classes.setdefault(int(str(line)), []).append(label)
    found = [
        SentimentLabel(texts[each.line], label, each.polarity, each.picked)
        for each in vouched_for(table, origin)
        for label in ([each.label] if each.label else classes.get(each.line, [])[:1])
    ]
    results = result_columns(table)
    is_beside_owls = any(name.startswith(SENTIMENT_COLUMN) for name in sentiment_columns(table))
    if column is None or read[-1] in results or (results and not is_beside_owls):  # It may hold OWL's own answers.
        return found, []
    cells = table[column][~lowered(table[column]).isin({*MISSING, "[]"})]
    parsed = {cell: _parsed(cell) for cell in cells.unique()}
    if cells.empty or cells.map(parsed).map(bool).mean() < _LEAST_READABLE:
        other = f"The column “{column}” of {origin.name} was not read, because it doesn't say {', '.join(POLARITIES)}."
        return found, [other] if len(cells) else []
    unread = []
    for line, cell in zip(cells.index, cells, strict=True):
        pairs = list(_paired(parsed[cell], classes.get(line, []), table[read[-1]][line]))
        found += [SentimentLabel(texts[line], *pair) for pair in pairs]
        unread += [line] if not pairs and line in classes else []
    where = origin.places(unread)
    note = f"Left out the sentiments in {where} of {origin.name}, which don't give one polarity for each class."
    return found, [note] if unread else []


def _polarity(word: str) -> Polarity | None:
    return _SPELLINGS.get(word.strip(" \t\n\xa0'\"").casefold())


def _shown(cell: str) -> dict[str, tuple[Polarity | None, bool]]:
    """Read `first_sentiment`: each class's polarity, and whether it was checked."""
    parts = (part.rpartition(": ") for part in names_in(cell))
    return {
        label: (_polarity(word.removesuffix(CHECKED_SUFFIX)), word.endswith(CHECKED_SUFFIX)) for label, _, word in parts
    }


def _parsed(cell: str) -> list[tuple[str, Polarity | None]]:
    """Split a cell into its polarities, each with the class that it names or else "". An empty place is None.

    It may be `positive|negative`, with another separator or as a list, or `Staff: positive|Food: negative`.
    """
    bare = cell.strip().strip("[]").translate(str.maketrans(";,\n", "|||")).split("|")
    if all(_polarity(word) or not word.strip() for word in bare):
        return [("", _polarity(word)) for word in bare]
    named = [(label.strip(), _polarity(word)) for label, _, word in (part.rpartition(":") for part in names_in(cell))]
    return named if all(map(all, named)) else []


def _paired(
    parsed: Sequence[tuple[str, Polarity | None]], classes: Sequence[str], label_cell: str
) -> Iterator[tuple[str, Polarity]]:
    """Give each polarity its class. Those that name none follow the order of the row's classes, with any repeats."""
    labels = [label for label, _ in parsed]
    if not all(labels):
        written = [part.strip() for part in label_cell.split("|")]
        labels = written if set(written) == set(classes) else list(classes)
    if len(labels) == len(parsed):
        yield from ((label, polarity) for label, (_, polarity) in zip(labels, parsed, strict=True) if polarity)
