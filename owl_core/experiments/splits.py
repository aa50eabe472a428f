"""How an experiment divides its classes and rows (L2AC §4.1 and §4.4).

The classes are split into disjoint sets for training, validation and testing. A `Trial` then divides the classes of one
set into seen and unseen ones, and their rows into examples and queries.
"""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import accumulate, count, pairwise
from typing import Self

import numpy as np

from owl_core.errors import OwlError
from owl_core.evaluation.metrics import F1, REJECTED
from owl_core.experiments.datasets import FEWEST_EXAMPLES
from owl_core.matchers import Matcher
from owl_core.memory import Memory
from owl_core.training.corpus import Corpus
from owl_core.utils.text import counted
from owl_core.utils.types import Ints

# The proportions of the classes for the encoder, meta-training, validation and testing.
_WITH_AN_ENCODER = (200, 200, 51, 100)
_WITHOUT_AN_ENCODER = (0, 3, 1, 1)
_FEWEST_TEST_CLASSES = 4
_TRIALS = 3


@dataclass(frozen=True)
class ClassSplit:
    encoder: tuple[str, ...]
    meta: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]


def split_classes(classes: Iterable[str], *, train_encoder: bool, n: int, seed: int) -> ClassSplit:
    """Split the classes at random, or raise an error if they are too few to give each class `n` negative classes."""
    names = sorted(classes)
    shares = _WITH_AN_ENCODER if train_encoder else _WITHOUT_AN_ENCODER
    needed = next(total for total in count(1) if _suffices(_sizes(total, shares), n))
    if len(names) < needed:
        raise OwlError(
            f"This needs at least {needed} classes of {FEWEST_EXAMPLES} or more examples, and the data has "
            f"{counted(len(names), 'such class')}. Some are trained on, with {n} negative classes for each, and others "
            "are kept back to judge the result. Use data with more classes, such as the built-in set."
        )
    shuffled = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    bounds = pairwise(accumulate(_sizes(len(names), shares), initial=0))
    return ClassSplit(*(tuple(shuffled[start:end]) for start, end in bounds))


def _sizes(total: int, shares: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    encoder, _, validation, test = (total * share // sum(shares) for share in shares)
    return encoder, total - encoder - validation - test, validation, test


def _suffices(sizes: tuple[int, int, int, int], n: int) -> bool:
    """Tell whether a split has enough classes for validation, for testing and for `n` negative classes.

    Classes that meta-training gets only through rounding aren't counted, since a larger total may take them away again.
    """
    encoder, _, validation, test = sizes
    return min(validation, test) >= _FEWEST_TEST_CLASSES and (encoder or 3 * test) > n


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
