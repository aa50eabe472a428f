"""A table → the texts and labels to add, and back."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from owl_core.results import Example
from owl_core.tables._names import words

_CATCH_ALLS = {
    *("oos", "ood", "out of scope", "out of domain", "other", "others", "unknown", "none", "none of these"),
    *("none of the above", "n a", "misc", "miscellaneous", "rejected", "unclassified", "unlabeled", "unlabelled"),
}


@dataclass(frozen=True, slots=True)
class LabelledTexts:
    """Texts with their labels, ready for `Classifier.add`."""

    texts: list[str]
    labels: list[str]
    set_aside: int
    """The number of rows left out because their label is not a class."""


def labelled_texts(
    table: pd.DataFrame, text_column: str, label_column: str, not_classes: Iterable[str] = ()
) -> LabelledTexts:
    """Take the texts as they are and the labels without surrounding space, leaving out the rows of `not_classes`."""
    labels = table[label_column].str.strip()
    aside = labels.isin([label.strip() for label in not_classes])
    return LabelledTexts(table[text_column][~aside].tolist(), labels[~aside].tolist(), int(aside.sum()))


def labelled_table(rows: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return pairs of a text and its label as the table that `owl add` reads."""
    return pd.DataFrame(list(rows), columns=["text", "label"], dtype=str)


def examples_table(examples: Iterable[Example]) -> pd.DataFrame:
    return labelled_table((example.text, example.label) for example in examples)


def likely_not_classes(labels: Iterable[str]) -> list[str]:
    """Return the labels that sound like "none of these". This is a suggestion for the user, who may mean them."""
    return sorted(label for label in {label.strip() for label in labels} if " ".join(words(label)) in _CATCH_ALLS)
