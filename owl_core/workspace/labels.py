"""The rule on who said what: which labels a text has after somebody gives it more. `recording` writes the result.

Every stored label has one source. A person's decision and a labelled file are *checked*. A proposal is a *guess*, and
so is a label from the assistant, which is the user's language model.

- A checked label replaces a guess, and a guess never replaces a checked label.
- A newer checked label replaces an older one if it comes with `move`, as every decision on a kept row does.
- Rows that repeat a text within one addition vote.

Where a text may have several classes, the rule applies to each pair of a text and a class on its own.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import Literal, NamedTuple, Self

import numpy as np

from owl_core.errors import OwlError
from owl_core.memory.memory import Memory
from owl_core.results import AddReport, Conflict
from owl_core.utils.limits import CLASS_NAME_CHARACTERS, CLASSES
from owl_core.utils.text import as_label_lists, as_strings, as_texts, counted, digests, is_blank
from owl_core.utils.types import Ints, Labels
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.sentiments import SentimentLabel, planned, validated_label

Source = Literal["person", "file", "proposal", "assistant"]
GUESS: Source = "proposal"
"""The source under which every guess is stored. The table `assistant_labels` tells which are the assistant's."""

Proposed = bool | Literal["assistant"]
"""Whether a label is a guess. "assistant" says that it is one, and that a language model made it."""

Names = frozenset[str | None]
"""Names of classes, in which None stands for "no class"."""

CLASSLESS: Names = frozenset([None])
"""The labels of a counter-example."""


class TextLabels(NamedTuple):
    """All that a workspace holds about the classes of one text. With the defaults, the text isn't stored."""

    checked: Names = frozenset()
    guessed: Names = frozenset()
    checked_for: Names = frozenset()
    """In a multi-label workspace, the classes that a person or a file has judged, whether the text has them or not."""
    guessed_for: Names = frozenset()
    """The further classes that only a guess has judged."""

    @property
    def held(self) -> Names:
        return self.checked | self.guessed

    @property
    def judged(self) -> tuple[Names, Names]:
        return self.checked_for, self.guessed_for


_NOT_STORED = TextLabels()


class Statement(NamedTuple):
    """What one row, or the majority of several, says about a text."""

    classes: Names
    """Empty for a text of no class."""
    judged: Names | None
    """The classes that it speaks about. None in a single-label workspace, where it speaks about all."""
    is_guess: bool


class Relabelling(NamedTuple):
    """A change to the labels of one text."""

    row: int
    """The position of the text among the plan's."""
    digest: int
    before: TextLabels
    after: TextLabels
    source: Source
    """The source of the labels that become checked."""

    @property
    def needs_vector(self) -> bool:
        """Whether the text gets a new database row, which needs its vector. A moved example keeps its row."""
        gained, lost = self.after.held - self.before.held, self.before.held - self.after.held
        return None in gained or len(gained) > len(lost - CLASSLESS)


@dataclass(frozen=True)
class Plan:
    """The labels and descriptions that a change will write."""

    texts: Sequence[str]
    relabellings: Sequence[Relabelling]
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """Only those that change, and those of new classes with no examples."""
    sentiments: Sequence[SentimentLabel] = ()
    assistant_labels: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """The classes that the assistant has newly given each text, by its digest, even where the text is checked."""
    frame: Sequence[str] = ()
    """The new classes that belong to a code frame although they come with examples."""


