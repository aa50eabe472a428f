"""Datasets that are on this machine already."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from owl_core import tables
from owl_core._assets import ASSETS
from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.experiments import Dataset

BUILTIN_FILE = ASSETS / "builtin" / "intents.csv"
OUT_OF_SCOPE = "oos"
"""The label that public sets give to a text of no class."""


def builtin() -> Dataset:
    """Return the 60 classes of everyday requests that come with OWL."""
    return replace(from_files([BUILTIN_FILE]), name="the built-in set (model-written)")


def from_files(
    paths: Sequence[Path],
    text_column: str | None = None,
    label_column: str | None = None,
    *,
    warn: Callable[[str], object] = lambda note: None,
) -> Dataset:
    """Read files as one dataset, without the rows labelled `oos`. `warn` is told what the reader left out or assumed.

    A `split` column is ignored: experiments divide the classes, not the rows.
    """
    texts: list[str] = []
    labels: list[str] = []
    for path in paths:
        table = tables.read_table(path)
        for note in tables.reading_notes(table):
            warn(note)
        try:
            text = tables.text_column(table, text_column)
            label = tables.label_column(table, label_column, text)
        except OwlError as error:
            raise OwlError(f"{path}: {error}") from error
        rows = tables.labelled_texts(table, text, label, [OUT_OF_SCOPE])
        texts += rows.texts
        labels += rows.labels
    return Dataset(", ".join(path.name for path in paths), texts, labels)


def from_classifier(classifier: Classifier, name: str) -> Dataset:
    """Return a workspace's examples as they are now."""
    examples = classifier.examples()
    return Dataset(name, [example.text for example in examples], [example.label for example in examples])
