"""Grouping texts by their vectors and their words, with or without being told how many groups there are.

Two texts are alike here if short random walks from them, along links between nearest neighbours, end in the same
places. That follows a group of any shape, where plain distance would cut it up. Arrays are `points × dimension`, and
`labels` gives each point's group. A *stray* is a point that is left in no group.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from owl_core.discovery.phrases import stems
from owl_core.memory import Memory
from owl_core.preparation import prepare
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.types import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMALLEST = 3
_SAMPLE = 3000  # The points that the groups are found among. The rest only join one, so the cost stays linear.
_TOO_FEW_TO_DIVIDE, _MANY = 8, 200
_ENOUGH = 1000  # With fewer points than this, their variances and word counts are noisy, and get less weight.
_AXES, _WORD_AXES, _WEIGHT_OF_WORDS = 128, 64, 0.5
_COMMON = 0.3  # A word that more than this share of the texts have doesn't tell them apart.
_CUTS, _CLEAR, _BLOB = 24, 0.6, 0.6  # A clear cut has this silhouette, and no group with over this share of the points.
_CLEAR_LEAD = 0.15  # The best cut of a messy export leads the usual one by less than 0.1.
_CLARITY_OF_NOISE = 0.3  # Random vectors have a large lead too, but their silhouette stays below this.
_GROUPS_PER_ROOT, _MOST_UNCLEAR_GROUPS = 0.55, 25
_REFINEMENTS = 3
# Cosines to a group's centre: a stray's highest, the lowest mean of a group that is kept, and a usual class's mean.
_STRAY_FIT, _LOOSEST_FIT, _USUAL_FIT = 0.25, 0.43, 0.65
_STRAY_FIT_IF_BLURRED = 0.15
_AS_TIGHT, _ALIKE = 0.88, 0.7


class Division(NamedTuple):
    labels: Ints
    silhouettes: Floats
    is_blurred: bool = False
    """Whether the groups overlap. A text between two of them then stays in one, and doesn't become a stray."""


