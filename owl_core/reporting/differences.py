"""Testing whether a class's share differs between two sets of rows."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincc

from owl_core.reporting.matrices import Sparse
from owl_core.reporting.shares import Census, Groups, positions
from owl_core.utils.types import Flags, Floats

Mark = Literal["higher", "lower"]

_RISK = 0.05  # This is the family-wise error rate: the risk of marking anything at all where nothing differs.
# When a class grows, so do the probabilities of those that it is mistaken for, but their estimated shares don't. A
# difference in the probabilities therefore counts only if the estimated shares show at least this part of it.
_BORNE_OUT = 0.6


def differences(
    census: Census, rows: ArrayLike, others: ArrayLike | None = None, groups: Groups | None = None, comparisons: int = 1
) -> dict[str | None, Mark]:
    """Return the classes that are surely more or less common in `rows` than in `others`, by default all other rows.

    `comparisons` is how many such sets of rows the reader sees together. The risk is divided among them and among
    the classes (Bonferroni's correction).
    """
    at = positions(rows, len(census))
    both = np.arange(len(census)) if others is None else np.union1d(at, positions(others, len(census)))
    at, both = (each[census.weights[each] > 0] for each in (at, both))
    if not 0 < len(at) < len(both) or len(both) < 3:
        return {}
    own, pooled = census.shares(at, groups), census.shares(None if len(both) == len(census) else both, groups)
    weights, scores = census.weights[both], census.scores(groups)[both]
    gaps, p_values = _permutation_test(scores, weights / weights.mean(), np.isin(both, at))
    estimated = np.array([own[label].estimate - pooled[label].estimate for label in own])
    is_sure = (p_values < _RISK / (comparisons * len(own))) & (estimated * gaps >= _BORNE_OUT * gaps**2)
    return {
        label: "higher" if gap > 0 else "lower" for label, gap, sure in zip(own, gaps, is_sure, strict=True) if sure
    }


def _permutation_test(scores: Sparse, weights: Floats, is_inside: Flags) -> tuple[Floats, Floats]:
    """Return how far some rows' weighted mean scores are above all rows', and the two-sided p-values of that.

    `scores` is `rows × shares`. The classifier's errors are the same in both sets, so they cancel. Nothing is really
    shuffled, since the moments that the statistic has over all permutations are known (Pitman 1937).
    """
    inside = weights * is_inside
    contrast = inside - weights * inside.sum() / len(weights)
    excess = contrast @ scores
    variance, third_moment = _permutation_moments(scores, contrast)
    z_scores = np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(variance)  # Half a row is the continuity correction.
    tails = _skewed_tail(z_scores, skewness=np.sign(excess) * third_moment / variance**1.5)
    return excess / inside.sum(), np.where(z_scores > 0, 2 * tails, 1)


def _permutation_moments(scores: Sparse, contrast: Floats) -> tuple[Floats, Floats]:
    """Return the variance and the third moment of `contrast @ scores` over all orders of the rows. Its mean is zero."""
    count = len(contrast)
    mean, squares, cubes = (scores.power(power).mean(axis=0) for power in (1, 2, 3))
    variance = (contrast**2).sum() * (squares - mean**2) * count / (count - 1)
    third = (contrast**3).sum() * (cubes - 3 * mean * squares + 2 * mean**3) * count**2 / ((count - 1) * (count - 2))
    return np.maximum(variance, 1e-12), third


def _skewed_tail(z_scores: Floats, skewness: Floats) -> Floats:
    """Return the probability of exceeding each z-score, under a gamma distribution with that skewness.

    A rare class's sum is far from normal. Where the skewness is negative, the distribution is mirrored.
    """
    shape = 4 / np.maximum(skewness**2, 1e-4)
    long_tail = gammaincc(shape, shape + z_scores * np.sqrt(shape))
    short_tail = gammainc(shape, np.maximum(shape - z_scores * np.sqrt(shape), 0))
    return np.asarray(np.where(skewness > 0, long_tail, short_tail))
