"""A workspace's classes → a table that `labelled` reads back as the same classes."""

from collections.abc import Iterable, Mapping

import pandas as pd

from owl_core.results import Example
from owl_core.tables.labels import are_unambiguous, as_cell
from owl_core.utils.text import digests
from owl_core.workspace import Snapshot

DESCRIPTION = "class_description"
"""The column that marks an export, whose labels are classes exactly as they stand."""
UNCHECKED = "not_checked_for"
"""The column that marks a multi-label workspace's export."""


def labelled_table(rows: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return pairs of a text and its label as the table that `owl add` reads."""
    return pd.DataFrame(list(rows), columns=["text", "label"], dtype=str)


def exported(state: Snapshot) -> pd.DataFrame:
    """Return a table that reads back as a workspace's classes. With several a text, each text has one row."""
    classes = state.memory.classes
    examples = sorted((seen.example(row) for seen in classes for row in range(seen.examples)), key=lambda each: each.id)
    descriptions = {seen.name: seen.description or "" for seen in classes}
    if state.checks is None:
        return export_table(examples, {seen.name: seen.examples for seen in classes}, descriptions)
    texts = [*(each.text for each in examples), *state.counter_examples.texts]
    labels = [*([each.label] for each in examples), *([] for _ in state.counter_examples.texts)]
    held: dict[int, tuple[str, list[str]]] = {}
    for digest, text, names in zip(digests(texts).tolist(), texts, labels, strict=True):
        held.setdefault(digest, (text, []))[1].extend(names)
    rows = [
        (text, as_cell(names), "", as_cell(seen.name for seen in classes if seen.id not in state.checks.of(digest)))
        for digest, (text, names) in held.items()
    ]
    rows += [("", as_cell([c.name]), descriptions[c.name], "") for c in classes if c.description or not c.examples]
    return pd.DataFrame(rows, columns=["text", "label", DESCRIPTION, UNCHECKED], dtype=str)


def export_table(
    examples: Iterable[Example], sizes: Mapping[str, int], descriptions: Mapping[str, str]
) -> pd.DataFrame:
    """Return a table that reads back as these classes. It has a third column only where two wouldn't do."""
    empty = [("", label) for label, size in sizes.items() if not size]
    table = labelled_table([*((example.text, example.label) for example in examples), *empty])
    if empty or any(descriptions.values()) or not are_unambiguous(sizes):
        firsts = table["label"].drop_duplicates()
        table[DESCRIPTION] = firsts.map(dict(descriptions)).astype(str).reindex(table.index).fillna("")
    return table
