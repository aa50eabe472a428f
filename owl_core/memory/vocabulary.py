"""What each gram is worth, given all the seen classes."""

import math
from typing import NamedTuple

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.utils.types import Floats

_TINY = 1e-6


class Profile(NamedTuple):
    """What a class's shared grams are measured against."""

    texts: float
    length: float
    name_weight: float
    singles: float
    """The share of its grams that only one text uses: by Good and Turing, the chance that the next one is new."""


class Vocabulary:
    """Arrays have one value for each gram."""

    def __init__(self, usage: Floats, classes: int) -> None:
        counts, roots = usage.astype(np.float32)
        self.rarity: Floats = np.log((classes + 2) / (roots + 0.5))
        self.unused: Floats = (counts == 0).astype(np.float32)
        self.singles: Floats = np.array(np.count_nonzero(counts == 1) / counts.sum())
        self._profiles: dict[SeenClass, Profile] = {}

    def profile(self, seen: SeenClass) -> Profile:
        if seen not in self._profiles:
            spelling = seen.spelling
            texts, counts, rarity = len(spelling.signatures), spelling.counts, self.rarity.take(spelling.grams)
            self._profiles[seen] = Profile(
                texts,
                math.sqrt((counts * rarity) @ rarity / texts),
                float(rarity @ spelling.in_name) + _TINY,
                np.count_nonzero(counts == 1) / int(counts.sum()),
            )
        return self._profiles[seen]