def groups(memory: Memory, texts: Sequence[str], vectors: Floats, copies: Ints, count: int | None) -> list[Ints]:
    """Return each group's points, the best group first. Strays are in none.

    `copies` is how often each text occurs, which counts towards a group's size. The points must be in a random order,
    since the groups are found among the first `_SAMPLE` of them.
    """
    if not len(vectors):
        return []
    labels, silhouettes, is_blurred = divided(memory, texts, vectors, count and min(count, copies.sum() // SMALLEST))
    fit = _fit(vectors, labels)
    belongs = fit > _STRAY_FIT_IF_BLURRED if is_blurred else (fit > _STRAY_FIT) & (silhouettes >= 0)
    if not count:
        mean_fit = np.bincount(labels, fit * belongs) / np.maximum(np.bincount(labels, belongs), 1)
        # Among rejected texts, a loose group is odds and ends. In a whole file, it is usually a broad subject.
        belongs &= mean_fit[labels] > (_STRAY_FIT if is_blurred and not memory.classes else _LOOSEST_FIT)
    labels = np.where(belongs, labels, labels.max() + 1 + np.arange(len(labels)))  # A stray is a group of its own.
    found = [rows for rows in group_positions(labels).values() if copies[rows].sum() >= SMALLEST]
    return sorted(found, key=lambda rows: silhouettes[rows].sum() / (len(rows) + 10), reverse=True)


def divided(memory: Memory, texts: Sequence[str], vectors: Floats, count: int | None) -> Division:
    """Put every point in one of about `count` groups."""
    together = Division(np.zeros(len(vectors), dtype=np.int64), np.ones(len(vectors)))
    if len(vectors) < (_TOO_FEW_TO_DIVIDE if count is None else 2) or count in {0, 1}:
        return together
    meanings = _meanings(memory, vectors)
    sample = meanings[:_SAMPLE]
    weight = _WEIGHT_OF_WORDS / (2 if memory.classes else 1)  # Words would undo the whitening of phrasing.
    points = unit(np.hstack([sample, *(weight * each for each in _wordings(texts[:_SAMPLE], vectors[:_SAMPLE]))]))
    labels, is_blurred = _labels(points, vectors[:_SAMPLE], count)
    if not labels.any() or (count is None and _is_one_subject(memory, vectors, labels)):
        return together
    labels = np.append(labels, _nearest(meanings[_SAMPLE:], sample, labels))
    return Division(labels, _silhouettes(meanings @ _sums(meanings, labels).T, labels), is_blurred)


def _labels(points: Floats, vectors: Floats, count: int | None) -> tuple[Ints, bool]:
    """Cluster by Ward's method, or by k-means if many points have no clear cut. Also return whether groups overlap."""
    steps, are_many = _steps(points), len(points) > _MANY
    # Without a clear cut, the best silhouette picks one huge group or many tiny ones, so go by the number of texts.
    usual = int(np.clip(round(_GROUPS_PER_ROOT * len(points) ** 0.5), 2, _MOST_UNCLEAR_GROUPS))
    if count and are_many:
        return _k_means(steps, points, count), True
    cut = _cutter(steps)
    counts = [count] if count else np.unique(np.geomspace(2, len(points) / 4, _CUTS).astype(int)).tolist()
    cuts = [cut(each) for each in counts]
    cuts = [each for each in cuts if not _has_loose_blob(vectors, each[0])] or cuts
    labels, clarity = max(cuts, key=lambda scored: scored[1])
    # Many small subjects, such as kinds of product, have low silhouettes too. But the usual number of groups fits them
    # far worse than the best number does, whereas texts that shade into each other fit every number about equally.
    lead = max(0, clarity - cut(usual)[1])
    is_clear = clarity + lead >= _CLEAR or (lead >= _CLEAR_LEAD and clarity > _CLARITY_OF_NOISE)
    if are_many and (not is_clear or np.bincount(labels).max() > _BLOB * len(points)):
        return _k_means(steps, points, usual), True
    if not count and not is_clear:
        labels, _ = cut(max(usual, min(labels.max() + 1, 2 * usual)))
    for _ in range(_REFINEMENTS):  # As in k-means.
        labels = _renumbered(_nearest(points, points, labels))
    return labels, False


def _has_loose_blob(vectors: Floats, labels: Ints) -> bool:
    """Tell whether most points share a group that has no subject. Setting a few apart from the rest scores well."""
    largest = vectors[labels == np.bincount(labels).argmax()]
    return bool(len(largest) > _BLOB * len(vectors) and np.linalg.norm(largest.mean(axis=0)) < _LOOSEST_FIT)


def _meanings(memory: Memory, vectors: Floats) -> Floats:
    """Whiten the vectors, so that directions of high variance, such as phrasing, don't hide the subjects."""
    if memory.classes:  # What varies within the existing classes, such as phrasing, probably does in the new ones too.
        whitened = unit(memory.whitened.project(vectors))
        return unit(whitened - whitened.mean(axis=0))
    return principal(vectors, _AXES)


def principal(points: Floats, most: int) -> Floats:
    """Project on the sample's principal axes, and whiten them half-way, or less if there are few points."""
    sample = points[:_SAMPLE]
    mean = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean))
    scales = np.maximum(variances[-most:], 1e-3) ** (-0.25 * min(1, len(sample) / _ENOUGH))
    return unit((points - mean) @ (axes[:, -most:] * scales))


