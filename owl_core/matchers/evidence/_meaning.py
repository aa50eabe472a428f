"""Evidence from the encoder's vectors."""

from collections.abc import Iterator

import numpy as np

from owl_core._arrays import sigmoid
from owl_core._types import Floats, Ints
from owl_core.matchers.evidence._rivals import against_rivals
from owl_core.memory import SHORTLIST, Space

_RANK_SOFTNESS = 0.02  # A hard rank would jump on a rounding error.


def in_space(
    space: Space, queries: Floats, candidates: Ints, groups: dict[int, Ints], k: int
) -> Iterator[tuple[str, list[Floats]]]:
    """`groups` has the cells of `candidates` in which each class stands."""
    centres = space.centres[candidates]
    to_centre, to_any = np.matvec(centres, queries), queries @ space.some_centres.T
    cosines, standing = _among_members(space, queries, to_centre, groups, k)
    yield "neighbours", [*cosines[1:], *against_rivals(cosines[0]), *against_rivals(cosines.mean(axis=0))]
    yield "standard", list(standing)
    yield "centre", [*against_rivals(to_centre), _crowding(centres)]
    yield "centre", [to_any.mean(axis=1, keepdims=True), to_any.std(axis=1, keepdims=True)]
    to_name, to_both = (np.matvec(points[candidates], queries) for points in (space.names, space.named_centres))
    yield "name", [*against_rivals(to_name), *against_rivals(to_both), space.name_fits[candidates]]


def mahalanobis(white: Space, whitened: Floats, candidates: Ints) -> list[Floats]:
    means, squared_length = white.means[candidates], np.vecdot(whitened, whitened)[:, None]
    squared_distance = squared_length - 2 * np.matvec(means, whitened) + np.vecdot(means, means)
    return [np.log(squared_length), *against_rivals(-np.log(np.maximum(squared_distance, 0) + 0.1))]


def _among_members(
    space: Space, queries: Floats, to_centre: Floats, groups: dict[int, Ints], k: int
) -> tuple[Floats, Floats]:
    """Return the top-k cosines, `k × queries × candidates`, and in the same layout the class's own standards."""
    width = to_centre.shape[1]
    cosines = np.empty((to_centre.size, k), dtype=np.float32)
    standing = np.empty((to_centre.size, 7), dtype=np.float32)
    for index, cells in groups.items():
        cloud = space.cloud(index)
        tightness = cloud.tightness(k)
        cosines[cells] = top = cloud.top_cosines(queries[cells // width], k)
        standing[cells, 0] = _rank(to_centre.flat[cells], tightness.to_centre)
        standing[cells, 1] = _rank(top.sum(axis=1) / k, tightness.to_neighbours)
        standing[cells, 2:] = tightness.summary
    return cosines.T.reshape(-1, *to_centre.shape), standing.T.reshape(-1, *to_centre.shape)


def _rank(values: Floats, members: Floats) -> Floats:
    """Return the share of members that each value beats, drawn toward a half where they are few."""
    beaten: Floats = sigmoid((values[:, None] - members) / _RANK_SOFTNESS).sum(axis=1)
    return (beaten + 0.5) / (len(members) + 1)


def _crowding(centres: Floats) -> Floats:
    """Return the cosine from each centre, `queries × candidates × dimension`, to the nearest other on the shortlist."""
    cosines = np.vecdot(centres[:, :, None], centres[:, None, :SHORTLIST])
    nearest: Floats = (cosines * (1 - np.eye(*cosines.shape[1:], dtype=np.float32))).max(axis=2, initial=0)
    return nearest
