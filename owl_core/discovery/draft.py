"""Editing proposed classes before they are accepted: renaming, splitting, merging and choosing their examples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self
from uuid import uuid4

from owl_core.discovery.accept import accept, warnings_for_new_class
from owl_core.discovery.inbox import Inbox
from owl_core.discovery.proposals import Proposal, halves, proposals_for, propose
from owl_core.errors import OwlError
from owl_core.results import AddReport, Change
from owl_core.utils.text import canonical, is_blank, spelling
from owl_core.utils.types import Progress

if TYPE_CHECKING:
    from owl_core.classifier import Classifier


@dataclass(eq=False, slots=True)
class Group:
    """A proposed class with the person's edits to it."""

    proposal: Proposal
    name: str
    into: str | None
    """The existing class that gets its texts, in place of a new one called `name`."""
    chosen: bool = False
    settled_by: Change | None = None
    """The change that accepted, rejected or dismissed the group."""
    id: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, proposal: Proposal) -> Self:
        return cls(proposal, proposal.name, proposal.same_as)

    @property
    def label(self) -> str:
        return self.into or canonical(self.name.strip())

    @property
    def is_renamed(self) -> bool:
        return self.name != self.proposal.name

    @property
    def is_edited(self) -> bool:
        """Whether the person has renamed the group, or chosen another class for it."""
        return self.is_renamed or self.into != self.proposal.same_as


class Draft:
    """The classes proposed for an inbox, which a person edits and then accepts.

    The texts are regrouped only on request, whatever happens to the workspace meanwhile. Nobody has checked them, so
    by default only a group's most typical texts become examples, and the rest are left to be classified.
    """

    def __init__(self, classifier: "Classifier", inbox: Inbox) -> None:
        self.classifier, self.inbox = classifier, inbox
        self._file_ids = self._present_files()
        self.core_only = True
        self.ticks: dict[str, bool] = {}
        """For each text that the person has ticked or unticked, whether it is to become an example."""
        self._source = inbox.judge, inbox.texts, inbox.vectors
        self._groups = [Group.of(proposal) for proposal in propose(*self._source)]
        self._is_regrouped = False
        self._asked = 0
        self._stored: tuple[int, set[str]] = -1, set()

    @property
    def groups(self) -> list[Group]:
        """The groups that are still to be decided. Undoing a decision brings its groups back."""
        undone = {change.id for change in self.classifier.undone}
        unsettled = (each for each in self._groups if each.settled_by is None or each.settled_by.id in undone)
        return [each for each in unsettled if self.members(each)]

    @property
    def non_answers(self) -> list[Group]:
        """The undecided groups of texts that give no answer, such as "n/a"."""
        return [each for each in self.groups if each.proposal.non_answers]

    @property
    def has_settled_some(self) -> bool:
        return len(self.groups) < len(self._groups)

    @property
    def is_edited(self) -> bool:
        """Whether the person has changed anything, which proposing afresh would lose."""
        edited = (each.is_edited or each.chosen for each in self._groups)
        return self._is_regrouped or bool(self.ticks) or not self.core_only or any(edited)

    def is_behind(self, inbox: Inbox) -> bool:
        """Tell whether the inbox has gained texts since these groups were made."""
        return inbox.total > self.inbox.total or bool(self._present_files() - self._file_ids)

    @property
    def has_lost_a_file(self) -> bool:
        """Whether a kept file has been deleted since. The draft may still hold its texts, so it must be discarded."""
        return bool(self._file_ids - self._present_files())

    def members(self, group: Group) -> list[str]:
        """Return a group's distinct texts, most typical first, except those that are examples or counter-examples."""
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

    # Editing the groups, which changes nothing in the workspace

    def regroup(self, *, more: bool) -> None:
        """Cluster again into about a quarter more groups, or fewer. Edited and decided groups stay as they are."""
        undecided = self.groups
        kept = [each.proposal for each in self._groups if each.is_edited or each not in undecided]
        before, step = sum(not each.proposal.non_answers for each in self._groups), max(1, len(undecided) // 4)
        self._asked = max(before, self._asked) + step if more else max(1, before - step)
        known = {each.proposal.indices: each for each in self._groups}
        proposals = propose(*self._source, self._asked, kept)
        self._groups, self._is_regrouped = [], True
        for proposal in proposals:
            group = known.get(proposal.indices) or Group.of(proposal)  # The same texts keep their tick and their id.
            group.name, group.proposal = group.name if group.is_renamed else proposal.name, proposal
            self._groups.append(group)

    def split(self, group: Group) -> None:
        """Replace a group by two."""
        if len(parts := halves(*self._source, group.proposal.indices)) < 2:
            raise OwlError(f"“{group.name}” has too few different texts to split. Accept it or drop it.")
        self._replace([group], parts)

    def merge(self, groups: Sequence[Group]) -> Group:
        """Replace several groups by one, and return it. It takes the first name that the person gave to any of them."""
        if len(set(groups)) < 2:
            raise OwlError("Nothing was merged. Tick at least two groups.")
        [merged] = self._replace(groups, [list({row for group in groups for row in group.proposal.indices})])
        merged.name = next((group.name for group in groups if group.is_renamed), merged.name)
        return merged

    def drop(self, group: Group) -> None:
        """Remove a group. Its texts stay in the inbox, in no group."""
        self._replace([group], [])

    # Deciding about groups. Each decision is one change to the workspace.

    def warnings(self, groups: Sequence[Group]) -> list[str]:
        """Return warnings about names that clash with existing classes, and raise if the groups can't be accepted."""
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
        """Store the `examples` of the groups under their labels, marked as proposed.

        The `non_answers` become counter-examples too, or the nearest of the new classes would take them.
        """
        self.warnings(groups)
        non_answers = self.non_answers
        no_class = [text for group in non_answers for text in self.examples(group)]
        examples = [(group.label, self.examples(group)) for group in groups]
        with self.classifier.watching() as made:
            report = accept(self.classifier, examples, proposed=True, counter_examples=no_class, progress=progress)
        _settle([*groups, *non_answers], made)
        return report

    def reject(self, group: Group) -> None:
        """Store a group's `examples` as counter-examples."""
        with self.classifier.watching() as made:
            self.classifier.add_counter_examples(self.examples(group))
        _settle([group], made)

    def dismiss(self, group: Group) -> None:
        """Take a group's members out of the inbox, apart from the `unticked`."""
        unticked = self.unticked(group)
        with self.classifier.watching() as made:
            self.classifier.dismiss(text for text in self.members(group) if text not in unticked)
        _settle([group], made)

    def _present_files(self) -> set[int]:
        return {file.id for file in self.classifier.files.values()}

    def _replace(self, old: Sequence[Group], parts: Sequence[Sequence[int]]) -> list[Group]:
        """Make a group of each list of positions in `parts`, and put these where the first of the `old` groups was."""
        place, others = min(map(self._groups.index, old)), [each for each in self._groups if each not in old]
        taken = [each.proposal.name for each in others]
        new = [Group.of(proposal) for proposal in proposals_for(*self._source, parts, taken)]
        self._groups, self._is_regrouped = [*others[:place], *new, *others[place:]], True
        return new


def _settle(groups: Collection[Group], made: Sequence[Change]) -> None:
    for group in groups if made else ():
        group.settled_by, group.chosen = made[-1], False
