"""Measuring how a classifier's mean probability for a class depends on the class's true share.

The mean is `FPR + (TPR - FPR) × share`, where the true and false positive rates are the mean probabilities of the
texts with and without the class (Bella et al. 2010). The estimator reads this line backwards.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owl_core.reporting.matrices import Sparse, column_sums, one_if_zero
from owl_core.utils.types import Floats

TINY = 1e-9
"""This keeps divisors and densities above zero."""

# Held-out answers come from other fits than the rows' answers, so their mean probability is a little different. Two
# standard deviations describe that, each divided by the root of the number of checked texts: one is a multiple of the
# classifier's bias, and the other is a shift of its log-odds.
_REFIT_BIAS, _REFIT_LOG_ODDS = 4, 2
# Each variance includes one more text with this squared error, since a few checked texts may all be right by luck.
_PRIOR_SQUARED_ERROR = 0.25
_LEAST_RATE = 0.01  # A measured rate is kept this far from 0 and 1 where it divides.


@dataclass(frozen=True, eq=False)
class Checked:
    """Texts whose probabilities are known beside the truth. The matrices are `texts × shares`."""

    chances: Sparse
    truths: Sparse
    weights: Floats
    """How much each cell counts. A single column stands for all."""


@dataclass(frozen=True, eq=False)
class Rates:
    """Each share's line, and how well it is known. Arrays of `2 × shares` are for texts without and with the class."""

    share: Floats
    """The true share among the texts on which the line was measured."""
    mean: Floats
    """The mean probability of those texts."""
    slope: Floats
    """The true positive rate less the false positive rate. It is zero for a class that can't be told apart."""
    variances: Floats
    """`2 × shares`: the variance of one text's probability."""
    sizes: Floats
    """`2 × shares`: the number of texts."""
    refit_variance: Floats
    """The variance of `mean` between the fits that answered the checked texts and the one that answered the rows."""
    confusion: Sparse | None
    """`true shares × predicted shares`: the mean probabilities, if a text has exactly one class."""

    @classmethod
    def of(cls, checked: Checked, chances: Sparse, weights: Floats, trust: float, exclusive: bool) -> Self:
        """Measure the lines on the checked texts, smoothed by the rows whose shares are wanted.

        The rows count as `trust` more checked texts whose `chances` are calibrated: a row with a probability of 0.3
        is 0.3 of a member. With nothing checked, the estimate is therefore the mean probability.
        """
        members = checked.truths.multiply(checked.weights).tocsr()
        answers = checked.chances.multiply(checked.weights).tocsr()
        pseudo_members = chances.multiply(trust * weights / one_if_zero(weights.sum(axis=0))).tocsr()

        of_members = _power_sums(members, answers) + _power_sums(pseudo_members, chances)
        total = np.broadcast_to(checked.weights.sum(axis=0) + trust, answers.shape[1])
        first = column_sums(answers) + column_sums(pseudo_members)
        second = column_sums(answers * answers) + column_sums(pseudo_members * chances)
        sizes, means, variances = _conditional_moments(np.array([total, first, second]), of_members)

        # A class with a single example can't be held out, and yet it occurs. So each class counts about one member.
        checked_part = 1 - trust / total
        share, mean = np.clip(sizes[1], checked_part, total) / total, first / total
        refit_variance = checked_part * _refit_variance(share, mean, second / total) / total
        confusion = None
        if exclusive:
            confusion = (members.T @ answers + pseudo_members.T @ chances).multiply(1 / (sizes[1, :, None] + TINY))
        return cls(share, mean, np.maximum(means[1] - means[0], 0), variances, sizes, refit_variance, confusion)

    def member_variance(self, errors: Floats) -> Floats:
        """Return the variance of a member's probability, if the true positive rate is off by `shares × any` errors.

        Like that of a proportion, it shrinks toward rates of 0 and 1. So a low rate that a few members gave is more
        likely too low than too high, as in Wilson's interval.
        """
        measured = np.clip(self.mean + self.slope * (1 - self.share), _LEAST_RATE, 1 - _LEAST_RATE)[:, None]
        variance, least = self.variances[1, :, None], _PRIOR_SQUARED_ERROR / (self.sizes[1, :, None] + 1)
        rate = np.clip(measured + errors, 0, 1)
        scaled = least + (variance - least).clip(0) * rate * (1 - rate) / (measured * (1 - measured))
        return np.asarray(np.minimum(scaled, np.maximum(variance, _PRIOR_SQUARED_ERROR)))

    def for_parts(self, share: Floats, mean: Floats, checks: float) -> Self:
        """Move the lines to pass through the estimated share and mean probability of some rows, for use on a part.

        The rows' random `checks` count as more checked texts. One fit answered the part and the whole alike.
        """
        sizes = self.sizes + checks * np.array([1 - share, share])
        return replace(self, share=share, mean=mean, sizes=sizes, refit_variance=np.zeros_like(share))


def _power_sums(members: Sparse, chances: Sparse) -> Floats:
    """Return `3 × shares`: the number of members, the sum of their probabilities, and the sum of the squares."""
    return np.array([column_sums(members), column_sums(members * chances), column_sums(members * chances * chances)])


def _conditional_moments(of_all: Floats, of_members: Floats) -> tuple[Floats, Floats, Floats]:
    """Turn power sums into the number, mean probability and variance of the texts without and with each class."""
    sizes, sums, squares = np.maximum(np.stack([of_all - of_members, of_members], axis=1), 0)
    means = sums / (sizes + TINY)
    return sizes, means, (np.maximum(squares - sums * means, 0) + _PRIOR_SQUARED_ERROR) / (sizes + 1)


def _refit_variance(share: Floats, mean: Floats, mean_square: Floats) -> Floats:
    """Return the variance of the mean probability between fits, times the number of checked texts.

    A small shift of the log-odds moves the mean probability by that shift times the mean of `p × (1 - p)`.
    """
    return (_REFIT_BIAS * (mean - share)) ** 2 + (_REFIT_LOG_ODDS * (mean - mean_square)) ** 2
