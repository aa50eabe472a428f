"""Finding the subjects in a period's texts that earlier texts lack.

Samples of the new and the earlier texts are pooled as *points*. As in a scan statistic (Kulldorff, 1997), each
neighbourhood of points gets a likelihood ratio for holding more new points than chance would give it. The test
statistic is the sum of these ratios, which finds a diffuse subject sooner than their maximum does (Chan, 2009). It is
judged by a permutation test, which is exact because the neighbourhoods are drawn without knowing which points are new.

Throughout, `order` is `neighbourhoods × points`, and lists each neighbourhood's points from the nearest outwards.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from owl_core.decision.judge import Judge
from owl_core.decision.near_copies import NEAR_COPY
from owl_core.discovery.clustering import principal, tf_idf
from owl_core.discovery.proposals import Proposal, proposals_for
from owl_core.discovery.stock_answers import is_non_answer
from owl_core.memory import SeenClass
from owl_core.utils.arrays import even_pieces, group_positions, log_sum_exp, top_indices
from owl_core.utils.text import digests
from owl_core.utils.types import Flags, Floats, Ints

_MOST_NEW, _MOST_EARLIER = 1500, 2500  # rows in the sample
_COPIES_AS_ONE = 5
_AXES, _WEIGHT_OF_WORDS, _SMOOTHING = 128, 1.5, 15
_SIZES = (5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
_SHUFFLES, _FALSE_ALARMS = 299, 0.05
_EXCESSES = {3: 0.9, 30: 0.1}  # The prior: a subject is 3 or 30 times as frequent as before, with these probabilities.
_ATTEMPTS = 12
_RIVALS, _OVERLAP, _MEMBER = 8, 0.2, 0.2  # See `_region`.
_APART = 0.8  # A region is well separated if this share of its points' nearest neighbours lies inside it.
_TIMES_IF_ABSENT, _TIMES_IF_BLURRED = 10, 2.5
_SAME_CENTRE, _NEAR_CENTRE = 0.87, 0.75  # Cosines between a region and a class. See `_has_only_grown`.
_FEWEST_OLDER, _LEAST_OLDER_SHARE = 10, 0.15  # A class existed before if so many of its examples did, or this share.
_SURE = 0.5  # A class claims a text above this probability, whatever the workspace's threshold is.
_CORE = 0.5  # This share of a region, surest first, is its core. The rest is mixed with the subjects around it.
_INSIDE = 0.6  # A class with few examples lies in a region that has more than this share of their nearest points.
_FEWEST_EARLIER = 2  # So many earlier texts of a class show that its subject was not absent.
# A class is placed among the points by at least and at most so many examples, each by so many of its nearest points.
_FEWEST_TO_PLACE, _ENOUGH_TO_PLACE, _PLACING_POINTS = 2, 100, 6
_ROWS_AT_ONCE = 2000


class _Pool(NamedTuple):
    texts: list[str]
    vectors: Floats
    is_new: Flags


def emerging(
    judge: Judge, texts: Sequence[str], vectors: Floats, earlier: Sequence[str], earlier_vectors: Floats
) -> list[Proposal]:
    """Propose the subjects among `texts` that `earlier` lacks, surest first."""
    new, old = _sample(texts, vectors, _MOST_NEW), _sample(earlier, earlier_vectors, _MOST_EARLIER)
    if min(len(new), len(old)) < _SIZES[0]:
        return []
    mixed = np.random.default_rng(0).permutation(len(new) + len(old))  # So that ties favour neither period.
    pooled = [*(texts[row] for row in new), *(earlier[row] for row in old)]
    pool = _Pool([pooled[at] for at in mixed], np.vstack([vectors[new], earlier_vectors[old]])[mixed], mixed < len(new))
    only_new = np.setdiff1d(digests(texts), digests(earlier))
    subjects = [
        mixed[region[pool.is_new[region]]]
        for region, seems_absent in _regions(_likeness(pool.texts, pool.vectors), pool.is_new)
        if not _has_only_grown(pool, region, seems_absent, judge, only_new)
    ]
    if not subjects:
        return []
    # Each distinct text is looked up once, since rounding could otherwise send its copies to different points.
    _, first, copy_of = np.unique(digests(texts), return_index=True, return_inverse=True)
    pieces, sampled = even_pieces(len(first), _ROWS_AT_ONCE), vectors[new]
    nearest = np.concatenate([(vectors[first[piece]] @ sampled.T).argmax(axis=1) for piece in pieces])[copy_of]
    groups = (np.flatnonzero(np.isin(nearest, subject)).tolist() for subject in subjects)
    answers = ([row for row in group if not is_non_answer(texts[row])] for group in groups)
    return proposals_for(judge, texts, vectors, list(filter(None, answers)))


def _sample(texts: Sequence[str], vectors: Floats, most: int) -> Ints:
    """Sample rows in a way that doesn't depend on their order. Up to five near copies of a text count as one."""
    drawn = np.random.default_rng(0).permutation(np.argsort(digests(texts), kind="stable"))[:most]
    rows = np.array([row for row in drawn if not is_non_answer(texts[row])], dtype=np.int64)
    if not len(rows):
        return rows
    originals = (vectors[rows] @ vectors[rows].T > NEAR_COPY).argmax(axis=1)
    kept = [at for copies in group_positions(originals).values() for at in (copies[0], *copies[_COPIES_AS_ONE:])]
    return rows[kept]


