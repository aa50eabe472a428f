"""What the context matcher reads: evidence that is relative, so that it means the same in every domain.

Arrays are `queries × candidates` unless a docstring says otherwise. A query's candidates begin with its shortlist.
Only the shortlist supplies rivals, so that scoring further classes never changes the answer.
"""

from collections.abc import Iterator

import numpy as np

from owl_core._arrays import group_positions, sigmoid, top_indices, top_values, unit
from owl_core._types import Floats, Ints
from owl_core.memory import Memory, Space

SHORTLIST = 8

# Counts are capped near the largest that meta-training meets, since a network can't be trusted beyond them.
_LARGEST_CLASS = 100
_MOST_CLASSES = 120

_RANK_SOFTNESS = 0.02  # A hard rank would jump on a rounding error.


def shortlist(memory: Memory, queries: Floats, size: int = SHORTLIST) -> Ints:
    """Return each query's likeliest classes, best first: those with near centres, and that of the nearest outpost."""
    white = memory.whitened
    nearness = queries @ memory.plain.named_centres.T + unit(white.project(queries)) @ white.named_centres.T
    if len(memory.classes) > size:
        outposts, owners = memory.outposts
        rows, owner = np.arange(len(queries)), owners[(queries @ outposts.T).argmax(axis=1)]
        last_two = top_values(nearness, size)[:, -2:]
        nearness[rows, owner] = np.maximum(nearness[rows, owner], last_two.mean(axis=1))
    return top_indices(nearness, size)


def evidence(memory: Memory, queries: Floats, candidates: Ints, k: int, background: Floats) -> Floats:
    """Return `queries × candidates × features`. `background` holds unit vectors of texts that mean nothing."""
    white = memory.whitened
    whitened = white.project(queries)
    groups = group_positions(candidates)
    features = [
        *_in_space(memory.plain, queries, candidates, groups, k),
        *_in_space(white, unit(whitened), candidates, groups, k),
        *_mahalanobis(white, whitened, candidates),
        *_setting(memory, candidates, k),
        (queries @ background.T).max(axis=1, keepdims=True),
    ]
    stacked = np.empty((len(features), *candidates.shape), dtype=np.float32)
    for layer, feature in zip(stacked, features, strict=True):
        layer[:] = feature
    return np.moveaxis(stacked, 0, -1)


def _in_space(space: Space, queries: Floats, candidates: Ints, groups: dict[int, Ints], k: int) -> Iterator[Floats]:
    to_centres = queries @ space.centres.T
    to_centre = np.take_along_axis(to_centres, candidates, axis=1)
    cosines, standing = _among_members(space, queries, to_centre, groups, k)
    yield from cosines
    yield from standing
    yield from _against_rivals(cosines[0])
    yield from _against_rivals(cosines.mean(axis=0))
    yield from _against_rivals(to_centre)
    yield from _against_rivals(np.take_along_axis(queries @ space.named_centres.T, candidates, axis=1))
    yield from _against_rivals(np.take_along_axis(queries @ space.names.T, candidates, axis=1))
    yield space.name_fits[candidates]
    yield to_centres.mean(axis=1, keepdims=True)
    yield to_centres.std(axis=1, keepdims=True)


def _among_members(
    space: Space, queries: Floats, to_centre: Floats, groups: dict[int, Ints], k: int
) -> tuple[Floats, Floats]:
    """Return the top-k cosines, `k × queries × candidates`, and in the same layout the class's own standards."""
    width = to_centre.shape[1]
    cosines = np.empty((to_centre.size, k), dtype=np.float32)
    standing = np.empty((to_centre.size, 8), dtype=np.float32)
    for index, cells in groups.items():
        cloud = space.cloud(index)
        tightness = cloud.tightness(k)
        cosines[cells] = top = cloud.top_cosines(queries[cells // width], k)
        standing[cells, 0] = _rank(to_centre.flat[cells], tightness.to_centre)
        standing[cells, 1] = _rank(top.mean(axis=1), tightness.to_neighbours)
        standing[cells, 2:] = [space.crowding(index), *tightness.summary]
    return cosines.T.reshape(-1, *to_centre.shape), standing.T.reshape(-1, *to_centre.shape)


def _rank(values: Floats, members: Floats) -> Floats:
    """Return the share of members that each value beats, drawn toward a half where they are few."""
    beaten: Floats = sigmoid((values[:, None] - members) / _RANK_SOFTNESS).sum(axis=1)
    return (beaten + 0.5) / (len(members) + 1)


def _against_rivals(scores: Floats) -> Iterator[Floats]:
    """Yield a score, and its margins over the two best other classes. A missing rival scores zero."""
    rivals = np.pad(scores[:, :SHORTLIST], [(0, 0), (0, max(0, 3 - scores.shape[1]))], constant_values=-np.inf)
    first, second, third = np.split(top_values(rivals, 3), 3, axis=1)
    listed = np.arange(scores.shape[1]) < SHORTLIST
    yield scores
    yield scores - np.nan_to_num(np.where(listed & (scores >= first), second, first), neginf=0)
    yield scores - np.nan_to_num(np.where(listed & (scores >= second), third, second), neginf=0)


def _mahalanobis(white: Space, whitened: Floats, candidates: Ints) -> Iterator[Floats]:
    squared_length = np.vecdot(whitened, whitened)[:, None]
    products = np.take_along_axis(whitened @ white.means.T, candidates, axis=1)
    squared_distance = squared_length - 2 * products + np.vecdot(white.means, white.means)[candidates]
    yield np.log(squared_length)
    yield from _against_rivals(-np.log(np.maximum(squared_distance, 0) + 0.1))


def _setting(memory: Memory, candidates: Ints, k: int) -> Iterator[Floats]:
    """Yield what the other evidence should be read against: sizes, and the means over all classes."""
    sizes = np.minimum(memory.sizes, _LARGEST_CLASS).astype(np.float32)
    classes = min(len(sizes), _MOST_CLASSES)
    plain = memory.plain
    named = np.array(plain.names.any(axis=1), dtype=np.float32)
    centres_sum = plain.centres.sum(axis=0)
    between_centres = (centres_sum @ centres_sum - len(sizes)) / max(1, len(sizes) * (len(sizes) - 1))
    yield from (np.log(sizes)[candidates], 1 / sizes[candidates], named[candidates])
    yield from np.array([np.log(sizes).mean(), np.mean(sizes == 1), np.log(classes), 1 / classes, memory.shrinkage])
    yield from np.array([between_centres, plain.name_fits.sum() / max(1, named.sum())])
    yield from memory.mean_tightness(k)
