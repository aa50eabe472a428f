"""A query's candidate classes: their nearest members, their margins over each other, and a vote among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl_core.memory import SHORTLIST
from owl_core.utils.types import Floats, Ints

Points = NDArray[Any]
_PAIRS_AT_ONCE = 4_000_000

VOTERS = 4  # This many nearest examples of each shortlisted class vote.
_RIDGE = 0.3


@dataclass(frozen=True)
class Nearest:
    """Each query's k nearest members of each candidate, nearest first. A class with fewer repeats its last."""

    similarities: Floats
    """`queries × candidates × k`"""
    rows: Ints
    """In the same layout, their positions within their class."""


class Listed:
    """The candidates of many queries, grouped by class, so that each class is compared with its queries at once."""

    def __init__(self, candidates: Ints) -> None:
        self.candidates = candidates
        self._cells = np.argsort(candidates, axis=None, kind="stable")
        involved, self.places, counts = np.unique(candidates, return_inverse=True, return_counts=True)
        self.involved: list[int] = involved.tolist()
        """The classes that are any query's candidate. `places` is `candidates` as positions in this list."""
        ends = np.cumsum(counts).tolist()
        self._spans = list(zip([0, *ends[:-1]], ends, strict=True))

    def nearest(
        self, queries: Points, members: Sequence[Points], similarity: Callable[[Points, Points], Floats], k: int
    ) -> Nearest:
        """Find each query's k nearest members of each candidate.

        `members` has the points of each involved class, and `similarity` returns `queries × members`.
        """
        asking = queries[self._cells // self.candidates.shape[1]]
        values, rows = np.full((len(asking), k), -np.inf, np.float32), np.zeros((len(asking), k), np.intp)
        counting = np.arange(len(asking))[:, None]
        for (first, last), points in zip(self._spans, members, strict=True):
            size, step = len(points), max(1, _PAIRS_AT_ONCE // len(points))
            for start in range(first, last, step):
                cells = slice(start, min(start + step, last))
                table = similarity(asking[cells], points)
                if size > k:
                    rows[cells] = top = _largest(table, k)
                    values[cells] = table[counting[: len(table)], top]
                else:
                    rows[cells, :size], values[cells, :size] = range(size), table
        sizes = np.array([len(points) for points in members])[self.places.reshape(-1, 1)]
        back = self._cells.argsort()[:, None]
        order = np.argsort(-values, axis=1, kind="stable")[back, np.minimum(np.arange(k), sizes - 1)]
        return Nearest(*(each[back, order].reshape(*self.candidates.shape, k) for each in (values, rows)))

    def gather(self, members: Sequence[Points], rows: Ints) -> Points:
        """Return the members that `rows`, `queries × candidates × some`, names."""
        rows_by_cell = rows.reshape(len(self._cells), -1)[self._cells]
        found = np.empty((*rows_by_cell.shape, members[0].shape[1]), dtype=members[0].dtype)
        for (first, last), points in zip(self._spans, members, strict=True):
            found[self._cells[first:last]] = points[rows_by_cell[first:last]]
        return found.reshape(*rows.shape, -1)


def _largest(table: Floats, k: int) -> Ints:
    """Return the columns of each row's k largest values.

    A narrow table is sorted, so that the first of equal values wins. Only n-gram tables have ties, and they are narrow.
    """
    return np.argsort(-table, kind="stable")[:, :k] if table.shape[1] <= 128 else table.argpartition(-k)[:, -k:]


def against_rivals(*kinds: Floats) -> list[Floats]:
    """Return each kind of score, then its margins over the two best other classes. A missing rival scores zero."""
    scores = np.array(kinds)
    ranked = np.sort(scores[..., :SHORTLIST])[..., ::-1]
    first, second, third = (ranked[..., place, None] if place < ranked.shape[2] else 0 for place in range(3))
    listed = np.arange(scores.shape[2]) < SHORTLIST
    over_best = scores - np.where(listed & (scores >= first), second, first)
    over_next = scores - np.where(listed & (scores >= second), third, second)
    return [feature for three in zip(scores, over_best, over_next, strict=True) for feature in three]


def vote(
    listed: Listed, members: Sequence[Points], nearest: Nearest, among: Callable[[Points], Floats]
) -> list[Floats]:
    """Let the nearest examples vote, by kernel ridge regression on just these. Similar examples share their weight.

    `among` turns `queries × voters × width` into the similarities between them, of the kind that `nearest` has.
    """
    voters = listed.gather(members, nearest.rows[..., :VOTERS])[:, :SHORTLIST]
    queries, classes = voters.shape[:2]
    sizes = np.array([len(points) for points in members])[listed.places[:, :SHORTLIST, None]]
    to_query = (nearest.similarities[:, :SHORTLIST, :VOTERS] * (np.arange(VOTERS) < sizes)).reshape(queries, -1)
    between, present = among(voters.reshape(queries, classes * VOTERS, -1)), to_query > 0
    if not present.all():
        between *= present[:, None] & present[:, :, None]
    between += _RIDGE * np.eye(classes * VOTERS, dtype=np.float32)
    weights = np.linalg.solve(between, to_query[..., None])[..., 0]
    votes = np.zeros(listed.candidates.shape, dtype=np.float32)
    votes[:, :SHORTLIST] = weights.reshape(queries, classes, VOTERS).sum(axis=2)
    return [*against_rivals(votes), np.vecdot(weights, to_query)[:, None]]