def _likeness(texts: Sequence[str], vectors: Floats) -> Floats:
    """Return how alike the points are in meaning and in words, `points × points`."""
    meanings, words = principal(vectors, _AXES).astype(np.float32), tf_idf(texts, sublinear_tf=True)
    likeness: Floats = meanings @ meanings.T + (_WEIGHT_OF_WORDS * words @ words.T).toarray()
    return likeness


def _regions(likeness: Floats, is_new: Flags) -> Iterator[tuple[Ints, bool]]:
    """Yield the points of each subject, the most surprising first, and whether it seems absent before.

    If a region is well separated, earlier texts in it show that its subject isn't new. Where subjects overlap, even a
    new subject's region holds some earlier texts, so a smaller growth is enough there.
    """
    order, share = _neighbourhoods(likeness), float(is_new.mean())
    sizes = np.array([size for size in _SIZES if size <= order.shape[1]])
    ratios, columns = _log_ratios(sizes, share), np.arange(len(sizes))
    by_chance, free = _evidence_by_chance(order, sizes, is_new, ratios), np.ones_like(is_new)
    for _ in range(_ATTEMPTS):
        new, total = (each[order].cumsum(axis=1, dtype=np.int16)[:, sizes - 1] for each in (is_new & free, free))
        # What is left of a neighbourhood that was mostly taken is the edge of that subject, not another.
        surprise = np.where(total > 0.75 * sizes, ratios[columns, new], -np.inf)
        if np.exp(surprise).sum() <= by_chance:
            return
        region = _region(order, sizes, surprise)
        region = region[free[region]]
        free[region] = False
        stands_apart = np.isin(order[region, 1 : _SIZES[0] + 1], region).mean() >= _APART
        core, most, whole = (_growth(is_new[region[: int(len(region) * part)]], share) for part in (1 / 3, 3 / 4, 1))
        if most >= _TIMES_IF_ABSENT or (not stands_apart and max(core, whole) >= _TIMES_IF_BLURRED):
            yield region, most >= _TIMES_IF_ABSENT


def _neighbourhoods(likeness: Floats) -> Ints:
    """Order the points around each point, and around the mean of its nearest, which suits a diffuse subject."""
    near = top_indices(likeness, _SIZES[-1])
    return np.vstack([near, top_indices(_membership(near[:, :_SMOOTHING], len(likeness)) @ likeness, _SIZES[-1])])


def _membership(order: Ints, points: int) -> csr_array:
    starts = np.arange(len(order) + 1) * order.shape[1]
    return csr_array((np.ones(order.size, dtype=np.float32), order.ravel(), starts), shape=(len(order), points))


def _log_ratios(sizes: Ints, share: float) -> Floats:
    """Return the log likelihood ratio, subject against chance, for each count of new points: `sizes × counts`."""
    new, excess = np.arange(sizes[-1] + 1), np.array(list(_EXCESSES))
    each = np.minimum(new, sizes[:, None])[..., None] * np.log(excess)
    each -= sizes[:, None, None] * np.log(1 + share * (excess - 1))
    return log_sum_exp(each + np.log(list(_EXCESSES.values())))


def _evidence_by_chance(order: Ints, sizes: Ints, is_new: Flags, log_ratios: Floats) -> float:
    """Return the permutation test's critical value: the sum of ratios that is rarely exceeded if nothing is new."""
    shuffled = np.random.default_rng(0).permuted(np.tile(is_new[:, None], _SHUFFLES), axis=0).astype(np.float32)
    counts, evidence = np.zeros((len(order), _SHUFFLES), dtype=np.float32), np.zeros(_SHUFFLES)
    for (start, end), ratios in zip(pairwise([0, *sizes]), np.exp(log_ratios), strict=True):
        counts += _membership(order[:, start:end], len(is_new)) @ shuffled
        evidence += ratios[counts.astype(np.int32)].sum(axis=0)
    return float(np.quantile(evidence, 1 - _FALSE_ALARMS, method="higher"))


