"""The statistics that are sums over classes, so that a change costs only what it adds and takes away."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.memory.ngrams import GRAMS
from owl_core.utils.types import Floats

_EXAMPLES_AT_ONCE = 4096

_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over all classes. They have double precision, so that a class can be subtracted again accurately."""

    scatter: Floats
    """The squared deviations of examples from their class's mean, `dimension × dimension`."""
    usage: Floats
    """`2 × grams`: how many texts have each gram, and the sum over classes of the root of their share."""

    @classmethod
    def zero(cls, dimension: int) -> Self:
        return cls(np.zeros((dimension, dimension)), np.zeros((2, GRAMS)))

    def changed(self, new: Iterable[SeenClass], gone: Iterable[SeenClass] = ()) -> "Totals":
        after = Totals(self.scatter.copy(), self.usage.copy())
        after._add(new, 1)
        after._add(gone, -1)
        return after

    def _add(self, classes: Iterable[SeenClass], sign: int) -> None:
        waiting: list[Floats] = []  # One large product is much quicker than one for each small class.

        def add_waiting() -> None:
            deviations = np.concatenate([np.empty((0, len(self.scatter))), *waiting])
            self.scatter[:] += sign * (deviations.T @ deviations)
            waiting.clear()

        for seen in classes:
            ngrams = seen.ngrams
            self.usage[:, ngrams.grams] += sign * np.array([ngrams.counts, ngrams.shares**0.5])
            for start in range(0, len(seen), _EXAMPLES_AT_ONCE):
                waiting.append(seen.vectors[start : start + _EXAMPLES_AT_ONCE].astype(np.float64) - seen.summary.mean)
                if sum(map(len, waiting)) >= _EXAMPLES_AT_ONCE:
                    add_waiting()
        add_waiting()


class Profile(NamedTuple):
    """A class's n-gram totals, which normalise a text's overlap with it."""

    texts: float
    length: float
    name_weight: float
    singles: float
    """The share of its grams that only one text uses: by Good and Turing, the chance that the next one is new."""


class Vocabulary:
    """The n-gram statistics of all classes together. Arrays have one value for each gram."""

    def __init__(self, usage: Floats, classes: int) -> None:
        counts, roots = usage.astype(np.float32)
        self.rarity: Floats = np.log((classes + 2) / (roots + 0.5))
        """The IDF, with each class as one document."""
        self.unused: Floats = (counts == 0).astype(np.float32)
        self.singles: Floats = np.array(np.count_nonzero(counts == 1) / counts.sum())
        self._profiles: dict[SeenClass, Profile] = {}

    def profile(self, seen: SeenClass) -> Profile:
        if seen not in self._profiles:
            ngrams = seen.ngrams
            texts, counts, rarity = len(ngrams.signatures), ngrams.counts, self.rarity.take(ngrams.grams)
            self._profiles[seen] = Profile(
                texts,
                math.sqrt((counts * rarity) @ rarity / texts),
                float(rarity @ ngrams.in_name) + _TINY,
                np.count_nonzero(counts == 1) / int(counts.sum()),
            )
        return self._profiles[seen]
