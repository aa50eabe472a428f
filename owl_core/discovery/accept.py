"""Accepting proposed classes, which is the one way in which their texts become examples.

`owl discover` changes no workspace, so it writes the `table_rows` of its proposals, for a person to edit and add.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from owl_core.discovery.proposals import Proposal
from owl_core.results import AddReport
from owl_core.review.older_texts import all_but
from owl_core.utils.text import counted
from owl_core.utils.types import Progress
from owl_core.workspace.consequences import warnings_for_name

if TYPE_CHECKING:
    from owl_core.classifier import Classifier


def accept(
    classifier: "Classifier",
    groups: Sequence[tuple[str, Sequence[str]]],
    *,
    proposed: bool,
    counter_examples: Sequence[str] = (),
    checked_for_all: bool = False,
    progress: Progress | None = None,
) -> AddReport:
    """Store groups of texts as examples, and any `counter_examples`, in one change.

    Each group is the name of a class, new or existing, and its texts. `proposed` marks the labels as guesses that
    nobody has checked. In a multi-label workspace, a text counts as checked only for its own class, unless
    `checked_for_all` says that it lacks the others.
    """
    texts = [text for _, members in groups for text in members]
    labels = [label for label, members in groups for _ in members]
    no_labels, unchecked = [()] * len(counter_examples), None
    if classifier.multi_label and not checked_for_all:
        unchecked = [*all_but(labels, classifier.classes), *no_labels]
    return classifier.add(
        [*texts, *counter_examples], [*labels, *no_labels], unchecked=unchecked, proposed=proposed, progress=progress
    )


def table_rows(proposals: Iterable[Proposal]) -> list[tuple[str, str | None]]:
    """Return every text of the proposals with the class that it would get. Each non-answer comes once, with None."""
    return [
        (text, None if proposal.non_answers else proposal.same_as or proposal.name)
        for proposal in proposals
        for text in (proposal.core if proposal.non_answers else proposal.texts)
    ]


def warnings_for_new_class(classifier: "Classifier", label: str, examples: int) -> list[str]:
    """Warn if the name for a new class is that of an existing class, or nearly the same as one."""
    if label in classifier.classes:
        return [f"There is a class “{label}” already. It would get {counted(examples, 'example')}."]
    return warnings_for_name(label, classifier.classes)
