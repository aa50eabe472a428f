"""Load an experiment's dataset from files, a workspace, the built-in set, or a public set that is downloaded once."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from owl_core import tables
from owl_core.classifier import Classifier
from owl_core.errors import Option, OwlError
from owl_core.experiments import Dataset
from owl_core.tables.labelled import Shape, looks_multi_label
from owl_core.tables.reading import Reading, read_document
from owl_core.utils.environment import ASSETS

BUILTIN_FILE = ASSETS / "builtin" / "intents.csv"
OUT_OF_SCOPE = "oos"
"""The label that public sets give to a text of no class."""
_SINGLE_LABELS = "Meta-training and sweeps need single labels"
_CONFLICTS = 0.1  # Up to this share of the texts may be under several classes by mistake.


def builtin() -> Dataset:
    """Return the 60 classes of everyday requests that come with OWL."""
    return replace(from_files([BUILTIN_FILE]), name="the built-in set (model-written)")


def from_files(
    paths: Sequence[Path],
    text_column: str | Sequence[str] = (),
    label_column: str | None = None,
    *,
    shape: Shape | None = None,
    single_labels: bool = False,
    warn: Callable[[str], object] = lambda note: None,
    **reading: Unpack[Reading],
) -> Dataset:
    """Read files as one dataset, without the rows labelled `oos`. `warn` is told what the reader left out or assumed.

    The other arguments are those of `tables.read_examples`. A `split` column is ignored: experiments divide the
    classes, not the rows.
    """
    try:
        rows = tables.read_examples(
            *paths,
            shape=shape,
            text_column=text_column,
            label_column=label_column,
            single_labels=single_labels,
            **reading,
        )
    except OwlError as error:
        if not any(looks_multi_label(read_document(path, **reading)) for path in paths):
            raise
        raise OwlError(
            f"{_SINGLE_LABELS}, and texts here seem to have several classes. Use data with one class a text. "
            "If each cell is one class's name, use ",
            Option.SINGLE_LABELS,
            ".",
        ) from error
    for note in rows.notes:
        warn(note)
    rows = rows.without([OUT_OF_SCOPE])
    return from_rows(", ".join(path.name for path in paths), rows.texts, rows.labels)


def from_rows(name: str, texts: Sequence[str], labels: Sequence[str]) -> Dataset:
    """Return texts and labels as a dataset. Raise an error if many of the texts have several classes."""
    classes = Counter(text for text, label in set(zip(texts, labels, strict=True)) if text and label)
    if (several := sum(count > 1 for count in classes.values())) > _CONFLICTS * len(classes):
        raise OwlError(
            f"{_SINGLE_LABELS}, and {several:,} of the {len(classes):,} texts in {name} have several classes. "
            "Use data with one class a text, such as the built-in set."
        )
    return Dataset(name, texts, labels)


def from_classifier(classifier: Classifier, name: str) -> Dataset:
    """Return a workspace's examples as they are now."""
    if classifier.multi_label:
        raise OwlError(
            f"{_SINGLE_LABELS}, and in this workspace a text may have several classes. "
            "Use data with one class a text, such as the built-in set."
        )
    examples = classifier.examples()
    return Dataset(name, [example.text for example in examples], [example.label for example in examples])
