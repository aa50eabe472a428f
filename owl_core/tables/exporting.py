"""A workspace's export: its examples, descriptions and sentiment labels as a table that can be imported again."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

import pandas as pd

from owl_core.results import Example, Polarity
from owl_core.tables.columns import (
    CHECKED,
    COUNTER_EXAMPLE,
    DESCRIPTION,
    FROM_FRAME,
    GUESSED_FOR,
    PROPOSED_LABEL,
    SENTIMENT,
    SENTIMENT_ONLY,
    UNCHECKED,
)
from owl_core.tables.labels import NO_CLASS, are_unambiguous, as_cell
from owl_core.tables.writing import with_assistant_labels
from owl_core.utils.text import digests
from owl_core.workspace import Snapshot
from owl_core.workspace.labels import in_order, stored_labels


def labelled_table(rows: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return pairs of a text and its label as the table that `owl add` reads."""
    return pd.DataFrame(list(rows), columns=["text", "label"], dtype=str)


def exported(state: Snapshot) -> pd.DataFrame:
    """Return a workspace's examples and counter-examples as a table to import again, in which guesses stay guesses."""
    classes = state.memory.classes
    examples = sorted((seen.example(row) for seen in classes for row in range(seen.examples)), key=lambda each: each.id)
    table = (_single_label_export if state.checks is None else _multi_label_export)(state, examples)
    table = _with_frame_marks(table, state)
    return _with_sentiment_labels(with_assistant_labels(table, state, table["text"].tolist).fillna(""), state)


def _single_label_export(state: Snapshot, examples: Sequence[Example]) -> pd.DataFrame:
    classes = state.memory.classes
    descriptions = {seen.name: seen.description or "" for seen in classes}
    table = export_table(examples, {seen.name: seen.examples for seen in classes}, descriptions)
    pairs = zip(examples, digests(each.text for each in examples).tolist(), strict=True)
    proposed = [
        each.label if state.guesses.includes(state.memory[each.label].id, digest) else "" for each, digest in pairs
    ]
    proposed += [""] * (len(table) - len(examples))
    if texts := list(state.counter_examples.texts):
        table = pd.concat([table, pd.DataFrame({"text": texts, COUNTER_EXAMPLE: "x"})], ignore_index=True).fillna("")
        proposed += [NO_CLASS if is_guess else "" for is_guess in state.guesses.among(state.counter_examples)]
    return table.assign(**{CHECKED: "", PROPOSED_LABEL: proposed}) if len(state.guesses) else table


def _multi_label_export(state: Snapshot, examples: Sequence[Example]) -> pd.DataFrame:
    """Give each text one row. The columns that mark guesses are added only if there are any."""
    texts, classes = [*(each.text for each in examples), *state.counter_examples.texts], state.memory.classes
    hashes = digests(texts)
    held: dict[int, tuple[str, list[str]]] = {}
    for digest, text, example in zip_longest(hashes.tolist(), texts, examples):
        held.setdefault(digest, (text, []))[1].extend([example.label] if example else [])
    stored, rows = stored_labels(state, hashes), list[tuple[str, ...]]()
    for digest, (text, names) in held.items():
        labels, cell = stored[digest], as_cell(names)
        guessed = labels.guessed_for | labels.guessed
        judged, is_partly_checked = labels.checked_for | guessed, labels.checked or labels.checked_for
        unchecked = as_cell(seen.name for seen in classes if seen.name not in judged)
        guessed_for = as_cell(in_order(guessed)) if is_partly_checked else ""
        rows.append((text, cell, "", unchecked, "", (cell or NO_CLASS) if guessed else "", guessed_for))
    listed = (seen for seen in classes if seen.description or seen.in_frame or not seen.examples)
    rows += [("", as_cell([seen.name]), seen.description or "", *[""] * 4) for seen in listed]
    of_guesses = [CHECKED, PROPOSED_LABEL, GUESSED_FOR]
    table = pd.DataFrame(rows, columns=["text", "label", DESCRIPTION, UNCHECKED, *of_guesses], dtype=str)
    return table if (table[PROPOSED_LABEL] != "").any() else table.drop(columns=of_guesses)


def export_table(
    examples: Iterable[Example], sizes: Mapping[str, int], descriptions: Mapping[str, str]
) -> pd.DataFrame:
    """Return the examples of a single-label workspace as a table of texts and labels.

    A column of descriptions is added if a class has a description, has no examples, or has a name that an import could
    misread.
    """
    empty = [("", label) for label, size in sizes.items() if not size]
    table = labelled_table([*((example.text, example.label) for example in examples), *empty])
    if empty or any(descriptions.values()) or not are_unambiguous(sizes):
        firsts = table["label"].drop_duplicates()
        table[DESCRIPTION] = firsts.map(dict(descriptions)).astype(str).reindex(table.index).fillna("")
    return table


def _with_frame_marks(export: pd.DataFrame, state: Snapshot) -> pd.DataFrame:
    """Mark a row of each class from a code frame. Until one has examples, an import can tell them without marks."""
    frame = [seen for seen in state.memory.classes if seen.in_frame]
    if not any(seen.examples for seen in frame):
        return export
    if state.settings.multi_label:
        is_marked = export["label"].isin([as_cell([seen.name]) for seen in frame]) & (export["text"] == "")
    else:
        is_marked = export["label"].isin([seen.name for seen in frame]) & ~export["label"].duplicated()
    return export.assign(**{FROM_FRAME: is_marked.map({True: "x", False: ""})})


def _with_sentiment_labels(export: pd.DataFrame, state: Snapshot) -> pd.DataFrame:
    """Add a workspace's sentiment labels to its export. A text that isn't an example gets a row for them alone."""
    if not state.sentiments:
        return export

    def cell(polarities: Mapping[str, Polarity], label: str = "") -> str:
        return polarities[label] if [*polarities] == [label] else as_cell(map(": ".join, polarities.items()))

    waiting, rows = dict(state.sentiments), zip(digests(export["text"]).tolist(), export["label"], strict=True)
    cells = [cell(waiting.pop(digest).polarities, label) if digest in waiting else "" for digest, label in rows]
    others = [{"text": each.text, SENTIMENT: cell(each.polarities), SENTIMENT_ONLY: "x"} for each in waiting.values()]
    table = pd.concat([export.assign(**{SENTIMENT: cells}), pd.DataFrame(others)], ignore_index=True)
    return table.fillna("").astype(str)
