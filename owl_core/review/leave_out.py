"""Judging stored examples as if they were new, which needs no test file."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from owl_core._types import Progress
from owl_core.judge import Judge
from owl_core.results import Example, Prediction

MOST_PER_CLASS = 200
_ROUNDS = 20


@dataclass(frozen=True, slots=True)
class LeftOut:
    example: Example
    prediction: Prediction


def leave_out(
    judge: Judge, labels: Iterable[str] | None = None, rounds: int = _ROUNDS, progress: Progress | None = None
) -> list[LeftOut]:
    """Classify the examples of some classes, or of all, each against a memory that lacks it.

    Each round takes one example out of every class at once, so the whitening is redone a few times and not once an
    example. A class with more examples than there are rounds gives up an equal share each time, and a very large one
    is sampled. A class of one can't be judged this way, and is skipped.
    """
    memory = judge.memory
    tested = [seen for seen in (memory.classes if labels is None else map(memory.__getitem__, labels)) if len(seen) > 1]
    rounds = min(rounds, max(map(len, tested), default=0))
    found: list[LeftOut] = []
    for number in range(rounds):
        taken = {
            seen: np.arange(number, min(len(seen), MOST_PER_CLASS), rounds) for seen in tested if number < len(seen)
        }
        rest = memory.with_classes(seen.without(taken[seen]) if seen in taken else seen for seen in memory.classes)
        examples = [seen.example(row) for seen, rows in taken.items() for row in rows.tolist()]
        vectors = np.concatenate([seen.vectors[rows] for seen, rows in taken.items()])
        predictions = judge.with_memory(rest).predict([example.text for example in examples], vectors)
        found += map(LeftOut, examples, predictions)
        if progress:
            progress(number + 1, rounds)
    return sorted(found, key=lambda each: each.example.id)
