"""Cross-validation on a workspace's own texts: each is classified by a judge that was fitted without it.

This needs no test file. Health, thresholds, evaluations and the correction of shares all read the same answers.
Only checked texts are tested. A guess may teach the judge, but is never taken for the right answer.

Corrections are harder than the texts to come, so an estimate about those reads `HeldOut.representative`.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.picking import FEWEST_UNSELECTED, are_picked
from owl_core.memory import Group, Guesses, SeenClass, StoredTexts
from owl_core.preparation import prepare
from owl_core.results import LEAST_LISTED, Example, Prediction
from owl_core.utils.text import digests
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints, Progress

FOLDS = 10
MOST_TESTED = 20_000  # A larger workspace is tested on a sample.
_QUICK_FOLDS = 5  # Each fold costs a fit, and a review's estimate is renewed after every decision.
_MOST_RANKED = 100  # The number of classes whose probabilities are kept for each text.


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Texts with the answers that they get as new texts, and the classes that they really have.

    `holds` and `checked` are `texts × (classes + 1)`. Their last column stands for no class.
    """

    classes: list[str]
    texts: list[str]
    vectors: Floats
    examples: list[tuple[Example, ...]]
    """The stored examples that each text is: one for each of its classes, and none for a counter-example."""
    answers: Ranking
    holds: Flags
    checked: Flags
    """Whether it is known if the text has the class. With one class a text, it always is."""
    multi_label: bool
    is_independent: Flags
    """False for a text that proves nothing more: a copy or near copy of another, or one with conflicting labels."""
    is_picked: Flags
    """True for a text that somebody chose to label, as a rule because it was rejected or got a wrong class."""

    @classmethod
    def of(cls, judge: Judge, texts: Sequence[str], vectors: Floats, answers: Ranking) -> Self:
        """Look up the true classes of texts that have been answered."""
        memory, hashes = judge.memory, digests(texts)
        holds = np.zeros((len(texts), len(memory.classes) + 1), bool)
        holds[:, -1] = judge.is_checked_counter_example(hashes)
        examples: list[tuple[Example, ...]] = [()] * len(texts)
        testable = [_is_testable(seen) for seen in memory.classes]
        for row, holders in judge.checked_holders(hashes).items():
            for at in filter(testable.__getitem__, holders):
                seen, holds[row, at] = memory.classes[at], True
                examples[row] += (seen.example(int(np.argmax(seen.digests == hashes[row]))),)
        is_independent = _are_distinct(judge, texts, examples)
        if judge.checks is None:
            checked = np.broadcast_to(True, holds.shape)
            is_independent &= np.array([len(each) <= 1 for each in examples], bool)
        else:
            checked = holds | np.column_stack([judge.checks.table(hashes, memory.classes), np.ones(len(texts), bool)])
        kinds = is_independent, are_picked(judge, hashes, examples, answers, holds, checked)
        truth = holds, checked, judge.multi_label
        return cls(list(memory.position), list(texts), vectors, examples, answers, *truth, *kinds)

    def __len__(self) -> int:
        return len(self.texts)

    @lazy
    def independent(self) -> "HeldOut":
        """Only the texts that count as separate evidence of the error rate."""
        return self._only(self.is_independent)

    @lazy
    def unselected(self) -> "HeldOut":
        """Only the texts that stand for new ones, which leaves out those that were picked.

        A class that has only picked texts keeps them. All stay if too few others would be left to estimate from.
        """
        if np.count_nonzero(self.is_independent & ~self.is_picked) < FEWEST_UNSELECTED:
            return self
        has_no_others = ~self.holds[~self.is_picked].any(axis=0)
        return self._only(~self.is_picked | self.holds[:, has_no_others].any(axis=1))

    @property
    def representative(self) -> "HeldOut":
        """The texts to estimate error rates from: those that are both unselected and independent."""
        return self.unselected.independent

    def _only(self, is_kept: Flags) -> "HeldOut":
        rows = np.flatnonzero(is_kept)
        return replace(
            self,
            texts=[self.texts[row] for row in rows.tolist()],
            vectors=self.vectors[rows],
            examples=[self.examples[row] for row in rows.tolist()],
            answers=Ranking._make(each[rows] for each in self.answers),
            holds=self.holds[rows],
            checked=self.checked[rows],
            is_independent=self.is_independent[rows],
            is_picked=self.is_picked[rows],
        )

    @property
    def counter_examples(self) -> int:
        return int(self.holds[:, -1].sum())

    def offered(self, *, only_checked: bool = True) -> Flags:
        """Mark the cells of `answers.candidates` that some threshold would give to their text.

        A class that the text wasn't checked for is neither right nor wrong, so by default it is left out.
        """
        candidates = self.answers.candidates
        offered: Flags = (self.answers.chances > LEAST_LISTED) & self.multi_label
        offered[:, 0] = candidates[:, 0] >= 0
        return offered & np.take_along_axis(self.checked, candidates, axis=1) if only_checked else offered

    def predictions(self, threshold: float, *, only_checked: bool = True) -> list[Prediction]:
        """Return each text's answer among the classes that `offered` marks."""
        found = []
        for offered, candidates, chances, unknown, unreadable, parent in zip(
            self.offered(only_checked=only_checked), *self.answers, strict=True
        ):
            listed = zip((self.classes[at] for at in candidates[offered]), chances[offered].tolist(), strict=True)
            others = list(listed)
            best, chance = others.pop(0) if others else (None, 0.0)
            encoder = "multilingual" if unreadable else None
            found.append(Prediction(best, chance, threshold, float(unknown), encoder, float(parent), tuple(others)))
        return found

    def answered_examples(self, threshold: float) -> list[tuple[Example, Prediction]]:
        """Return each tested example with the answer to its text, oldest first."""
        answers = self.predictions(threshold, only_checked=False)
        pairs = ((example, answer) for some, answer in zip(self.examples, answers, strict=True) for example in some)
        return sorted(pairs, key=lambda pair: pair[0].id)


