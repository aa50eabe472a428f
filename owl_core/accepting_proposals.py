"""Accepting proposed classes, and editing them first: renaming, splitting, merging and choosing their examples.

`accept` is the one way in which a proposal's texts become examples.
"""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from uuid import uuid4

from owl_core.classifier import Classifier
from owl_core.discovery.inbox import Inbox
from owl_core.discovery.proposals import Proposal, halves, proposals_for, propose
from owl_core.errors import OwlError
from owl_core.results import AddReport, Change
from owl_core.review.older_texts import all_but
from owl_core.utils.levels import SEPARATOR
from owl_core.utils.text import canonical, counted, is_blank, spelling
from owl_core.utils.types import Progress
from owl_core.workspace.consequences import warnings_for_name

NO_CLASS_SPELLINGS = tuple(map(spelling, ["no class", "(no class)", "none of these"]))
"""What OWL itself calls no class. A person who types one of these as a name hardly wants a class."""


def accept(
    classifier: Classifier,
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


def warnings_for_new_class(classifier: Classifier, label: str, examples: int) -> list[str]:
    """Warn if the name for a new class is that of an existing class, is nearly the same as one, or means no class."""
    if label in classifier.classes:
        return [f"There is a class “{label}” already. It would get {counted(examples, 'example')}."]
    if spelling(label) in NO_CLASS_SPELLINGS:
        return [f"This would make a class called “{label}”, which is not the same as giving the texts no class."]
    return warnings_for_name(label, classifier.classes)


@dataclass(eq=False, slots=True)
class Group:
    """A proposed class with the person's edits to it."""

    proposal: Proposal
    name: str
    into: str | None
    """The existing class that gets its texts, in place of a new one called `name`."""
    parent: str = ""
    description: str = ""
    named_by_assistant: bool = False
    chosen: bool = False
    is_reshaped: bool = False
    """Whether the person made the group, by splitting or merging."""
    is_dropped: bool = False
    is_no_class: bool = False
    """Whether its texts are to become counter-examples. The non-answers are, unless the person makes them a class."""
    settled_by: Change | None = None
    """The change that accepted, rejected or dismissed the group."""
    id: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, proposal: Proposal) -> Self:
        return cls(proposal, proposal.name, proposal.same_as, is_no_class=proposal.non_answers)

    @property
    def label(self) -> str:
        name, parent = self.name.strip(), self.parent.strip()
        return self.into or canonical(f"{parent}{SEPARATOR}{name}" if parent and name else name)

    @property
    def is_renamed(self) -> bool:
        return self.name != self.proposal.name or bool(self.parent or self.description)

    @property
    def is_unnamed(self) -> bool:
        """Whether the group would become a new class, and still has only the name that OWL proposed."""
        return not (self.into or self.is_no_class or self.is_renamed or self.named_by_assistant)

    @property
    def is_edited(self) -> bool:
        """Whether the person has renamed the group, chosen another class for it, or made the non-answers a class."""
        return self.is_renamed or self.into != self.proposal.same_as or self.is_no_class != self.proposal.non_answers

    def inherit(self, earlier: Self) -> None:
        """Take over the name or the class that the person gave to a group which this one replaces."""
        self.into = earlier.into
        if earlier.is_renamed:
            self.name, self.parent, self.description = earlier.name, earlier.parent, earlier.description
            self.named_by_assistant = earlier.named_by_assistant


