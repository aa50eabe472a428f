"""Export a workspace's classes as a table that can be imported again with the same result."""

from collections.abc import Iterable, Mapping

import pandas as pd

from owl_core.results import Example
from owl_core.tables.labels import are_unambiguous, as_cell
from owl_core.utils.text import digests
from owl_core.workspace import Snapshot

DESCRIPTION = "class_description"
"""The column of class descriptions. It marks a file as OWL's export, whose labels are read exactly as written."""
UNCHECKED = "not_checked_for"
"""The column of the classes that a text was not checked for. It marks the export of a multi-label workspace."""


def labelled_table(rows: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return pairs of a text and its label as the table that `owl add` reads."""
    return pd.DataFrame(list(rows), columns=["text", "label"], dtype=str)


def exported(state: Snapshot) -> pd.DataFrame:
    """Return a workspace's examples as a table to import again. In a multi-label workspace, each text has one row."""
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