@dataclass(frozen=True)
class Rows:
    """Labelled texts that somebody asks to add. An empty list of labels makes a counter-example."""

    texts: Sequence[str]
    labels: Sequence[Sequence[str]]
    sources: Sequence[Source]
    unchecked: Sequence[Collection[str]] | None = None
    """For each row, the classes that it says nothing about. Only a multi-label workspace uses them."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    move: bool = False
    sentiments: Sequence[SentimentLabel] = ()
    """A file's sentiment labels. Those of a class that neither the workspace nor the rows have are left out."""
    frame: Collection[str] = ()
    """The classes that belong to a code frame, if they are new. One with no examples always does."""

    @classmethod
    def validated(
        cls,
        texts: Iterable[str],
        labels: Iterable[Labels],
        multi_label: bool,
        *,
        descriptions: Mapping[str, str] | None = None,
        move: bool = False,
        unchecked: Iterable[Iterable[str]] | None = None,
        proposed: Proposed | Iterable[Proposed] = False,
        sentiments: Iterable[SentimentLabel] = (),
        source: Source = "file",
    ) -> Self:
        """Check a caller's arguments. `proposed` marks all the rows, or each one, as a guess."""
        texts, descriptions = as_texts(texts), descriptions or {}
        lists = as_label_lists(labels, multi_label, or_none=True)
        left_open = None if unchecked is None else [as_strings(each, "classes") for each in unchecked]
        are_guesses = (
            [proposed] * len(texts)
            if isinstance(proposed, str) or not isinstance(proposed, Iterable)
            else list(proposed)
        )
        for given, noun in (lists, "label"), (left_open, "unchecked list"), (are_guesses, "`proposed` flag"):
            if given is not None and len(given) != len(texts):
                raise OwlError(
                    f"Got {counted(len(texts), 'text')} but {counted(len(given), noun)}. Give one {noun} a text."
                )
        described = zip(as_strings(descriptions, "classes"), as_texts(descriptions.values()), strict=True)
        words_of = {name: "" if is_blank(words) else words for name, words in described}
        sources: list[Source] = [
            "assistant" if each == "assistant" else GUESS if each else source for each in are_guesses
        ]
        return cls(texts, lists, sources, left_open, words_of, move, [validated_label(*each) for each in sentiments])

    def plan(self, state: Snapshot) -> tuple[Plan, AddReport]:
        """Work out what adding these rows would change, without encoding or writing anything."""
        hashes, tally, relabellings = digests(self.texts), _Tally(self.move), []
        stored, outcome_of = stored_labels(state, hashes), cache(partial(_Outcome.of, move=self.move))
        for digest, (row, source, ballots) in self._ballots(state, hashes, tally).items():
            outcome = outcome_of(before := stored.get(digest, _NOT_STORED), ballots)
            tally.count(self.texts[row], outcome, self.labels[row])
            if outcome.after != before:
                relabellings.append(Relabelling(row, digest, before, outcome.after, source))
        memory = state.memory
        descriptions = {
            label: words
            for label, words in self.descriptions.items()
            if label not in memory or (words and words != memory[label].description)
        }
        report = tally.report(memory, descriptions)
        check_new_classes(memory, report.new_classes)
        classes = {*memory.position, *report.new_classes}
        said = [each for each in self.sentiments if each.label in classes]
        differing = planned(state, said, overwrite=True)
        sentiments = differing if self.move else planned(state, said, overwrite=False)
        frame = [label for label in report.added if label in self.frame and label not in memory]
        assisted = self._assistant_labels(state, hashes, classes)
        plan = Plan(self.texts, relabellings, descriptions, sentiments, assisted, frame)
        return plan, replace(
            report, sentiments=len(sentiments), contradicted_sentiments=len(differing) - len(sentiments)
        )

    def _assistant_labels(self, state: Snapshot, hashes: Ints, classes: Set[str]) -> dict[int, frozenset[str]]:
        """Return what the assistant's rows say about each text, unless that is known or names a missing class."""
        given = defaultdict[int, set[str]](set)
        for row, source in enumerate(self.sources):
            if source == "assistant" and not is_blank(self.texts[row]) and classes >= set(self.labels[row]):
                given[int(hashes[row])].update(self.labels[row])
        known = assistant_labels(state) if given else {}
        return {digest: frozenset(names) for digest, names in given.items() if sorted(names) != known.get(digest)}

    def _ballots(
        self, state: Snapshot, hashes: Ints, tally: "_Tally"
    ) -> dict[int, tuple[int, Source, tuple[Statement, ...]]]:
        """Return each text's first row, the source of its checked labels, and its statements, by its digest."""
        named = chain(state.memory.position, self.descriptions, *set(map(tuple, self.labels)))
        every_class: Names = frozenset(name for name in named if not is_blank(name))

        @cache
        def statement(labels: tuple[str, ...], left_open: tuple[str, ...], is_guess: bool) -> Statement:
            classes = every_class.intersection(labels)
            return Statement(classes, every_class.difference(left_open) | classes if state.checks else None, is_guess)

        found: dict[int, tuple[int, Source, tuple[Statement, ...]]] = {}
        repeats = defaultdict(list)
        rows = zip(self.texts, self.labels, self.sources, hashes.tolist(), strict=True)
        for row, (text, labels, source, digest) in enumerate(rows):
            is_guess = source in (GUESS, "assistant")
            said = statement(tuple(labels), tuple(self.unchecked[row]) if self.unchecked else (), is_guess)
            if is_blank(text) or (len(labels) and not said.classes):
                tally.blank += 1
            elif digest in found:
                repeats[digest].append(said)
            else:  # Even a guess can leave a text with the checked "no class" that it had before.
                found[digest] = row, "file" if is_guess else source, (said,)
        for digest, more in repeats.items():
            row, source, first = found[digest]
            found[digest] = row, source, (*first, *more)
        return found