def _region(order: Ints, sizes: Ints, surprise: Floats) -> Ints:
    """Return a subject's points, surest first, by a vote of the best neighbourhood and those that overlap it."""
    centre, size = np.unravel_index(surprise.argmax(), surprise.shape)
    best, votes = order[centre, : sizes[size]], np.zeros(order.max() + 1)
    for size, behind in zip(sizes, surprise.max() - surprise.T, strict=True):
        rivals = np.flatnonzero(behind < _RIVALS)
        rivals = rivals[np.isin(order[rivals, :size], best).mean(axis=1) > _OVERLAP]
        np.add.at(votes, order[rivals, :size], np.exp(-behind[rivals, None] / 2))
    return np.argsort(-votes, kind="stable")[: np.count_nonzero(votes > _MEMBER * votes.max())]


def _growth(is_new: Flags, share: float) -> float:
    """Return how many times as frequent some points are among the new texts as among the earlier ones."""
    return float(is_new.sum() / share / max((~is_new).sum() / (1 - share), 1e-6))


def _has_only_grown(pool: _Pool, region: Ints, seems_absent: bool, judge: Judge, only_new: Ints) -> bool:
    """Tell whether a region is only an existing class, or a part of one, that has become more frequent.

    A class also takes new subjects wrongly, but those lie off its centre. Where most of the region's earlier points are
    of the class too, less evidence is enough. `only_new` has the digests of the texts that only the new period
    has. Such examples don't show that a class existed, so a subject is still new once it has been made a class.

    A subject that was rare `seems_absent` too. It is then new unless some earlier texts in the region are of its class.
    """
    if not judge.memory.classes:
        return False
    is_new, answers = pool.is_new[region], judge.predict([pool.texts[at] for at in region], pool.vectors[region])
    likeliest, origin = np.array([each.best_label for each in answers], object), pool.vectors.mean(axis=0)
    older = {label: _older_vectors(judge.memory[label], only_new) - origin for label in set(likeliest) - {None}}
    labels = np.array([None if each.outcome == "unknown" else each.best_label for each in answers], object)
    points = pool.vectors - origin
    inside = [label for label, examples in older.items() if _lies_in(examples, points, region)]
    if seems_absent:
        return any(np.count_nonzero(labels[~is_new] == label) >= _FEWEST_EARLIER for label in inside)
    if inside:
        return True

    [(label, _)] = Counter(filter(None, labels[is_new])).most_common(1) or [(None, 0)]
    if label is None or not len(older[label]):
        return False
    is_of_it, cosine = labels == label, _direction(older[label]) @ _direction(points[region[is_new]])
    # A class with few examples leaves many of its own texts unknown, but it is still their likeliest class.
    if cosine > _SAME_CENTRE and _are_most(likeliest[~is_new] == label):
        return True
    if _are_most(is_of_it[~is_new]):
        is_accepted = is_of_it & np.array([each.probability > _SURE for each in answers])
        return bool(cosine > _NEAR_CENTRE) or _are_most(is_accepted[is_new])
    has_its_centre = len(older[label]) >= _FEWEST_OLDER and cosine > _SAME_CENTRE
    return bool(has_its_centre and _growth(is_new[is_of_it], float(pool.is_new.mean())) < _TIMES_IF_ABSENT)


def _older_vectors(seen: SeenClass, only_new: Ints) -> Floats:
    """Return a class's examples from before the new period, or none if they are too few to show that it existed."""
    older = seen.vectors[~np.isin(seen.digests, only_new)]
    return older if len(older) >= min(_FEWEST_OLDER, _LEAST_OLDER_SHARE * len(seen)) else older[:0]


def _lies_in(examples: Floats, points: Floats, region: Ints) -> bool:
    """Tell whether most of the points nearest to a class's examples are in a region's core.

    This needs no answers, so it holds for a class whose few examples lose most of its texts to larger classes. A class
    that merely lies beside a new subject has its examples at the region's edge. But a few examples may all miss the
    core by chance, so for them the whole region counts too.
    """
    if len(examples) < _FEWEST_TO_PLACE:
        return False
    nearest = top_indices(examples[:_ENOUGH_TO_PLACE] @ points.T, _PLACING_POINTS)
    if len(examples) < _FEWEST_OLDER and np.isin(nearest, region).mean() > _INSIDE:
        return True
    return _are_most(np.isin(nearest, region[: int(_CORE * len(region))]))


def _are_most(flags: Flags) -> bool:
    return bool(2 * flags.sum() > flags.size)


def _direction(vectors: Floats) -> Floats:
    """Return the mean of some vectors, divided by an estimate of its length without sampling noise.

    The noise is taken to be at most half of the squared length, so that a small sample can't inflate the result.
    """
    mean = vectors.mean(axis=0)
    noise = vectors.var(axis=0).sum() / max(len(vectors) - 1, 1)
    return np.asarray(mean / np.sqrt(max(mean @ mean - noise, mean @ mean / 2, 1e-12)))