def tf_idf(texts: Sequence[str], **options: bool) -> "csr_array":
    """Return `texts × stems` for the stems that are neither rare nor common. `options` are `TfidfVectorizer`'s."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfVectorizer

    weighing = TfidfVectorizer(analyzer=stems, min_df=SMALLEST, max_df=_COMMON, dtype=np.float32, **options)
    try:
        return csr_array(weighing.fit_transform(map(prepare, texts)))
    except ValueError:  # There is no such stem.
        return csr_array((len(texts), 0), dtype=np.float32)


def _wordings(texts: Sequence[str], vectors: Floats) -> list[Floats]:
    """Return two sets of word features: latent semantic analysis, and the mean vector of texts that share words."""
    from sklearn.utils.extmath import randomized_svd

    table = tf_idf(texts, binary=True)
    if table.shape[1] < _WORD_AXES:
        return []
    left, strengths, _ = randomized_svd(table, _WORD_AXES, n_iter=3, random_state=0)
    latent, shared = unit(left * strengths), unit(table @ (table.T @ (vectors - vectors.mean(axis=0))))
    # Texts that have none of the words get zeros, so that this doesn't make them alike.
    weights = (min(1, len(texts) / _ENOUGH) ** 0.5 * (table.sum(axis=1) > 0)).astype(np.float32)
    return [weights[:, None] * each for each in (unit(latent - latent.mean(axis=0)), principal(shared, _WORD_AXES))]


def _steps(points: Floats) -> "csr_array":
    """Return the transition matrix of a random walk on the nearest-neighbour graph, `points × points`."""
    from scipy.sparse import csr_array

    size = len(points)
    neighbours = int(np.clip(np.sqrt(size), min(3, size // 2), 10 + size / 500))
    ends = np.repeat(np.arange(size), neighbours), top_indices(points @ points.T, neighbours).ravel()
    links = csr_array((np.ones(size * neighbours, dtype=np.float32), ends), shape=(size, size))
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])


def _k_means(steps: "csr_array", points: Floats, count: int) -> Ints:
    """Group the points after moving each, four times, to the mean of its neighbours."""
    from sklearn.cluster import KMeans

    for _ in range(4):
        points = unit(steps @ points)
    count = min(count, len(np.unique(points.round(3), axis=0)))
    return _renumbered(KMeans(count, n_init=4, max_iter=30, random_state=0).fit_predict(points))


def _cutter(steps: "csr_array") -> Callable[[int], tuple[Ints, float]]:
    """Build Ward's tree, and return a function that cuts it into `count` groups, giving labels and mean silhouette."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    walks = unit(np.sqrt(steps @ (steps @ (steps @ steps).toarray())))
    cosines = walks @ walks.T
    tree = linkage(np.sqrt(np.maximum(2 - 2 * squareform(cosines, checks=False), 0)), "ward")

    def cut(count: int) -> tuple[Ints, float]:
        labels = _renumbered(fcluster(tree, count, "maxclust"))
        return labels, float(_silhouettes(_sums(cosines, labels).T, labels).mean())

    return cut


def _is_one_subject(memory: Memory, vectors: Floats, labels: Ints) -> bool:
    """Tell whether the texts should stay one group: they are as similar as a class's, and dividing gains little."""
    if len(vectors) > _MANY:
        return False
    usual = float(memory.mean_tightness[0]) if memory.classes else 0
    to_all, to_own = _fit(vectors, np.zeros_like(labels)), _fit(vectors, labels)
    for rows in group_positions(labels).values():  # The medians of all the texts would hide a small subject.
        if len(rows) >= SMALLEST and np.median(to_all[rows]) < _LOOSEST_FIT and np.median(to_own[rows]) > _USUAL_FIT:
            return False
    whole, apart = np.median(to_all), np.median(to_own)
    return bool(whole > _AS_TIGHT * (usual or _USUAL_FIT) and 1 - apart >= _ALIKE * (1 - whole))


def _fit(vectors: Floats, labels: Ints) -> Floats:
    """Return each point's cosine to the centre of the rest of its group."""
    fit: Floats = np.vecdot(vectors, unit(_sums(vectors, labels)[labels] - vectors))
    return fit


def _silhouettes(totals: Floats, labels: Ints) -> Floats:
    """Return how much nearer each point is to its own group than to the next, from −1 to 1. A lone point has zero.

    `totals` is `points × groups`, the sum of the cosines to the members, and is overwritten.
    """
    sizes, rows = np.bincount(labels), np.arange(len(labels))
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
