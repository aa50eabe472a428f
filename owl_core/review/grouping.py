"""Grouping vectors without being told how many groups there are.

Two texts are alike here if short random walks from them, along links between nearest neighbours, end in the same
places. That follows a group of any shape, where plain distance would cut it up. Arrays are `points × dimension`, and
`labels` gives each point's group.
"""

import numpy as np

from owl_core.memory import Memory
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.types import Floats, Ints

SMALLEST = 3
_SAMPLE = 3000  # The points that the groups are found among. The rest only join one, so the cost stays linear.
_TOO_FEW_TO_DIVIDE = 8
_CUTS = 24
_REFINEMENTS = 3
_STRAY_FIT, _LOOSEST_FIT, _USUAL_FIT = 0.25, 0.43, 0.65  # To a group's centre: of a stray, a group's mean, a class's.
_AS_TIGHT = 0.88


def groups(memory: Memory, vectors: Floats, copies: Ints, count: int | None = None) -> list[Ints]:
    """Return each group's points, the most typical first, and the best group first. `copies` counts towards size.

    The points must be in a random order, since the first of them are the sample.
    """
    if not len(vectors):
        return []
    # What varies within the seen classes, such as phrasing, probably varies within the new ones too.
    whitened = unit(memory.whitened.project(vectors)) if memory.classes else vectors
    points = unit(whitened - whitened.mean(axis=0))
    if len(points) < 4 or (not count and (len(points) < _TOO_FEW_TO_DIVIDE or _is_one_subject(memory, vectors))):
        labels: Ints = np.zeros(len(points), dtype=np.int64)
        clarity: Floats = np.ones(len(points))
    else:
        labels, clarity = _divide(points[:_SAMPLE], count)
    for _ in range(_REFINEMENTS):  # As in k-means. The first pass also places the points beyond the sample.
        labels = _renumbered((points @ unit(_sums(points[: len(labels)], labels)).T).argmax(axis=1))

    fit = _fit(vectors, labels)
    belongs = (fit > _STRAY_FIT) & (_silhouettes(points, labels) >= 0)
    mean_fit = np.bincount(labels, fit * belongs) / np.maximum(np.bincount(labels, belongs), 1)
    belongs &= mean_fit[labels] > _LOOSEST_FIT
    labels = np.where(belongs, labels, labels.max() + 1 + np.arange(len(labels)))  # A stray is a group of its own.
    found = [
        rows[np.argsort(-fit[rows])] for rows in group_positions(labels).values() if copies[rows].sum() >= SMALLEST
    ]

    def merit(rows: Ints) -> float:
        sampled = clarity[rows[rows < _SAMPLE]]
        return float(sampled.sum() / max(1, len(sampled)) * len(rows) / (len(rows) + 10))

    return sorted(found, key=merit, reverse=True)


def _divide(points: Floats, count: int | None) -> tuple[Ints, Floats]:
    """Cut Ward's tree of the walks where the groups are clearest. Return the labels, and each point's silhouette."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    walks = _walks(points)
    tree = linkage(squareform(np.sqrt(np.maximum(2 - 2 * walks @ walks.T, 0)), checks=False), "ward")
    counts = [count] if count else np.unique(np.geomspace(2, len(points) / 4, _CUTS).astype(int))
    cuts = [_renumbered(fcluster(tree, count, "maxclust")) for count in counts]
    return max(((cut, _silhouettes(walks, cut)) for cut in cuts), key=lambda scored: scored[1].mean())


def _walks(points: Floats) -> Floats:
    """Return where four steps from each point end, as unit vectors: the square roots of the probabilities."""
    neighbours = int(np.clip(np.sqrt(len(points)), 3, 10 + len(points) / 500))
    links = np.zeros((len(points), len(points)), dtype=np.float32)
    np.put_along_axis(links, top_indices(points @ points.T, neighbours), 1, axis=1)
    links += links.T
    return unit(np.sqrt(np.linalg.matrix_power(links / links.sum(axis=1, keepdims=True), 4)))


def _is_one_subject(memory: Memory, vectors: Floats) -> bool:
    """Tell whether the texts are about as tight as a seen class. The clearest cut would divide them all the same."""
    usual = float(memory.mean_tightness[0]) if memory.classes else 0
    return bool(np.median(_fit(vectors, np.zeros(len(vectors), np.int64))) > _AS_TIGHT * (usual or _USUAL_FIT))


def _fit(vectors: Floats, labels: Ints) -> Floats:
    """Return each point's cosine to the centre of the rest of its group."""
    fit: Floats = np.vecdot(vectors, unit(_sums(vectors, labels)[labels] - vectors))
    return fit


def _silhouettes(points: Floats, labels: Ints) -> Floats:
    """Return how much nearer each point is to its own group than to the next, from −1 to 1. A lone point has zero."""
    sizes, rows = np.bincount(labels), np.arange(len(points))
    totals = points @ _sums(points, labels).T
    own = (totals[rows, labels] - 1) / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = -sizes[labels]
    other = (totals / sizes).max(axis=1)
    return np.where(sizes[labels] > 1, (own - other) / np.maximum(1 - np.minimum(own, other), 1e-6), 0)


def _sums(points: Floats, labels: Ints) -> Floats:
    return np.stack([points[rows].sum(axis=0) for rows in group_positions(labels).values()])


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
