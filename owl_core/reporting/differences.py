"""Testing whether a class's share differs between two sets of rows."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincc

from owl_core.reporting.estimator import Sparse
from owl_core.reporting.shares import Census, Groups, positions
from owl_core.utils.types import Flags, Floats

Mark = Literal["higher", "lower"]

_RISK = 0.05  # The accepted risk of marking anything at all where nothing differs.
_BORNE_OUT = 0.6  # The part of a difference in the probabilities that the estimated shares must show too.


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
    gaps, chances = _permutation_test(scores, weights / weights.mean(), np.isin(both, at))
    # When a class grows, so do the probabilities of those that it is mistaken for. Their estimated shares don't.
    estimated = np.array([own[label].estimate - pooled[label].estimate for label in own])
    is_sure = (chances < _RISK / (comparisons * len(own))) & (estimated * gaps >= _BORNE_OUT * gaps**2)
    return {
        label: "higher" if gap > 0 else "lower" for label, gap, sure in zip(own, gaps, is_sure, strict=True) if sure
    }


def _permutation_test(scores: Sparse, weights: Floats, is_inside: Flags) -> tuple[Floats, Floats]:
    """Return how far some rows' weighted means are from all rows', and how often random rows' would be as far.

    `scores` is `rows × shares`. The classifier's errors are the same in both sets, so they cancel. A rare class's sum
    is far from normal, so it is taken to have the gamma distribution with the first three moments that it has when
    the scores are shuffled (Pitman 1937).
    """
    total, inside = len(weights), weights * is_inside
    contrast = inside - weights * inside.sum() / total
    excess, (mean, squares, cubes) = contrast @ scores, (scores.power(power).mean(axis=0) for power in (1, 2, 3))
    variance = np.maximum((contrast**2).sum() * (squares - mean**2) * total / (total - 1), 1e-12)
    third = (contrast**3).sum() * (cubes - 3 * mean * squares + 2 * mean**3) * total**2 / ((total - 1) * (total - 2))
    distance = np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(variance)  # Rows are whole.
    skew = np.sign(excess) * third / variance**1.5
    shape = 4 / np.maximum(skew**2, 1e-4)
    long_side = gammaincc(shape, shape + distance * np.sqrt(shape))
    short_side = gammainc(shape, np.maximum(shape - distance * np.sqrt(shape), 0))
    return excess / inside.sum(), np.where(distance > 0, 2 * np.where(skew > 0, long_side, short_side), 1)
