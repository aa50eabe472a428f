"""One open-world test: some classes are seen, and every class has queries (L2AC §4.4)."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from owl_core.evaluation.metrics import F1, REJECTED
from owl_core.matchers import Matcher
from owl_core.memory import Memory
from owl_core.training.corpus import Corpus
from owl_core.utils.types import Ints

_TRIALS = 3


@dataclass(frozen=True)
class Trial:
    """One open-world test, in which only some classes are seen but every class has queries.

    Classes are numbered in the order in which they become seen, so smaller sets of seen classes are nested in larger
    ones.
    """

    order: Ints
    """The corpus's number for each class."""
    stored: list[Ints]
    """For each class, the rows that may be stored as its examples."""
    queries: Ints
    answers: Ints

    @classmethod
    def of(cls, corpus: Corpus, held_out: float, run: int) -> Self:
        """Draw a trial. Every run holds out the same rows, but orders the classes differently."""
        order = np.random.default_rng(run).permutation(len(corpus.names))
        shuffled = [np.random.default_rng(label).permutation(corpus.rows[label]) for label in order.tolist()]
        held, stored = zip(*(np.split(rows, [round(len(rows) * held_out)]) for rows in shuffled), strict=True)
        return cls(order, list(stored), np.concatenate(held), np.repeat(np.arange(len(held)), list(map(len, held))))

    def memory(self, corpus: Corpus, seen: int) -> tuple[Memory, Ints]:
        """Return a memory of the first `seen` classes, and the trial's number for each class in it."""
        memory = Memory(map(corpus.seen_class, self.order[:seen].tolist(), self.stored))
        return memory, np.argsort(self.order)[[each.id for each in memory.classes]]

    def score(self, predicted: Ints, seen: int) -> F1:
        return F1.of(np.where(self.answers < seen, self.answers, REJECTED), predicted)

    def score_matcher(self, matcher: Matcher, corpus: Corpus, seen: int) -> F1:
        memory, numbers = self.memory(corpus, seen)
        scores = matcher.score(memory, *corpus.queries(self.queries)).ranked()
        return self.score(np.where(scores.chances()[:, 0] > 0.5, numbers[scores.candidates[:, 0]], REJECTED), seen)


def mean_score(matcher: Matcher, test: Corpus) -> F1:
    """Score a matcher over a few trials, each with half of the classes seen."""
    trials = (Trial.of(test, 1 / 3, number) for number in range(_TRIALS))
    scores = [astuple(trial.score_matcher(matcher, test, len(test.names) // 2)) for trial in trials]
    return F1(*np.mean(scores, axis=0).tolist())