def applied(old: TextLabels, said: Statement, move: bool) -> TextLabels:
    """Return a text's labels after a statement about it, by the rule at the top of this module."""
    checked, guessed = old.checked - CLASSLESS, old.guessed - CLASSLESS
    if said.judged is None:
        if said.is_guess:
            return old if old.checked else TextLabels(guessed=said.classes or CLASSLESS)
        return TextLabels(checked=(said.classes if move else checked | said.classes) or CLASSLESS)
    if said.is_guess:
        still_open = said.judged - old.checked_for - checked
        new = TextLabels(
            checked, guessed - still_open | said.classes & still_open, old.checked_for, old.guessed_for | still_open
        )
    else:
        checked = (checked - said.judged if move else checked) | said.classes
        new = TextLabels(checked, guessed - said.judged, old.checked_for | said.judged, old.guessed_for - said.judged)
    if new.held:
        return new
    is_checked = not said.is_guess or old.checked_for or None in old.checked
    return new._replace(checked=CLASSLESS) if is_checked else new._replace(guessed=CLASSLESS)


def moved(old: TextLabels, leaving: Collection[str], into: str, multi_label: bool) -> TextLabels:
    """Return a text's labels after a person has moved its examples out of some classes and into another."""
    rest = old._replace(checked=old.checked.difference(leaving), guessed=old.guessed.difference(leaving))
    judged = frozenset([*leaving, into]) if multi_label else None
    return applied(rest, Statement(frozenset([into]), judged, is_guess=False), move=False)


def reverted(now: TextLabels, before: TextLabels, after: TextLabels) -> TextLabels:
    """Return a text's labels without a change that led from `before` to `after`. What came later stays."""
    if not now.checked >= after.checked - before.checked:
        return now
    checked, guessed, checked_for, guessed_for = (
        names - (new - old) | (old - new) for names, old, new in zip(now, before, after, strict=True)
    )
    guessed -= checked | checked_for
    if (checked | guessed) - CLASSLESS:
        checked, guessed = checked - CLASSLESS, guessed - CLASSLESS
    return TextLabels(checked, guessed, checked_for, guessed_for - checked_for)


def vote(ballots: Sequence[Statement]) -> tuple[Statement, Names]:
    """Return what most of a text's rows say, and the classes on which they are tied. A tied class is kept.

    In a multi-label workspace, a class needs half of the rows that judged it. If none has that, or if a text has only
    one class, the answers with the most votes win, and "no class" counts as an answer.
    """
    votes = Counter(name for ballot in ballots for name in ballot.classes or CLASSLESS)
    judged = None if ballots[0].judged is None else frozenset().union(*{ballot.judged or () for ballot in ballots})
    margins = {
        name: 2 * count - sum(name in (ballot.judged or ()) for ballot in ballots)
        for name, count in votes.items()
        if judged is not None and name is not None
    }
    winners: Names = frozenset(name for name, margin in margins.items() if margin >= 0)
    tied: Names = frozenset(name for name, margin in margins.items() if margin == 0)
    if not winners:
        most = max(votes.values())
        winners = frozenset(name for name, count in votes.items() if count == most)
        tied = winners if len(winners) > 1 else frozenset()
    return Statement(winners - CLASSLESS, judged, ballots[0].is_guess), tied - CLASSLESS


def stored_labels(state: Snapshot, hashes: Ints) -> dict[int, TextLabels]:
    """Return the labels of those of these texts that are stored, by their digests."""
    memory, checks = state.memory, state.checks
    held: dict[int, tuple[int | None, ...]] = {
        int(hashes[row]): tuple(memory.classes[at].id for at in holders)
        for row, holders in memory.holders(hashes).items()
    }
    held |= dict.fromkeys(np.intersect1d(hashes, state.counter_examples.digests).tolist(), (None,))
    names: dict[int | None, str | None] = {None: None, **{seen.id: seen.name for seen in memory.classes}}

    def named(ids: Iterable[int | None]) -> Names:
        return frozenset(names[id] for id in ids if id in names)

    @cache
    def labels(ids: tuple[int | None, ...], guessed_ids: tuple[int | None, ...], *judged: frozenset[int]) -> TextLabels:
        return TextLabels(named(ids) - named(guessed_ids), named(guessed_ids), *map(named, judged))

    found, has_guesses = {}, bool(state.guesses)
    for digest, ids in held.items():
        guessed = tuple(id for id in ids if state.guesses.includes(id, digest)) if has_guesses else ()
        found[digest] = labels(ids, guessed, *((checks.of(digest), checks.guessed_for(digest)) if checks else ()))
    return found


def labels_of(state: Snapshot, digest: int) -> TextLabels:
    return stored_labels(state, np.array([digest])).get(digest, _NOT_STORED)


def assistant_labels(state: Snapshot) -> dict[int, list[str]]:
    """Return the classes that the assistant gave each text, by its digest, whether or not it has been checked since."""
    names = {seen.id: seen.name for seen in state.memory.classes}
    given = state.guesses.assistant_labels.items()
    return {digest: sorted(names[id] for id in ids) for digest, ids in given if names.keys() >= ids}


