"""Judging stored texts as if they were new, which needs no test file."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.memory import SeenClass, Unlabelled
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
    counter_examples: list[Prediction]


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
    """
    memory, unlabelled = judge.memory, judge.counter_examples
    asked = memory.classes if labels is None else [memory[label] for label in labels]
    kinds = {seen: count for seen in asked if (count := int(seen.wordings.max()) + 1) > 1}
    share = share or sampled_share(kinds)
    usual_rounds = _ROUNDS if memory.sizes.sum() < _MANY else _ROUNDS_AMONG_MANY
    rounds = min(rounds or usual_rounds, max(kinds.values(), default=0))

    def part(size: int, number: int) -> Ints:
        return np.arange(number, math.ceil(share * size), rounds)

    found = LeftOut([], [])
    for number in range(rounds):
        parts = {seen: np.flatnonzero(np.isin(seen.wordings, part(count, number))) for seen, count in kinds.items()}
        taken = {seen: rows for seen, rows in parts.items() if len(rows)}
        strays = np.argsort(unlabelled.digests)[part(len(unlabelled.texts), number)]
        rest = judge.with_memory(
            memory.with_classes(seen.without(taken[seen]) if seen in taken else seen for seen in memory.classes),
            unlabelled_without(unlabelled, strays),
        )
        if taken:
            examples = [seen.example(row) for seen, rows in taken.items() for row in rows.tolist()]
            vectors = np.concatenate([seen.vectors[rows] for seen, rows in taken.items()])
            found.examples.extend(zip(examples, rest.predict([each.text for each in examples], vectors), strict=True))
        found.counter_examples.extend(
            rest.predict([unlabelled.texts[row] for row in strays.tolist()], unlabelled.vectors[strays])
        )
        if progress:
            progress(number + 1, rounds)
    found.examples.sort(key=lambda pair: pair[0].id)
    return found


def as_new(judge: Judge, texts: Sequence[str], vectors: Floats, rounds: int = 5) -> list[Prediction]:
    """Classify texts that may be stored, each by a judge that lacks it. A class goes with its last example."""
    hashes, unlabelled = digests(texts), judge.counter_examples
    found = [Prediction(None, 0, judge.threshold, 1)] * len(texts)
    for rows in group_positions(hashes % rounds).values():
        taken = {seen: np.flatnonzero(np.isin(seen.digests, hashes[rows])) for seen in judge.memory.classes}
        if left := [seen.without(its) if len(its) else seen for seen, its in taken.items() if len(its) < len(seen)]:
            strays = np.flatnonzero(np.isin(unlabelled.digests, hashes[rows]))
            rest = judge.with_memory(judge.memory.with_classes(left), unlabelled_without(unlabelled, strays))
            for row, answer in zip(rows, rest.predict([texts[row] for row in rows], vectors[rows]), strict=True):
                found[row] = answer
    return found


def unlabelled_without(unlabelled: Unlabelled, rows: Ints) -> Unlabelled:
    kept = np.delete(np.arange(len(unlabelled.texts)), rows)
    texts, prepared = ([column[row] for row in kept.tolist()] for column in (unlabelled.texts, unlabelled.prepared))
    return Unlabelled(unlabelled.ids[kept], texts, unlabelled.digests[kept], unlabelled.vectors[kept], prepared)
