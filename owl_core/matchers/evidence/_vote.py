"""A vote among a query's nearest examples, in which neighbours that say the same thing share one voice.

The weights are those of kernel ridge regression on just these few, so nothing is trained.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl_core._arrays import group_positions, top_indices
from owl_core._types import Floats, Ints
from owl_core.matchers.evidence._rivals import against_rivals
from owl_core.memory import SHORTLIST

Points = NDArray[Any]
Kernel = Callable[[Points, Points], Floats]
"""From `… × some × width` and `… × others × width` to the similarities, `… × some × others`."""

_VOTERS = 4  # From each class on the shortlist.
_SHARPNESS, _RIDGE = 1.5, 0.3


def vote(queries: Points, members: Callable[[int], Points], kernel: Kernel, candidates: Ints) -> list[Floats]:
    """`members` gives the points of the class at a position."""
    listed = candidates[:, :SHORTLIST]
    voters = np.zeros((listed.size, _VOTERS, queries.shape[1]), dtype=queries.dtype)
    to_query = np.zeros((listed.size, _VOTERS), dtype=np.float32)
    for index, cells in group_positions(listed).items():
        points = members(index)
        similarities = kernel(queries[cells // listed.shape[1]], points)
        nearest = top_indices(similarities, _VOTERS)
        voters[cells, : len(points)] = points[nearest]
        to_query[cells, : len(points)] = similarities[np.arange(len(cells))[:, None], nearest]

    voters, to_query = voters.reshape(len(queries), -1, queries.shape[1]), to_query.reshape(len(queries), -1)
    present = to_query > 0
    between = kernel(voters, voters) * (present[:, None] & present[:, :, None])
    weights = np.linalg.solve(between + _RIDGE * np.eye(voters.shape[1], dtype=np.float32), to_query[..., None])[..., 0]
    votes = np.zeros(candidates.shape, dtype=np.float32)
    votes[:, :SHORTLIST] = weights.reshape(*listed.shape, _VOTERS).sum(axis=2)
    return [*against_rivals(votes), np.vecdot(weights, to_query)[:, None]]


def by_meaning(some: Points, others: Points) -> Floats:
    """A Gaussian kernel on unit vectors."""
    similarities: Floats = np.exp(_SHARPNESS * (some @ others.mT - 1))
    return similarities


def by_spelling(some: Points, others: Points) -> Floats:
    """The cosine between signatures, as sets of bits."""
    words, other_words = (np.ascontiguousarray(np.moveaxis(points, -1, 0)) for points in (some, others))
    shared = np.bitwise_count(words[..., :, None] & other_words[..., None, :]).sum(axis=0, dtype=np.uint16)
    sizes, other_sizes = (np.bitwise_count(each).sum(axis=0, dtype=np.uint16) for each in (words, other_words))
    products = sizes[..., :, None] * other_sizes[..., None, :].astype(np.float32)
    cosines: Floats = shared / np.sqrt(np.maximum(products, 1))
    return cosines