def in_order(names: Names, first: Sequence[str] = ()) -> list[str]:
    """Return the classes among `names`: those in `first` as they come there, and then the others by name."""
    ordered = dict.fromkeys(chain(first, sorted(name for name in names if name is not None)))
    return [name for name in ordered if name in names]


@dataclass(frozen=True, eq=False)
class _Outcome:
    """What some rows do to a text. Texts with the same labels and rows share one, which keeps large imports quick."""

    before: TextLabels
    after: TextLabels
    given: int
    """The number of labels that the rows give, less the first row of each outvoted one, which is no duplicate."""
    notes: list[tuple[str, Names]]
    """The lists of the report that the text belongs on, each with the classes to name."""

    @classmethod
    def of(cls, before: TextLabels, ballots: tuple[Statement, ...], move: bool) -> Self:
        after, notes, outvoted = before, [], set[str | None]()
        for is_guess in sorted({ballot.is_guess for ballot in ballots}):
            alike = [ballot for ballot in ballots if ballot.is_guess == is_guess]
            won, tied = vote(alike)
            after = applied(after, won, move)
            losers = {name for ballot in alike for name in ballot.classes or CLASSLESS} - (won.classes or CLASSLESS)
            outvoted |= losers
            if tied:
                notes.append(("ties", tied))
            elif losers:
                notes.append(("outvoted", won.classes))
            others = before.checked - CLASSLESS - won.classes
            if not is_guess and (contradicted := others if won.judged is None else others & won.judged):
                notes.append(("relabelled", contradicted))
        if ballots[0].judged is None and len(after.held) > 1:
            notes.append(("conflicts", after.held))
        given = sum(len(ballot.classes or CLASSLESS) for ballot in ballots)
        return cls(before, after, given - len(outvoted - before.held - after.held), notes)


@dataclass
class _Tally:
    """The counts from which an `AddReport` is made."""

    move: bool
    blank: int = 0
    outcomes: Counter[tuple[_Outcome, tuple[str, ...]]] = field(default_factory=Counter)
    """The number of texts with each outcome, and with each order of their classes."""
    texts: dict[str, list[Conflict]] = field(default_factory=lambda: defaultdict(list))

    def count(self, text: str, outcome: _Outcome, order: Sequence[str]) -> None:
        self.outcomes[outcome, tuple(order)] += 1
        for kind, names in outcome.notes:
            self.texts[kind].append(Conflict(text, tuple(in_order(names))))

    def report(self, memory: Memory, descriptions: Mapping[str, str]) -> AddReport:
        added, counts, texts = Counter[str](), Counter[str](), self.texts
        for (outcome, order), times in self.outcomes.items():
            before, after = outcome.before, outcome.after
            gained = after.held - before.held
            added.update(dict.fromkeys(in_order(gained, order), times))
            counts["given"] += times * outcome.given
            counts["counter_examples"] += times * (None in gained)
            counts["guesses"] += times * len(gained & after.guessed)
            counts["confirmed"] += times * len(before.guessed & after.checked)
            counts["replaced"] += times * len(before.guessed - after.held)
            counts["checked"] += times * (after.checked_for != before.checked_for)
        return AddReport(
            added=dict(added),
            new_classes=tuple(label for label in {**added, **descriptions} if label not in memory),
            duplicates=counts["given"] - added.total() - counts["counter_examples"] - counts["confirmed"],
            blank=self.blank,
            conflicts=tuple(texts["conflicts"]),
            relabelled=tuple(texts["relabelled"]),
            moved=len(texts["relabelled"]) if self.move else 0,
            described=tuple(label for label, words in descriptions.items() if words),
            counter_examples=counts["counter_examples"],
            checked=counts["checked"],
            guesses=counts["guesses"],
            confirmed=counts["confirmed"],
            replaced=counts["replaced"],
            outvoted=tuple(texts["outvoted"]),
            ties=tuple(texts["ties"]),
        )


def check_new_classes(memory: Memory, names: Sequence[str]) -> None:
    for name in names:
        check_name(name)
    if (total := len(memory.classes) + len(names)) > CLASSES:
        raise OwlError(
            f"That would make {total:,} classes, and the limit is {CLASSES:,}. Check that the labels are classes "
            "and not IDs, or spread the classes over several workspaces."
        )


def check_name(name: str) -> None:
    if is_blank(name):
        raise OwlError("A class needs a name. Type one.")
    if len(name) > CLASS_NAME_CHARACTERS:
        raise OwlError(
            f"The class name “{name[:40]}…” has {len(name):,} characters, and the limit is {CLASS_NAME_CHARACTERS}. "
            "Shorten it, or check that texts and labels aren't swapped."
        )