@dataclass(frozen=True, eq=False)
class _CrossValidation:
    """Texts that have been dealt into folds. A fold is answered when it is first needed, and then remembered."""

    folds: list[dict[str, Floats]]
    """The texts of each fold, with their vectors."""
    answers: dict[int, Ranking] = field(default_factory=dict)
    results: dict[int, HeldOut] = field(default_factory=dict)

    @classmethod
    def dealt(cls, groups: Iterable[Iterable[tuple[str, str, Floats]]], count: int) -> Self:
        """Deal out each group's texts in turn, so that every fold takes an equal part of it (stratified folds).

        A text comes with its prepared form and its vector. Texts whose prepared forms are the same share a fold.
        """
        fold_of, folds = dict[str, int](), [dict[str, Floats]() for _ in range(count)]
        for group in groups:
            for text, prepared, vector in group:
                folds[fold_of.setdefault(prepared, len(fold_of) % count)][text] = vector
        return cls(list(filter(None, folds)))

    def run(self, judge: Judge, enough: int | None = None, progress: Progress | None = None) -> HeldOut:
        """Answer all the folds, or only as many as it takes to test `enough` texts."""
        sizes = np.cumsum([len(fold) for fold in self.folds])
        count = min(len(sizes), int(np.searchsorted(sizes, enough or math.inf)) + 1)
        if count not in self.results:
            for number, fold in enumerate(self.folds[:count]):
                if number not in self.answers:
                    self.answers[number] = _ranked(judge, without(judge, fold), list(fold), np.array([*fold.values()]))
                if progress:
                    progress(number + 1, count)
            parts = [self.answers[number] for number in range(count)] or [_ranked(judge, judge, [], np.empty((0, 0)))]
            tested = {text: vector for fold in self.folds[:count] for text, vector in fold.items()}
            answers = Ranking(*map(np.concatenate, zip(*parts, strict=True)))
            self.results[count] = HeldOut.of(judge, list(tested), np.array([*tested.values()]), answers)
        return self.results[count]


def hold_out(
    judge: Judge,
    labels: Iterable[str] | None = None,
    *,
    most: int | None = None,
    folds: int | None = None,
    enough: int | None = None,
    progress: Progress | None = None,
) -> HeldOut:
    """Classify the examples of these classes, or of all, and the counter-examples, as if they were new.

    Of more than `most` examples, a sample is tested. A caller that needs only `enough` texts saves the later folds.
    The answers are remembered until the workspace changes.
    """
    classes = judge.memory.classes if labels is None else tuple(judge.memory[label] for label in labels)
    most, folds = most or MOST_TESTED, folds or FOLDS
    state = judge.counter_examples, judge.checks, judge.guesses, judge.picked, judge.batches, judge.model.matcher
    request = judge.unknown_share, most, folds
    known = judge.memory.cached("held out", state, dict[object, _CrossValidation])
    if (classes, request) not in known:
        groups = _texts_to_test(classes, judge.counter_examples, judge.guesses, most)
        known[classes, request] = _CrossValidation.dealt(groups, min(folds, max(map(len, groups), default=0)))
    return known[classes, request].run(judge, enough, progress)


def as_new(judge: Judge, texts: Sequence[str], vectors: Floats) -> list[Prediction]:
    """Classify any texts as if they were new. Those that the workspace stores are held out of it first."""
    group = [(texts[row], prepare(texts[row]), vectors[row]) for row in np.argsort(digests(texts)).tolist()]
    found = _CrossValidation.dealt([group], _QUICK_FOLDS).run(judge)
    answers = dict(zip(found.texts, found.predictions(judge.threshold, only_checked=False), strict=True))
    return [answers[text] for text in texts]


