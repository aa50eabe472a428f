"""Warnings about the side effects of a change, which pages and commands show before it is made."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from owl_core.results import AddReport, Example
from owl_core.utils.text import canonical, counted, quoted, spelling

if TYPE_CHECKING:
    from owl_core.classifier import Classifier


def warnings_for_name(name: str, seen: Collection[str]) -> list[str]:
    """Warn if a new name differs from one of the `seen` classes only in letter case or spacing."""
    twins = [] if name in seen else [other for other in seen if spelling(other) == spelling(name)]
    return [f"“{name}” would be a second class beside “{twin}”, which is spelled almost the same." for twin in twins]


def warnings_for_taking_examples(classifier: "Classifier", labels: Iterable[str]) -> list[str]:
    """Name the classes that would be emptied. `labels` has the class of each example that is moved or removed."""
    sizes, described = classifier.class_sizes, classifier.descriptions
    return [
        f"“{label}” would have no example left, so "
        + ("it would answer from its description alone." if label in described else "the class would be deleted.")
        for label, count in Counter(labels).items()
        if count == sizes.get(label)
    ]


def warnings_for_removing_class(classifier: "Classifier", label: str) -> list[str]:
    """Warn that, in a multi-label workspace, texts with no other class are removed along with this one."""
    if not classifier.multi_label or len(classifier.class_sizes) < 2:
        return []
    labels = Counter(canonical(each.text) for each in classifier.examples())
    alone = sum(labels[canonical(each.text)] == 1 for each in classifier.examples(label))
    warning = f"{counted(alone, 'text')} with no other class would go too, and stop counting against the others."
    return [warning] if alone else []


def warnings_for_edit(classifier: "Classifier", example: Example, text: str) -> list[str]:
    if canonical(text) == canonical(example.text):
        return []
    if canonical(text) in map(canonical, classifier.counter_examples):
        return ["You confirmed this text as belonging to no class, and it would stop being a counter-example."]
    return [
        f"“{copy.label}” has this text too, so the two classes would be in conflict over it."
        for copy in classifier.examples(containing=text)
        if canonical(copy.text) == canonical(text) and copy.label != example.label and not classifier.multi_label
    ]


def warnings_for_addition(preview: AddReport) -> list[str]:
    if not preview.conflicts:
        return []
    count, labels = counted(len(preview.conflicts), "text"), quoted(preview.conflicts[0].labels)
    return [f"{count} would be in conflict, under more than one class, such as {labels}."]