class Draft:
    """The classes proposed for an inbox, which a person edits and then accepts.

    The texts are regrouped only on request, whatever happens to the workspace meanwhile. Nobody has checked them, so
    by default only a group's most typical texts become examples, and the rest are left to be classified.
    """

    def __init__(self, classifier: Classifier, inbox: Inbox) -> None:
        self.classifier, self.inbox = classifier, inbox
        self._file_ids = self._present_files()
        self.core_only = True
        self.ticks: dict[str, bool] = {}
        """For each text that the person has ticked or unticked, whether it is to become an example.

        A text that the person has ticked is stored as checked. All the others are stored as guesses.
        """
        self._source = inbox.judge, inbox.texts, inbox.vectors
        self._groups = [Group.of(proposal) for proposal in propose(*self._source)]
        self._asked = 0
        self._stored: tuple[int, set[str]] = -1, set()

    @property
    def groups(self) -> list[Group]:
        """The groups that are still to be decided. Undoing a decision brings its groups back."""
        undone = {change.id for change in self.classifier.undone}
        unsettled = (each for each in self._groups if each.settled_by is None or each.settled_by.id in undone)
        return [each for each in unsettled if not each.is_dropped and self.members(each)]

    @property
    def non_answers(self) -> list[Group]:
        """The undecided groups of texts that give no answer, such as "n/a", and that are not to become a class."""
        return [each for each in self.groups if each.is_no_class]

    @property
    def has_settled_some(self) -> bool:
        return len(self.groups) < sum(not each.is_dropped for each in self._groups)

    @property
    def is_edited(self) -> bool:
        """Whether the person has changed anything, which proposing afresh would lose."""
        return bool(self._asked or self.ticks) or not self.core_only or any(map(self._has_work, self._groups))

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
        """Cluster again into about a quarter more groups, or fewer. The groups that the person has worked on stay."""
        undecided = self.groups
        kept = {each.proposal: each for each in self._groups if self._has_work(each) or each not in undecided}
        before, step = sum(not each.proposal.non_answers for each in self._groups), max(1, len(undecided) // 4)
        self._asked = max(before, self._asked) + step if more else max(1, before - step)
        self._groups = [kept.get(each) or Group.of(each) for each in propose(*self._source, self._asked, list(kept))]

    def split(self, group: Group) -> None:
        """Replace a group by two. The larger half keeps the name that the person gave, and the checks of its texts."""
        if len(parts := halves(*self._source, group.proposal.indices)) < 2:
            raise OwlError(f"“{group.name}” has too few different texts to split. Accept it or drop it.")
        larger, smaller = self._replace([group], parts)
        if group.is_edited:
            larger.inherit(group)
        for text in self._checked.intersection(smaller.proposal.texts):  # They were checked for another class.
            del self.ticks[text]

    def merge(self, groups: Sequence[Group]) -> Group:
        """Replace several groups by one, and return it. It takes the first name that the person gave to any of them."""
        if len(set(groups)) < 2:
            raise OwlError("Nothing was merged. Tick at least two groups.")
        [merged] = self._replace(groups, [list({row for group in groups for row in group.proposal.indices})])
        if edited := next((group for group in groups if group.is_edited), None):
            merged.inherit(edited)
        return merged

    def drop(self, group: Group) -> None:
        """Remove a group. Its texts stay in the inbox, and regrouping puts them in no other group."""
        group.is_dropped = True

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
        """Store the `examples` of the groups under their labels, and the descriptions of the classes that are new.

        The `non_answers` become counter-examples too, or the nearest of the new classes would take them.
        """
        self.warnings(groups)
        non_answers = [group for group in self.non_answers if group not in groups]
        labelled = [(group.label, self.examples(group)) for group in groups]
        no_class = [(None, self.examples(group)) for group in non_answers]
        new = [group for group in groups if group.label not in self.classifier.classes]
        descriptions = {group.label: group.description.strip() for group in new if not is_blank(group.description)}
        with self.classifier.watching() as made:
            report = accept(self.classifier, [*labelled, *no_class], self._checked, progress, descriptions)
        _settle([*groups, *non_answers], made)
        return report

    def reject(self, group: Group) -> None:
        """Store a group's `examples` as counter-examples."""
        with self.classifier.watching() as made:
            accept(self.classifier, [(None, self.examples(group))], self._checked)
        _settle([group], made)

    def dismiss(self, group: Group) -> None:
        """Take a group's members out of the inbox, apart from the `unticked`."""
        unticked = self.unticked(group)
        with self.classifier.watching() as made:
            self.classifier.dismiss(text for text in self.members(group) if text not in unticked)
        _settle([group], made)

    @property
    def _checked(self) -> set[str]:
        return {text for text, is_ticked in self.ticks.items() if is_ticked}

    def _has_work(self, group: Group) -> bool:
        """Tell whether the person has done anything to a group or to one of its texts."""
        has_ticks = not self.ticks.keys().isdisjoint(group.proposal.texts)
        return group.is_edited or group.chosen or group.is_reshaped or group.is_dropped or has_ticks

    def _present_files(self) -> set[int]:
        return {file.id for file in self.classifier.files.values()}

    def _replace(self, old: Sequence[Group], parts: Sequence[Sequence[int]]) -> list[Group]:
        """Make a group of each list of positions in `parts`, and put these where the first of the `old` groups was."""
        place, others = min(map(self._groups.index, old)), [each for each in self._groups if each not in old]
        taken = [each.proposal.name for each in others]
        new = [replace(Group.of(each), is_reshaped=True) for each in proposals_for(*self._source, parts, taken)]
        self._groups = [*others[:place], *new, *others[place:]]
        return new


def _settle(groups: Collection[Group], made: Sequence[Change]) -> None:
    for group in groups if made else ():
        group.settled_by, group.chosen = made[-1], False
