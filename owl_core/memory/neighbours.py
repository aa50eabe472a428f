"""Exact nearest-neighbour search among one class's members, and how tightly those members cluster."""

from dataclasses import dataclass

import numpy as np

from owl_core.utils.arrays import top_indices, top_values, unit
from owl_core.utils.types import Floats, Ints

SAMPLE = 100  # A class's statistics use this many of its members, so that no cost is quadratic in its size.
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Tightness:
    """Leave-one-out cosines, one for each sampled member. A class of one has none."""

    to_centre: Floats
    to_neighbours: Floats
    """Each member's mean cosine to its k nearest."""
    summary: Floats
    """The mean and standard deviation of both arrays, then the mean cosine to the nearest. Zeros for a class of one."""


class NeighbourIndex:
    """Searches unit vectors, `members × dimension`. Their order must be random, since the first are the sample."""

    def __init__(self, members: Floats) -> None:
        self.members = members
        self.known: dict[int, Tightness] = {}
        """The tightness for each k that has been worked out, or read."""

    def top_cosines(self, queries: Floats, k: int) -> Floats:
        """Return `queries × k`, nearest first. In a class of fewer than k the last is repeated."""
        return np.concatenate([top_values(block @ self.members.T, k) for block in self._blocks(queries)])

    def nearest(self, queries: Floats, k: int) -> Ints:
        """Return the members' positions, `queries × at most k`, nearest first."""
        return np.concatenate([top_indices(block @ self.members.T, k) for block in self._blocks(queries)])

    def tightness(self, k: int) -> Tightness:
        if k not in self.known:
            self.known[k] = self._leave_one_out(k)
        return self.known[k]

    def _leave_one_out(self, k: int) -> Tightness:
        if len(self.members) == 1:
            return Tightness(np.empty(0, np.float32), np.empty(0, np.float32), np.zeros(5, np.float32))
        sample = self.members[:SAMPLE]
        to_centre = np.vecdot(sample, unit(self.members.sum(axis=0) - sample))
        neighbours = self.top_cosines(sample, k + 1)[:, 1:]  # The nearest is the member itself.
        near = neighbours.mean(axis=1)
        summary = np.array([to_centre.mean(), to_centre.std(), near.mean(), near.std(), neighbours[:, 0].mean()])
        return Tightness(to_centre, near, summary)

    def _blocks(self, queries: Floats) -> list[Floats]:
        step = max(1, _CELLS_AT_ONCE // len(self.members))
        return [queries[start : start + step] for start in range(0, len(queries), step)]
