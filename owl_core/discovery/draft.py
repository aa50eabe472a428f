"""Proposed classes while a person works on them: their names, their members, and what accepting them stores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from owl_core.discovery.inbox import Inbox
from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.results import AddReport, Change
from owl_core.review.older_texts import all_but
from owl_core.utils.text import canonical, counted, is_blank, spelling
from owl_core.utils.types import Progress
from owl_core.workspace.consequences import warnings_for_name

if TYPE_CHECKING:
    from owl_core.classifier import Classifier


@dataclass(eq=False, slots=True)
class Group:
    """A proposal, and what the person has made of it."""

    proposal: Proposal
    name: str
    into: str | None
    """The seen class that gets its texts, in place of a new one called `name`."""
    chosen: bool = False
    settled_by: Change | None = None
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def label(self) -> str:
        return self.into or canonical(self.name.strip())

    @property
    def is_renamed(self) -> bool:
        return self.name != self.proposal.name


class Draft:
    """The groups change only when they are steered, whatever happens to the workspace meanwhile.

    Nobody has checked a group's texts, and an example keeps its class. So accepting stores only the most typical,
    and leaves the rest to be classified.
    """

    def __init__(self, classifier: "Classifier", inbox: Inbox) -> None:
        self.classifier, self.inbox = classifier, inbox
        self._file_ids = self._present_files()
        self.core_only = True
        self.ticks: dict[str, bool] = {}
        """The texts that the person has put among the examples or kept out, in whichever group they are."""
        self._grouping = self._first = classifier.grouping(inbox.texts, inbox.vectors)
        self._groups: list[Group] = []
        self._asked = 0
        self._stored: tuple[int, set[str]] = -1, set()
        self._follow()

    @property
    def groups(self) -> list[Group]:
        """Those that are still to be decided. Undoing a decision brings its groups back."""
        undone = {change.id for change in self.classifier.undone}
        unsettled = (each for each in self._groups if each.settled_by is None or each.settled_by.id in undone)
        return [each for each in unsettled if self.members(each)]

    @property
    def non_answers(self) -> list[Group]:
        """Those of the `groups` that say nothing."""
        return [each for each in self.groups if each.proposal.non_answers]

    @property
    def has_settled_some(self) -> bool:
        return len(self.groups) < len(self._groups)

    @property
    def is_steered(self) -> bool:
        edited = (each.is_renamed or each.chosen or each.into != each.proposal.same_as for each in self._groups)
        return self._grouping is not self._first or bool(self.ticks) or not self.core_only or any(edited)

    def is_behind(self, inbox: Inbox) -> bool:
        """Tell whether the inbox has gained texts since these groups were made."""
        return inbox.total > self.inbox.total or bool(self._present_files() - self._file_ids)

    @property
    def has_lost_a_file(self) -> bool:
        """Whether it holds texts that were deleted for good, so that it must be given up."""
        return bool(self._file_ids - self._present_files())

    def members(self, group: Group) -> list[str]:
        """Return its distinct texts, the most typical first, without those that have been given a class or none."""
        if (revision := self.classifier.revision) != self._stored[0]:
            examples = (example.text for example in self.classifier.examples())
            self._stored = revision, {*examples, *self.classifier.counter_examples}
        return [text for text in dict.fromkeys(group.proposal.texts) if text not in self._stored[1]]

    def examples(self, group: Group) -> list[str]:
        """Return the members that accepting would store."""
        core = set(group.proposal.core if self.core_only else group.proposal.texts)
        return [text for text in self.members(group) if self.ticks.get(text, text in core)]

    def unticked(self, group: Group) -> set[str]:
        return {text for text in self.members(group) if not self.ticks.get(text, True)}

    # Steering

    def regroup(self, *, more: bool) -> None:
        """Make about a quarter more groups, or fewer. Those that were renamed, or given a class, stay as they are."""
        before, undecided = self._count(), self.groups
        for place, group in enumerate(self._groups):
            if group.is_renamed or group.into != group.proposal.same_as or group not in undecided:
                self._grouping = self._grouping.renamed(place, group.proposal.name)
        step = max(1, len(undecided) // 4)
        self._asked = max(before, self._asked) + step if more else max(1, before - step)
        self._grouping = self._grouping.regrouped(self._asked)
        self._follow()

    def split(self, group: Group) -> None:
        self._grouping = self._grouping.split(self._groups.index(group))
        self._follow()

    def merge(self, groups: Sequence[Group]) -> Group:
        """The new group keeps the first name that the person gave to one of them."""
        if len(groups) < 2:
            raise OwlError("Nothing was merged. Tick at least two groups.")
        places = [self._groups.index(group) for group in groups]
        self._grouping = self._grouping.merged(places)
        self._follow()
        merged = self._groups[min(places)]
        merged.name = next((group.name for group in groups if group.is_renamed), merged.name)
        return merged

    def drop(self, group: Group) -> None:
        self._grouping = self._grouping.dropped(self._groups.index(group))
        self._follow()

    # Deciding, each in one change

    def surprises(self, groups: Sequence[Group]) -> list[str]:
        """Say where accepting would do other than make a class of each name. Refuse what can't be accepted."""
        if not groups:
            raise OwlError("Nothing was added. Tick the groups that you want as classes.")
        classes, found, names = set(self.classifier.classes), [], set()
        for group in groups:
            label = group.label
            if is_blank(label):
                raise OwlError(f"Nothing was added, since the group proposed as “{group.proposal.name}” has no name.")
            if not self.examples(group):
                raise OwlError(f"Nothing was added, since no text of “{label}” is ticked. Tick some, or leave it out.")
            if group.into:
                if label not in classes:
                    raise OwlError(f"Nothing was added, since the class “{label}” is gone. Choose another.")
                continue
            if spelling(label) in names:
                raise OwlError(f"Nothing was added, since two groups are called “{label}”. Rename one, or merge them.")
            names.add(spelling(label))
            found += warnings_for_new_class(self.classifier, label, len(self.examples(group)))
        return found

    def accept(self, groups: Sequence[Group], progress: Progress | None = None) -> AddReport:
        """The `non_answers` become counter-examples too, or the nearest of the new classes would take them."""
        self.surprises(groups)
        apart = self.non_answers
        no_class = [text for group in apart for text in self.examples(group)]
        texts, labels = zip(*((text, group.label) for group in groups for text in self.examples(group)), strict=True)
        with self.classifier.watching() as made:
            report = add_for_one_class(self.classifier, texts, labels, progress, no_class, proposed=True)
        _settle([*groups, *apart], made)
        return report

    def reject(self, group: Group) -> None:
        """Confirm that its `examples` belong to no class."""
        with self.classifier.watching() as made:
            self.classifier.add_counter_examples(self.examples(group))
        _settle([group], made)

    def dismiss(self, group: Group) -> None:
        """Take its members out of the inbox, apart from the `unticked`."""
        unticked = self.unticked(group)
        with self.classifier.watching() as made:
            self.classifier.dismiss(text for text in self.members(group) if text not in unticked)
        _settle([group], made)

    def _present_files(self) -> set[int]:
        return {file.id for file in self.classifier.files.values()}

    def _count(self) -> int:
        return sum(not group.proposal.non_answers for group in self._groups)

    def _follow(self) -> None:
        known = {group.proposal.indices: group for group in self._groups}
        self._groups = [
            known.get(each.indices) or Group(each, each.name, each.same_as) for each in self._grouping.proposals
        ]
        for group, proposal in zip(self._groups, self._grouping.proposals, strict=True):
            group.name, group.proposal = group.name if group.is_renamed else proposal.name, proposal


def warnings_for_new_class(classifier: "Classifier", label: str, texts: int) -> list[str]:
    """Say where texts that are meant to start a class would join a seen one, or make its twin."""
    if label in classifier.classes:
        return [f"There is a class “{label}” already. It would get {counted(texts, 'text')}."]
    return warnings_for_name(label, classifier.classes)


def add_for_one_class(
    classifier: "Classifier",
    texts: Sequence[str],
    labels: Sequence[str],
    progress: Progress | None = None,
    no_class: Sequence[str] = (),
    *,
    proposed: bool = False,
) -> AddReport:
    """Add texts in which nobody has looked for other classes than the one that each is given, and some of none."""
    nothing = [()] * len(no_class)
    unchecked = [*all_but(labels, classifier.classes), *nothing] if classifier.multi_label else None
    texts, lists = [*texts, *no_class], [*labels, *nothing]
    return classifier.add(texts, lists, unchecked=unchecked, proposed=proposed, progress=progress)


def _settle(groups: Collection[Group], made: Sequence[Change]) -> None:
    for group in groups if made else ():
        group.settled_by, group.chosen = made[-1], False