def never_stored(judge: Judge, texts: Sequence[str], vectors: Floats) -> HeldOut:
    """Classify texts that are no examples of this judge, so that nothing has to be held out."""
    return HeldOut.of(judge, texts, vectors, _ranked(judge, judge, texts, vectors))


def without(judge: Judge, texts: Collection[str]) -> Judge:
    """Return a judge that lacks these texts, and all that read the same.

    A class is dropped with its last example, except that a class of a frame falls back on its name.
    """
    gone, hashes, classes, counter_examples = set(map(prepare, texts)), digests(texts), [], judge.counter_examples
    groups: list[Group] = [*judge.memory.classes, counter_examples]
    for group in groups:  # The prepared form that is stored may differ from `prepare`'s in its spacing.
        gone.update(group.prepared[row] for row in np.flatnonzero(np.isin(group.digests, hashes)).tolist())
    for seen in judge.memory.classes:
        kept = _rows_other_than(gone, seen.prepared)
        if seen.provisional or len(kept) == len(seen):
            classes.append(seen)
        elif kept:
            classes.append(seen.only(np.array(kept)))
        elif seen.in_frame and seen.outlives_examples:
            classes.append(SeenClass.from_name(seen.id, seen.name, seen.name_vector, seen.description, in_frame=True))
    rows = _rows_other_than(gone, counter_examples.prepared)
    if tuple(classes) == judge.memory.classes and len(rows) == len(counter_examples.texts):
        return judge
    return judge.with_memory(judge.memory.with_classes(classes), counter_examples.only(np.array(rows, np.int64)))


def sampled_share(classes: Iterable[SeenClass], most: int | None = None) -> float:
    """Return the share of each class that is tested. It is the same for all, so that they keep their proportions."""
    return min(1, (most or MOST_TESTED) / max(1, sum(seen.examples for seen in classes)))


def _texts_to_test(
    classes: Iterable[SeenClass], counter_examples: StoredTexts, guesses: Guesses, most: int
) -> list[list[tuple[str, str, Floats]]]:
    """Choose the checked texts to hold out: the same share of each class, and of the counter-examples.

    Small classes come first, so that theirs are spread over the folds even if larger classes hold them too.
    """
    if not (testable := sorted(filter(_is_testable, classes), key=len)):
        return []
    share = sampled_share(testable, most)
    chosen: list[tuple[Group, Ints]] = [
        (seen, np.flatnonzero(seen.wordings < share * (seen.wordings.max() + 1))) for seen in testable
    ]
    by_digest = np.argsort(counter_examples.digests)
    chosen.append((counter_examples, by_digest[: math.ceil(share * len(by_digest))]))
    chosen = [(of, rows[~guesses.among(of)[rows]]) for of, rows in chosen]
    first: dict[int, tuple[str, str, Floats]] = {}  # Two classes may store one text with different spacing.
    return [
        [first.setdefault(int(of.digests[row]), (of.texts[row], of.prepared[row], of.vectors[row])) for row in rows]
        for of, rows in chosen
    ]


def _is_testable(seen: SeenClass) -> bool:
    """A class needs two different texts, since it would otherwise be held out whole."""
    return bool(seen.wordings.any())


def _rows_other_than(gone: Collection[str], prepared: Sequence[str]) -> list[int]:
    return [row for row, text in enumerate(prepared) if text not in gone]


def _ranked(judge: Judge, rest: Judge, texts: Sequence[str], vectors: Floats) -> Ranking:
    """Have `rest` answer the texts, and number the classes as `judge` does, which may have more of them."""
    ranking = rest.rank(texts, vectors, min(_MOST_RANKED, len(judge.memory.classes) or 1))
    positions = np.array([*map(judge.memory.position.__getitem__, rest.memory.position), -1])
    return ranking._replace(candidates=positions[ranking.candidates])


def _are_distinct(judge: Judge, texts: Sequence[str], examples: list[tuple[Example, ...]]) -> Flags:
    """Mark the first of the texts that read the same and have the same classes, unless it is a surplus near copy."""
    classes = judge.scorer.memory.classes if any(examples) else ()
    scored = {each for seen in classes for each in seen.ids.tolist()}
    first: dict[object, int] = {}
    for row, (text, own) in enumerate(zip(texts, examples, strict=True)):
        if all(each.id in scored for each in own):
            first.setdefault((prepare(text), *(each.label for each in own)), row)
    return np.isin(np.arange(len(texts)), list(first.values()))
