"""Sentiments in tables: the columns that OWL adds to results, what a person edits in them, and a file's own column.

Results keep a copy of OWL's answers in `first_sentiment`, so one that nobody has touched is never read as a label.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import POLARITIES, Polarity, Sentiment
from owl_core.tables.columns import (
    FIRST_SENTIMENT,
    SENTIMENT,
    SENTIMENT_CHECKED,
    SENTIMENT_COLUMN,
    SENTIMENT_ONLY,
    SENTIMENT_PHRASE,
    distinct,
    listed,
    result_columns,
    sentiment_columns,
    words,
)
from owl_core.tables.labels import MISSING, YES, as_cell, names_in
from owl_core.tables.source import Origin, Places
from owl_core.utils.text import digests
from owl_core.workspace import Snapshot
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
_CHECKED = " (checked)"
_LEAST_READABLE = 0.8  # With fewer of its filled cells spelling polarities, a column is about something else.


def with_sentiments(
    results: pd.DataFrame, sentiments: Sequence[Mapping[str, Sentiment]], classes: Iterable[str] | None = None
) -> pd.DataFrame:
    """Append `sentiment`, `sentiment_phrase`, `sentiment_checked` and `first_sentiment` to a table of results.

    `sentiments` has an entry for each row, as `Classifier.sentiments` returns them. Where a text may have several
    classes, pass the workspace's `classes`. Each of them then gets a column `sentiment: NAME` in place of `sentiment`.
    """
    if len(sentiments) != len(results):
        raise OwlError(f"Got {len(results):,} rows but the sentiments of {len(sentiments):,}. Give those of each row.")
    rows = [{label: each for label, each in row.items() if each.polarity} for row in sentiments]
    if classes is None:
        if any(len(row) > 1 for row in rows):
            raise OwlError("Some rows have the sentiments of several classes. Pass the workspace's `classes`.")
        answers = pd.DataFrame({SENTIMENT: [next((each.polarity for each in row.values()), None) for row in rows]})
        phrases = ["".join(each.phrase for each in row.values()) for row in rows]
    else:
        polarities = [{label: each.polarity for label, each in row.items()} for row in rows]
        answers = pd.DataFrame(polarities, columns=list(classes)).add_prefix(SENTIMENT_COLUMN)
        phrases = [" | ".join(f"{label}: {each.phrase}" for label, each in row.items()) for row in rows]
    copies = [
        as_cell(f"{label}: {each.polarity}{_CHECKED if each.checked else ''}" for label, each in row.items())
        for row in rows
    ]
    details = {
        SENTIMENT_PHRASE: pd.array([phrase or None for phrase in phrases], dtype="str"),
        SENTIMENT_CHECKED: pd.Series(
            [bool(row) and all(each.checked for each in row.values()) for row in rows], None, bool
        ),
        FIRST_SENTIMENT: pd.array([copy or None for copy in copies], dtype="str"),
    }
    added = answers.astype("str").join(pd.DataFrame(details)).set_axis(results.index)
    inputs = results.set_axis(distinct(results.columns, reserved=added.columns), axis="columns")
    return pd.concat([inputs, added], axis="columns")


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
    ticks = table.get(SENTIMENT_CHECKED, pd.Series("", table.index)).str.strip().str.lower().isin(YES)
    copies, found = table[FIRST_SENTIMENT].map(_shown), []
    for column in per_class or table.columns.intersection([SENTIMENT]):
        cells = table[column][~table[column].str.strip().str.lower().isin(MISSING)]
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
    cells = table[column][~table[column].str.strip().str.lower().isin({*MISSING, "[]"})]
    parsed = {cell: _parsed(cell) for cell in cells.unique()}
    if cells.empty or cells.map(parsed).map(bool).mean() < _LEAST_READABLE:
        other = f"The column “{column}” of {origin.name} was not read, because it doesn't say {', '.join(POLARITIES)}."
        return found, [other] if len(cells) else []
    unread = []
    for line, cell in zip(cells.index, cells, strict=True):
        pairs = list(_paired(parsed[cell], classes.get(line, []), table[read[-1]][line]))
        found += [SentimentLabel(texts[line], *pair) for pair in pairs]
        unread += [line] if not pairs and line in classes else []
    where = Places(unread).in_words(origin.unit) if unread else ""
    note = f"Left out the sentiments in {where} of {origin.name}, which don't give one polarity for each class."
    return found, [note] if unread else []


def with_labels(export: pd.DataFrame, state: Snapshot) -> pd.DataFrame:
    """Add a workspace's sentiment labels to its export. A text that isn't an example gets a row for them alone."""
    if not state.sentiments:
        return export
    waiting, cells = dict(state.sentiments), []

    def cell(polarities: Mapping[str, Polarity], label: str = "") -> str:
        return polarities[label] if [*polarities] == [label] else as_cell(map(": ".join, polarities.items()))

    for digest, label in zip(digests(export["text"]).tolist(), export["label"], strict=True):
        cells.append(cell(waiting.pop(digest).polarities, label) if digest in waiting else "")
    others = [{"text": each.text, SENTIMENT: cell(each.polarities), SENTIMENT_ONLY: "x"} for each in waiting.values()]
    return (
        pd.concat([export.assign(**{SENTIMENT: cells}), pd.DataFrame(others)], ignore_index=True).fillna("").astype(str)
    )


def are_sentiments_only(table: pd.DataFrame) -> "pd.Series[bool]":
    """Tell which rows of an export are no examples, and carry only sentiment labels."""
    return table.get(SENTIMENT_ONLY, pd.Series("", table.index)).str.strip().str.lower().isin(YES)


def _polarity(word: str) -> Polarity | None:
    return _SPELLINGS.get(word.strip(" \t\n\xa0'\"").casefold())


def _shown(cell: str) -> dict[str, tuple[Polarity | None, bool]]:
    """Read `first_sentiment`: each class's polarity, and whether it was checked."""
    parts = (part.rpartition(": ") for part in names_in(cell))
    return {label: (_polarity(word.removesuffix(_CHECKED)), word.endswith(_CHECKED)) for label, _, word in parts}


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
