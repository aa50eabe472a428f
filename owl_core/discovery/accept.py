"""Accepting proposed classes, which is the one way in which their texts become examples."""

from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING

from owl_core.results import AddReport
from owl_core.review.older_texts import all_but
from owl_core.utils.text import counted, spelling
from owl_core.utils.types import Progress
from owl_core.workspace.consequences import warnings_for_name

if TYPE_CHECKING:
    from owl_core.classifier import Classifier

NO_CLASS_SPELLINGS = tuple(map(spelling, ["no class", "(no class)", "none of these"]))
"""What OWL itself calls no class. A person who types one of these as a name hardly wants a class."""


def accept(
    classifier: "Classifier",
    groups: Sequence[tuple[str | None, Sequence[str]]],
    checked: Container[str] = (),
    progress: Progress | None = None,
    descriptions: Mapping[str, str] | None = None,
) -> AddReport:
    """Store groups of texts in one change. Each group is the name of a class, or None for no class, and its texts.

    The labels are guesses, except on the `checked` texts, which a person has ticked one by one. In a multi-label
    workspace, a group says nothing about its texts' other classes.
    """
    texts = [text for _, members in groups for text in members]
    labels = [label for label, members in groups for _ in members]
    names = [label for label, _ in groups if label is not None]
    others = dict(zip(names, all_but(names, classifier.classes), strict=True))
    return classifier.add(
        texts,
        [() if label is None else label for label in labels],
        descriptions=descriptions,
        unchecked=[() if label is None else others[label] for label in labels] if classifier.multi_label else None,
        proposed=[text not in checked for text in texts],
        by_hand=True,
        progress=progress,
    )


def warnings_for_new_class(classifier: "Classifier", label: str, examples: int) -> list[str]:
    """Warn if the name for a new class is that of an existing class, is nearly the same as one, or means no class."""
    if label in classifier.classes:
        return [f"There is a class “{label}” already. It would get {counted(examples, 'example')}."]
    if spelling(label) in NO_CLASS_SPELLINGS:
        return [f"This would make a class called “{label}”, which is not the same as giving the texts no class."]
    return warnings_for_name(label, classifier.classes)
