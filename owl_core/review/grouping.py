"""Grouping texts by their vectors and their words, with or without being told how many groups there are.

Two texts are alike here if short random walks from them, along links between nearest neighbours, end in the same
places. That follows a group of any shape, where plain distance would cut it up. Arrays are `points × dimension`, and
`labels` gives each point's group.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from owl_core.memory import Memory
from owl_core.preparation import prepare
from owl_core.review.phrases import stems
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.types import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMALLEST = 3
_SAMPLE = 3000  # The points that the groups are found among. The rest only join one, so the cost stays linear.
_TOO_FEW_TO_DIVIDE, _TOO_MANY_FOR_ONE_GROUP = 8, 200
_ENOUGH = 2000  # The points from which on their own statistics count in full.
_AXES, _WORD_AXES, _WEIGHT_OF_WORDS = 128, 64, 0.5
_CUTS, _CLEAR = 24, 0.6
_REFINEMENTS = 5
_STRAY_FIT, _LOOSEST_FIT, _USUAL_FIT = 0.25, 0.43, 0.65  # To a group's centre: of a stray, a group's mean, a class's.
_AS_TIGHT, _ALIKE = 0.88, 0.7


def groups(memory: Memory, texts: Sequence[str], vectors: Floats, copies: Ints, count: int | None) -> list[Ints]:
    """Return each group's points, the best group first. Strays are in none. `copies` counts towards size.

    The points must be in a random order, since the first of them are the sample.
    """
    if not len(vectors):
        return []
    if count is None and len(vectors) < _TOO_FEW_TO_DIVIDE:
        count, is_asked = 1, False
    else:
        is_asked = count is not None
    labels, clarity = divided(memory, texts, vectors, count and min(count, max(1, copies.sum() // SMALLEST)))

    fit = _fit(vectors, labels)
    belongs = fit > _STRAY_FIT
    if not is_asked:
        mean_fit = np.bincount(labels, fit * belongs) / np.maximum(np.bincount(labels, belongs), 1)
        belongs &= mean_fit[labels] > _LOOSEST_FIT
    labels = np.where(belongs, labels, labels.max() + 1 + np.arange(len(labels)))  # A stray is a group of its own.
    found = [rows for rows in group_positions(labels).values() if copies[rows].sum() >= SMALLEST]

    def merit(rows: Ints) -> float:
        sampled = clarity[rows[rows < _SAMPLE]]
        return float(sampled.sum() / max(1, len(sampled)) * len(rows) / (len(rows) + 10))

    return sorted(found, key=merit, reverse=True)


def divided(memory: Memory, texts: Sequence[str], vectors: Floats, count: int | None) -> tuple[Ints, Floats]:
    """Return a label for every point, and the silhouette of each point of the sample."""
    together = np.zeros(len(vectors), dtype=np.int64), np.ones(len(vectors))
    if count == 1 or len(vectors) == 1:
        return together
    meanings = _meanings(memory, vectors)
    sample = meanings[:_SAMPLE]
    points = unit(np.hstack([sample, *_wordings(texts[:_SAMPLE], vectors[:_SAMPLE])]))
    steps = _steps(points)
    labels, clarity = _cut(steps, points, count)
    if count is None and _is_one_subject(memory, vectors, labels):
        return together
    smoothed = unit(steps @ (steps @ points)) if len(points) > _TOO_MANY_FOR_ONE_GROUP else points
    for _ in range(_REFINEMENTS):  # As in k-means.
        labels = _renumbered(_nearest(smoothed, smoothed, labels))
    return np.append(labels, _nearest(meanings[_SAMPLE:], sample, labels)), clarity


def _meanings(memory: Memory, vectors: Floats) -> Floats:
    """Damp the directions that would drown the subjects."""
    if memory.classes:  # What varies within the seen classes, such as phrasing, probably does in the new ones too.
        whitened = unit(memory.whitened.project(vectors))
        return unit(whitened - whitened.mean(axis=0))
    return _principal(vectors, _AXES)


def _principal(points: Floats, most: int) -> Floats:
    """Project on the sample's principal axes, and whiten half-way, or less where there are few points."""
    sample = points[:_SAMPLE]
    mean = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean))
    scales = np.maximum(variances[-most:], 1e-3) ** (-0.25 * min(1, len(sample) / _ENOUGH))
    return unit((points - mean) @ (axes[:, -most:] * scales))


