"""The seen classes under one measure of distance: the encoder's own, or the whitened one."""

import math
from collections.abc import Sequence

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.utils.arrays import unit
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats

_CENTRES_SAMPLED = 256


class Space:
    """Class centres and names as `classes × dimension`, and each class's members on demand.

    Every change to the memory moves the whitening. A class's members are therefore whitened only once a query
    shortlists it, which keeps the cost of a change independent of the number of examples.
    """

    def __init__(self, classes: Sequence[SeenClass], whitening: Floats | None = None) -> None:
        self._classes = classes
        self._whitening = whitening
        self._indexes: dict[int, NeighbourIndex] = {}
        self.means = self.project(np.array([seen.summary.mean for seen in classes]))
        self.centres = unit(self.means)
        names = self.project(np.array([seen.name_vector for seen in classes]))
        self.names = unit(names)
        sizes = np.array([len(seen) for seen in classes], dtype=np.float32)
        self.named_centres = unit(sizes[:, None] * self.means + names)
        """The centres, with each class's name counted as one more of its examples."""

    def project(self, vectors: Floats) -> Floats:
        """Carry the encoder's vectors into this space. They are no longer of unit length."""
        return vectors if self._whitening is None else vectors @ self._whitening

    @property
    def whitening(self) -> Floats:
        """The upper triangular matrix that `project` multiplies by."""
        return np.eye(self.means.shape[1], dtype=np.float32) if self._whitening is None else self._whitening

    def neighbour_index(self, index: int) -> NeighbourIndex:
        if self._whitening is None:
            return self._classes[index].neighbour_index
        if index not in self._indexes:
            self._indexes[index] = NeighbourIndex(unit(self.project(self._classes[index].vectors)))
        return self._indexes[index]

    @lazy
    def some_centres(self) -> Floats:
        """A sample of at most 256 centres, taken at even steps through the sorted classes."""
        return self.centres[:: math.ceil(len(self.centres) / _CENTRES_SAMPLED)].copy()

    @lazy
    def between_centres(self) -> float:
        """The mean cosine between two classes' centres."""
        total, count = self.centres.sum(axis=0), len(self.centres)
        return float(total @ total - count) / max(1, count * (count - 1))

    @lazy
    def named(self) -> Floats:
        """1 for each class whose name has a meaning, and 0 for the others."""
        return np.array(self.names.any(axis=1), dtype=np.float32)

    @lazy
    def name_fits(self) -> Floats:
        """The cosine between each class's name and its centre."""
        fits: Floats = np.vecdot(self.names, self.centres)
        return fits
