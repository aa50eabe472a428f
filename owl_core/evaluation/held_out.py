"""Judging stored texts as if they were new, which needs no test file."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.memory import SeenClass, StoredTexts
from owl_core.results import Example, Prediction
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import digests
from owl_core.utils.types import Floats, Ints, Progress

MOST_TESTED = 20_000
_ROUNDS, _ROUNDS_AMONG_MANY, _MANY = 20, 8, 1000  # Among many examples, a round is slower and misses each one less.


@dataclass(frozen=True, slots=True)
class LeftOut:
    examples: list[tuple[Example, Prediction]]
    """Oldest first."""
    counter_examples: list[tuple[str, Prediction]]

    def texts(self) -> dict[str, Prediction]:
        """Return each text once, however many classes it has."""
        return {example.text: answer for example, answer in self.examples} | dict(self.counter_examples)


@dataclass(frozen=True, slots=True)
class Tested:
    """A stored text of a multi-label workspace, with its answer among the classes for which the truth is known."""

    text: str
    labels: tuple[str, ...]
    answer: Prediction


def sampled_share(classes: Iterable[SeenClass], most: int = MOST_TESTED) -> float:
    """Return the share of each class that is tested. It is the same for all, so that they keep their proportions."""
    return min(1, most / max(1, sum(seen.examples for seen in classes)))


def leave_out(
    judge: Judge,
    labels: Iterable[str] | None = None,
    *,
    share: float | None = None,
    rounds: int | None = None,
    progress: Progress | None = None,
) -> LeftOut:
    """Classify the examples of some classes, or of all, and the counter-examples, each by a judge that lacks it.

    Each round takes an equal part out of every class at once, so the judge is fitted a few times and not once an
    example. Examples that read the same go together. A class of one can't be judged this way, and is skipped.
    In a multi-label workspace a text leaves all its classes at once.
    """
    memory, unlabelled = judge.memory, judge.counter_examples
    asked = memory.classes if labels is None else [memory[label] for label in labels]
    kinds = {seen: count for seen in asked if (count := int(seen.wordings.max()) + 1) > 1}
    share = share or sampled_share(kinds)
    usual_rounds = _ROUNDS if memory.sizes.sum() < _MANY else _ROUNDS_AMONG_MANY
    rounds = min(rounds or usual_rounds, max(kinds.values(), default=0))
    turns = _turns(kinds, share, rounds) if judge.checks else None
    whole = (
        {seen: np.array([turns.get(text, -1) for text in seen.prepared]) for seen in memory.classes} if turns else {}
    )

    def part(size: int, number: int) -> Ints:
        return np.arange(number, math.ceil(share * size), rounds)

    found = LeftOut([], [])
    for number in range(rounds):
        parts = {seen: np.flatnonzero(its == number) for seen, its in whole.items() if not seen.provisional} or {
            seen: np.flatnonzero(np.isin(seen.wordings, part(count, number))) for seen, count in kinds.items()
        }
        taken = {seen: rows for seen, rows in parts.items() if len(rows)}
        strays = np.argsort(unlabelled.digests)[part(len(unlabelled.texts), number)]
        rest = judge.with_memory(
            memory.with_classes(_without(memory.classes, taken)), texts_without(unlabelled, strays)
        )
        if tested := {seen: rows for seen, rows in taken.items() if seen in kinds}:
            examples = [seen.example(row) for seen, rows in tested.items() for row in rows.tolist()]
            vectors = np.concatenate([seen.vectors[rows] for seen, rows in tested.items()])
            found.examples.extend(zip(examples, rest.predict([each.text for each in examples], vectors), strict=True))
        texts = [unlabelled.texts[row] for row in strays.tolist()]
        found.counter_examples.extend(zip(texts, rest.predict(texts, unlabelled.vectors[strays]), strict=True))
        if progress:
            progress(number + 1, rounds)
    found.examples.sort(key=lambda pair: pair[0].id)
    return found


def _turns(kinds: Mapping[SeenClass, int], share: float, rounds: int) -> dict[str, int]:
    """Give each tested wording its round. Small classes go first, so that theirs are spread over the rounds."""
    turns: dict[str, int] = {}
    for seen in sorted(kinds, key=len):
        for text in list(dict.fromkeys(seen.prepared))[: math.ceil(share * kinds[seen])]:
            turns.setdefault(text, len(turns) % rounds)
    return turns


def _without(classes: Iterable[SeenClass], taken: Mapping[SeenClass, Ints]) -> list[SeenClass]:
    """A class goes with its last example."""
    left = (seen for seen in classes if len(taken.get(seen, ())) < len(seen))
    return [seen.without(taken[seen]) if len(taken.get(seen, ())) else seen for seen in left]


def as_checked(judge: Judge, answers: Mapping[str, Prediction]) -> list[Tested]:
    """Set stored texts' answers beside their classes. One that a text wasn't checked for is neither right nor wrong."""
    classes, hashes = judge.memory.classes, digests(answers)
    holders, found = judge.memory.holders(hashes), []
    for row, (text, answer) in enumerate(answers.items()):
        ids = judge.checks.of(int(hashes[row])) if judge.checks else ()
        own = [classes[at] for at in holders.get(row, ())]
        labels = tuple(seen.name for seen in own if seen.wordings.any())  # A class of one went with its text.
        known = [label for label in chances(answer) if label in labels or judge.memory[label].id in ids]
        found.append(Tested(text, labels, _among(answer, known)))
    return found


def chances(answer: Prediction) -> dict[str, float]:
    """Return the probability of each class that an answer lists, likeliest first."""
    return {} if answer.best_label is None else {answer.best_label: answer.probability, **dict(answer.others)}


def _among(answer: Prediction, labels: Collection[str]) -> Prediction:
    kept = [(label, chance) for label, chance in chances(answer).items() if label in labels]
    best, probability = kept[0] if kept else (None, 0.0)
    return replace(answer, best_label=best, probability=probability, others=tuple(kept[1:]))


def as_new(judge: Judge, texts: Sequence[str], vectors: Floats, rounds: int = 5) -> list[Prediction]:
    """Classify texts that may be stored, each by a judge that lacks it. A class goes with its last example."""
    hashes, unlabelled = digests(texts), judge.counter_examples
    found = [Prediction(None, 0, judge.threshold, 1)] * len(texts)
    for rows in group_positions(hashes % rounds).values():
        taken = {seen: np.flatnonzero(np.isin(seen.digests, hashes[rows])) for seen in judge.memory.classes}
        if left := _without(judge.memory.classes, taken):
            strays = np.flatnonzero(np.isin(unlabelled.digests, hashes[rows]))
            rest = judge.with_memory(judge.memory.with_classes(left), texts_without(unlabelled, strays))
            for row, answer in zip(rows, rest.predict([texts[row] for row in rows], vectors[rows]), strict=True):
                found[row] = answer
    return found


def texts_without(unlabelled: StoredTexts, rows: Ints) -> StoredTexts:
    kept = np.delete(np.arange(len(unlabelled.texts)), rows)
    texts, prepared = ([column[row] for row in kept.tolist()] for column in (unlabelled.texts, unlabelled.prepared))
    return StoredTexts(unlabelled.ids[kept], texts, unlabelled.digests[kept], unlabelled.vectors[kept], prepared)