def _wordings(texts: Sequence[str], vectors: Floats) -> list[Floats]:
    """Describe each text by its words twice: by latent semantic analysis, and by the texts that share them."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    words = [set(stems(prepare(text))) for text in texts]
    uses = Counter(word for each in words for word in each)
    telling = sorted(word for word, number in uses.items() if SMALLEST <= number <= 0.3 * len(texts))
    if len(telling) < _WORD_AXES:
        return []
    table = TfidfVectorizer(analyzer=sorted, vocabulary=telling, dtype=np.float32).fit_transform(words)
    left, strengths, _ = randomized_svd(table, _WORD_AXES, n_iter=3, random_state=0)
    latent, shared = unit(left * strengths), unit(table @ (table.T @ (vectors - vectors.mean(axis=0))))
    # Texts with no telling word aren't alike for that.
    weights = (_WEIGHT_OF_WORDS * min(1, len(texts) / _ENOUGH) ** 0.5 * (table.getnnz(axis=1) > 0)).astype(np.float32)
    return [weights[:, None] * each for each in (unit(latent - latent.mean(axis=0)), _principal(shared, _WORD_AXES))]


def _steps(points: Floats) -> "csr_array":
    """Return the chances of a step from each point to each other, `points × points`."""
    from scipy.sparse import csr_array

    size = len(points)
    neighbours = int(np.clip(np.sqrt(size), min(3, size // 2), 10 + size / 500))
    ends = np.repeat(np.arange(size), neighbours), top_indices(points @ points.T, neighbours).ravel()
    links = csr_array((np.ones(size * neighbours, dtype=np.float32), ends), shape=(size, size))
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])


def _cut(steps: "csr_array", points: Floats, count: int | None) -> tuple[Ints, Floats]:
    """Cut Ward's tree of the walks. Return the labels, and each point's silhouette."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    walks = unit(np.sqrt(steps @ (steps @ (steps @ steps).toarray())))
    cosines = walks @ walks.T
    tree = linkage(np.sqrt(np.maximum(2 - 2 * squareform(cosines, checks=False), 0)), "ward")

    def into(number: int) -> tuple[Ints, Floats]:
        labels = _renumbered(fcluster(tree, number, "maxclust"))
        return labels, _silhouettes(cosines, labels)

    if count:
        return into(count)
    counts = np.unique(np.geomspace(2, len(points) / 4, _CUTS).astype(int))
    labels, clarity = max(map(into, counts), key=lambda cut: cut[1].mean())
    # Where subjects shade into each other, the best cut is by chance one blob or a hundred crumbs. So it is where a
    # few texts lie far from all the others. The number of groups then follows from the number of texts.
    is_blob = len(points) > _TOO_MANY_FOR_ONE_GROUP and np.bincount(labels).max() > 0.6 * len(points)
    if is_blob or clarity.mean() < _CLEAR:
        return into(max(2, round(0.55 * min(len(points), _ENOUGH) ** 0.5)))
    return labels, clarity


def _is_one_subject(memory: Memory, vectors: Floats, labels: Ints) -> bool:
    """Tell whether the texts are about as tight as a seen class, and hardly less so than their groups."""
    if len(vectors) > _TOO_MANY_FOR_ONE_GROUP:
        return False
    usual = float(memory.mean_tightness[0]) if memory.classes else 0
    whole, apart = np.median(_fit(vectors, np.zeros_like(labels))), np.median(_fit(vectors, labels))
    return bool(whole > _AS_TIGHT * (usual or _USUAL_FIT) and whole > _ALIKE * apart)


def _fit(vectors: Floats, labels: Ints) -> Floats:
    """Return each point's cosine to the centre of the rest of its group."""
    fit: Floats = np.vecdot(vectors, unit(_sums(vectors, labels)[labels] - vectors))
    return fit


def _silhouettes(cosines: Floats, labels: Ints) -> Floats:
    """Return how much nearer each point is to its own group than to the next, from −1 to 1. A lone point has zero."""
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    totals = _sums(cosines, labels).T
    own = (totals[rows, labels] - 1) / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = -sizes[labels]
    other = (totals / sizes).max(axis=1)
    return np.where(sizes[labels] > 1, (own - other) / np.maximum(1 - np.minimum(own, other), 1e-6), 0)


def _nearest(points: Floats, members: Floats, labels: Ints) -> Ints:
    """Return the group, among those of `members`, whose centre is nearest to each point."""
    nearest: Ints = (points @ unit(_sums(members, labels)).T).argmax(axis=1)
    return nearest


def _sums(points: Floats, labels: Ints) -> Floats:
    return np.stack([points[rows].sum(axis=0) for rows in group_positions(labels).values()])


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
