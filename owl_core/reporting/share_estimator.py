"""Bayesian adjusted classify and count, which turns rows' probabilities into shares with intervals.

A class's mean probability is `FPR + (TPR - FPR) × share`, where the true and false positive rates are the mean
probabilities of the texts with and without the class (Bella et al. 2010). `Rates` measures this line on checked texts,
and the likelihood says that the rows' mean probability is normal around it.

The prior on the true share is a spike and slab around the checked texts' share. In the spike, the estimate is the
prediction-powered one (Angelopoulos et al. 2023). The slab allows for a changed mix of classes, and it takes over only
as far as the evidence warrants. Each share's posterior is computed on a grid. Each column of a matrix is one share.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import xlogy

from owl_core.reporting.matrices import Sparse, column_means, column_sums, effective_size, one_if_zero
from owl_core.results import Z_95
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

_TINY = 1e-9  # This keeps divisors and densities above zero.

# Held-out answers come from other fits than the rows' answers, so their mean probability is a little different. Two
# standard deviations describe that, each divided by the root of the number of checked texts: one is a multiple of the
# classifier's bias, and the other is a shift of its log-odds.
_REFIT_BIAS, _REFIT_LOG_ODDS = 4, 2
# Each variance includes one more text with this squared error, since a few checked texts may all be right by luck.
_PRIOR_SQUARED_ERROR = 0.25
_LEAST_RATE = 0.01  # A measured rate is kept this far from 0 and 1 where it divides.

# The prior is a mixture of three components. In each, a share's log-odds have moved from those of the checked texts
# with this standard deviation. The first is the spike.
_SHIFTS = np.array([0, 0.3, 1])
# The mixture's weights are learned from all the shares of the same rows, under a Dirichlet prior that has this mean
# and counts as this many shares.
_PRIOR_MIXTURE, _PRIOR_MIXTURE_COUNT = np.array([0.7, 0.2, 0.1]), 4
# Few checked texts can't show that the mix has changed, and would hold a share near theirs with a narrow interval. So
# the prior's weight moves to the widest component: nearly all of it with very few texts, and half with this many.
_ONLY_WIDEST, _HALVING_TEXTS = np.array([0, 0, 1]), 200
# With this probability, a share has nothing to do with that of the checked texts, so strong evidence always wins.
_ANY_SHARE = 0.003
# New wording moves the log-odds of the answers by this standard deviation, even if a class's share is unchanged.
_WORDING_DRIFT = 0.06
# An estimate moves by at most this many times the change in the mean probability, so a flat line can't amplify noise.
_MOST_GAIN = 3
# As evidence against a share that is higher than they could hold, the rows' own probabilities count as this part of the
# checked texts, up to this many. They are summed up in bins with these lower edges.
_ROWS_WORTH, _MOST_ROWS_WORTH = 0.05, 15
_BINS = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6)
# This many random checks halve the share that may have no class without looking so.
_HALVING_CHECKS = 25
# Of the texts that only seem to have no class, up to this part may belong to any one class.
_TO_ONE_CLASS = 0.5
# The assistant's own answers are biased, by about the sampling error of this many texts. No checked text shows that.
_ASSISTANT_WORTH = 30
# The shares, and the mixture's weights, depend on each other. They are updated in turn this many times.
_ITERATIONS = 12

# The grid of true shares is even on the arcsine scale, where the sampling error is the same for any share.
_ANGLES = (np.arange(600) + 0.5) / 600 * np.pi / 2
_GRID = np.sin(_ANGLES) ** 2
_QUANTILES = (0.5, 0.025, 0.975)  # These give a posterior's estimate and its 95% interval.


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
    doubt: float
    """How far a changed mix must be assumed, from 0 to 1, because too few texts are checked to notice one."""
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
        doubt = float(np.mean(checked_part / (1 + (total / _HALVING_TEXTS) ** 2)))
        confusion = None
        if exclusive:
            confusion = (members.T @ answers + pseudo_members.T @ chances).multiply(1 / (sizes[1, :, None] + _TINY))
        slope = np.maximum(means[1] - means[0], 0)
        return cls(share, mean, slope, variances, sizes, refit_variance, doubt, confusion)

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
        return replace(self, share=share, mean=mean, sizes=sizes, refit_variance=np.zeros_like(share), doubt=0)


def _power_sums(members: Sparse, chances: Sparse) -> Floats:
    """Return `3 × shares`: the number of members, the sum of their probabilities, and the sum of the squares."""
    return np.array([column_sums(members), column_sums(members * chances), column_sums(members * chances * chances)])


def _conditional_moments(of_all: Floats, of_members: Floats) -> tuple[Floats, Floats, Floats]:
    """Turn power sums into the number, mean probability and variance of the texts without and with each class."""
    sizes, sums, squares = np.maximum(np.stack([of_all - of_members, of_members], axis=1), 0)
    means = sums / (sizes + _TINY)
    return sizes, means, (np.maximum(squares - sums * means, 0) + _PRIOR_SQUARED_ERROR) / (sizes + 1)


def _refit_variance(share: Floats, mean: Floats, mean_square: Floats) -> Floats:
    """Return the variance of the mean probability between fits, times the number of checked texts.

    A small shift of the log-odds moves the mean probability by that shift times the mean of `p × (1 - p)`.
    """
    return (_REFIT_BIAS * (mean - share)) ** 2 + (_REFIT_LOG_ODDS * (mean - mean_square)) ** 2


@dataclass(frozen=True, eq=False)
class Totals:
    """Estimates how many rows have each class, for all the rows or any part of them."""

    chances: Sparse
    """`rows × shares`: the probabilities."""
    weights: Floats
    """How much each row counts."""
    is_open: Flags
    """The cells that must be estimated. The others are certain, and are counted. A single column stands for all."""
    checked: Checked
    """Texts from anywhere that weren't picked by their answers. There may be none."""
    sample: Checked | None
    """Random checks of these rows."""
    trust: float
    """How many checked texts the uncorrected probabilities are worth."""
    hidden: Floats | float
    """The share of the open rows that may belong in the last column, that of no class, without looking so.

    If it is `rows × 1`, its mean over any rows is that share of them.
    """
    exclusive: bool
    """Whether each row belongs in exactly one column."""
    answered: float = 0
    """The share of the open rows that the assistant has answered."""
    spurious: float = 0
    """The part of the last column's estimate that may belong in the other columns."""
    of_none: Floats | None = None
    """`rows × 1`: each row's probability of no class before it was rounded, which tells where such rows may hide."""

    def of(self, rows: Ints) -> Floats:
        """Return `3 × shares`: the weighted counts among these distinct rows, and the ends of their 95% intervals."""
        chances, weights = self.chances[rows], self.weights[rows, None]
        open_weights = weights * self.is_open[rows]
        certain, open_total = column_sums(chances.multiply(weights - open_weights)), open_weights.sum(axis=0)
        if not open_total.any():
            return np.tile(certain, (3, 1))
        found, rates = self._whole
        if np.count_nonzero(open_weights) < np.count_nonzero(self.is_open[self.weights > 0]):
            found = _estimate_part(chances, open_weights, rates)
        suspects = column_means(chances, open_weights * (1 if self.of_none is None else self.of_none[rows]))
        found = self._widened_for_hidden(found, self._hidden_among(rows, open_weights), suspects[:-1])
        found = _widened_to_whole_rows(found, open_weights)
        return np.asarray(certain + open_total * found.clip(0, 1))

    @lazy
    def _whole(self) -> tuple[Floats, Rates]:
        """The shares of all the open rows, and the rates that follow for a part of them."""
        weights = self.weights[:, None] * self.is_open
        rates = Rates.of(self.checked, self.chances, weights, self.trust, self.exclusive)
        of_assistant = self.answered**2 * rates.share * (1 - rates.share) / _ASSISTANT_WORTH
        rates = replace(rates, refit_variance=rates.refit_variance + of_assistant)
        found = estimate(self.chances, weights, rates, self.sample, self._hidden_among(slice(None), weights))
        return found, rates.for_parts(found[0], column_means(self.chances, weights), self._checks)

    @property
    def _checks(self) -> float:
        """The effective number of random checks."""
        return float(effective_size(self.sample.weights).max()) if self.sample else 0

    def _hidden_among(self, rows: Ints | slice, open_weights: Floats) -> float:
        hidden, weights = np.broadcast_to(self.hidden, (len(self.weights), 1))[rows], open_weights[:, -1:]
        return min(float((weights * hidden).sum() / (weights.sum() or 1)), 1)

    def _widened_for_hidden(self, found: Floats, hidden: float, suspects: Floats) -> Floats:
        """Let the interval of no class reach up by the hidden share, and down by its spurious part.

        The other intervals reach the opposite ways. The hidden rows may be spread over the classes in proportion to
        their shares, or to `suspects`, their shares of the rows that come close to having no class.
        """
        hidden, spurious = np.array([hidden, self.spurious]) * _HALVING_CHECKS / (_HALVING_CHECKS + self._checks)
        shares, low, high = found.copy()
        gathered = suspects / one_if_zero(suspects.sum()) if self.exclusive else 0
        low[:-1] -= hidden * np.maximum(low[:-1], gathered)
        high[-1] = max(high[-1], shares[-1] + hidden)
        low[-1] = min(low[-1], shares[-1] * (1 - spurious))
        high[:-1] += _TO_ONE_CLASS * spurious * shares[-1]
        return np.array([shares, low, high])


def estimate(
    chances: Sparse, weights: Floats, rates: Rates, sample: Checked | None = None, hidden: float = 0
) -> Floats:
    """Return `3 × shares`: each share of these very rows, and the ends of its 95% interval.

    `chances` is `rows × shares`. So is `weights`, unless one column stands for all. `sample` holds random checks of
    the same rows, which measure the error whatever has changed. `hidden` loosens the prior of the last share.
    """
    size, mean = np.maximum(effective_size(weights), 1), column_means(chances, weights)
    variance = _variance_of_mean(rates, size, _bernoulli_variance(chances, weights))
    from_sample, sample_log_likelihood = _prediction_powered(sample, mean, rates) if sample else (rates.share, 0)
    fixed_log_likelihood = sample_log_likelihood + _log_room(chances, weights, rates)
    # Even if nothing has changed, the rows and the checked texts are two samples, and their shares differ by chance.
    sampling = 1 / size + 1 / rates.sizes.sum(axis=0)
    sampling[-1] += hidden / 2

    expected = (1 - rates.doubt) * _PRIOR_MIXTURE + rates.doubt * _ONLY_WIDEST
    damped, prior_centre, mixture, growth = rates.share, rates.share, expected, 1.0
    for _ in range(_ITERATIONS):
        change = _own_change(mean, rates, damped)
        log_likelihood = fixed_log_likelihood + _log_likelihood(change, rates, variance)
        posterior, counts = _posterior(_priors(prior_centre, sampling), mixture, log_likelihood)
        mixture = (counts + _PRIOR_MIXTURE_COUNT * expected) / (len(mean) + _PRIOR_MIXTURE_COUNT)
        median, low, high = _quantiles(posterior)
        shares = _kept_between(median, [prior_centre, rates.share + _MOST_GAIN * change, from_sample])
        if rates.confusion is not None:  # The shares sum to one, so where one shrinks, the prior lets all others grow.
            total = max(shares.sum(), _TINY)
            growth /= total
            prior_centre, shares = np.minimum(growth * rates.share, 1), shares / total
        damped = (damped + shares) / 2  # With full steps, two classes that are confused could swing back and forth.
    if rates.confusion is not None and sample is None:
        # With few checked texts, corrected and plain shares are about equally far off, and their mean is nearer.
        shares = shares + rates.doubt / 2 * (mean / max(mean.sum(), _TINY) - shares)
    return np.array([shares, np.minimum(low, shares), np.maximum(high, shares)])


def _estimate_part(chances: Sparse, weights: Floats, rates: Rates) -> Floats:
    """Estimate a part's shares. Its answers may differ from the whole's because its classes do, or only its wording.

    Nothing tells which, so the estimate is halfway to the uncorrected difference, and the interval spans both.
    """
    corrected, low, high = estimate(chances, weights, rates)
    plain = np.clip(rates.share + column_means(chances, weights) - rates.mean, 0, 1)
    if rates.confusion is not None:
        plain /= one_if_zero(plain.sum())
    variance = np.maximum(_bernoulli_variance(chances, weights), 0) / np.maximum(effective_size(weights), 1)
    margin = Z_95 * np.sqrt(variance)
    return np.array([(corrected + plain) / 2, np.minimum(low, plain - margin), np.maximum(high, plain + margin)])


def _bernoulli_variance(chances: Sparse, weights: Floats) -> Floats:
    """Return the mean of `p × (1 - p)`, which is also how fast the mean probability rises with the log-odds."""
    return column_means(chances, weights) - column_means(chances**2, weights)


def _variance_of_mean(rates: Rates, size: Floats, bernoulli_variance: Floats) -> Floats:
    """Return `shares × grid`: the variance of the rows' mean probability around the line, at each true share."""
    mix = np.array([1 - _GRID, _GRID])
    of_rows = rates.variances.T @ mix / size[:, None]
    of_line = (rates.variances / (rates.sizes + 1)).T @ mix**2
    of_drift = (_WORDING_DRIFT * bernoulli_variance) ** 2 + rates.refit_variance
    return np.asarray(of_rows + of_line + of_drift[:, None])


def _own_change(mean: Floats, rates: Rates, shares: Floats) -> Floats:
    """Return how far each mean probability is above the checked texts', less what the other `shares` explain.

    Where a text has one class, a class that grows also raises the probabilities of those that it is mistaken for.
    """
    if rates.confusion is None:
        return mean - rates.mean
    moved = shares - rates.share
    return np.asarray(mean - rates.mean - moved @ rates.confusion + rates.slope * moved)


def _log_likelihood(change: Floats, rates: Rates, variance: Floats) -> Floats:
    """Return `shares × grid`: the normal log-likelihood of the change in the mean probability, at each true share."""
    residuals = change[:, None] - rates.slope[:, None] * (_GRID - rates.share[:, None])
    # If the share is as supposed, a residual is mostly an error in the true positive rate, which changes the variance.
    excess = rates.member_variance(residuals / _GRID) - rates.variances[1, :, None]
    supposed_variance = variance + excess * _GRID**2 / (rates.sizes[1, :, None] + 1)
    return np.asarray(-(residuals**2 / supposed_variance + np.log(variance)) / 2)


def _log_room(chances: Sparse, weights: Floats, rates: Rates) -> Floats:
    """Return `shares × grid`: a log-likelihood that falls where a share is higher than the rows have room for.

    A few checked members can't rule out a flat line, under which any share would fit the mean probability. But rows
    with a very low probability are hardly members. This is the likelihood that EM maximises (Saerens et al. 2002),
    corrected for the checked texts' bias. It counts only above its peak, so it never raises a share.
    """
    is_above = [(chances > edge) * 1.0 for edge in _BINS[1:]]
    counts = [np.ones(chances.shape[1]), *(column_means(each, weights) for each in is_above)]
    sums = [column_means(each, weights) for each in (chances, *(chances * each for each in is_above))]
    in_bin, sum_in_bin = (-np.diff(each, axis=0, append=0)[..., None] for each in (counts, sums))
    usual = np.clip(rates.share, _TINY, 1 - _TINY)[:, None]
    odds_ratio = _GRID / (1 - _GRID) * (1 - usual) / usual
    per_row = xlogy(in_bin, 1 + (odds_ratio - 1) * (sum_in_bin / (in_bin + _TINY)).clip(0, 1)).sum(axis=0)
    per_row -= np.log1p((odds_ratio - 1) * np.clip(rates.mean, 0, 1)[:, None])
    per_row[-1] = 0  # Texts of no class may look like any other, so low probabilities don't limit their share.
    worth = np.minimum(_ROWS_WORTH * rates.sizes.sum(axis=0), _MOST_ROWS_WORTH)[:, None]
    return np.asarray(worth * (per_row - np.maximum.accumulate(per_row, axis=1)))


def _prediction_powered(sample: Checked, mean: Floats, rates: Rates) -> tuple[Floats, Floats]:
    """Return the prediction-powered estimates from random checks, and their log-likelihood, `shares × grid`.

    The estimate is the sample's true share, plus a part of how far the rows' `mean` probability is above the sample's.
    That part is larger the more variance the probabilities explain. The likelihood is binomial, for a plain sample
    that is large enough to be as precise.
    """
    size = effective_size(sample.weights)
    truth, answered = column_means(sample.truths, sample.weights), column_means(sample.chances, sample.weights)
    error_variance = column_means((sample.truths - sample.chances) ** 2, sample.weights) - (truth - answered) ** 2
    unexplained = np.minimum((size * error_variance + 1) / (size * truth * (1 - truth) + 1), 1)
    shares = np.where(size > 0, np.clip(truth + np.sqrt(1 - unexplained) * (mean - answered), 0, 1), rates.share)
    per_text = xlogy(shares[:, None], _GRID) + xlogy(1 - shares[:, None], 1 - _GRID)
    return shares, (size / unexplained)[:, None] * per_text


def _priors(centre: Floats, sampling: Floats) -> Floats:
    """Return `components × shares × grid`: the prior probability of each true share, under each of `_SHIFTS`.

    Each is normal on the arcsine scale. There, the share of `n` texts has a variance of `1 / 4n`, and `sampling` is
    the sum of such terms `1 / n`. A shift of the log-odds is carried over to that scale by the delta method.
    """
    variances = (sampling + _SHIFTS[:, None] ** 2 * (centre * (1 - centre) + sampling))[..., None] / 4
    density = np.exp(-((_ANGLES - np.arcsin(np.sqrt(centre))[:, None]) ** 2) / (2 * variances)) + _TINY
    return np.asarray(density / density.sum(axis=2, keepdims=True) + _ANY_SHARE / len(_GRID))


def _posterior(priors: Floats, mixture: Floats, log_likelihood: Floats) -> tuple[Floats, Floats]:
    """Return the posterior, `shares × grid`, and how many shares each component of the prior is expected to hold."""
    joint = mixture[:, None, None] * priors * np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    joint /= joint.sum(axis=(0, 2))[:, None]
    return joint.sum(axis=0), joint.sum(axis=(1, 2))


def _quantiles(posterior: Floats) -> Floats:
    """Return the `_QUANTILES` of each row of `shares × grid`, interpolated within a cell."""
    below, each = posterior.cumsum(axis=1), np.arange(len(posterior))
    levels = np.array(_QUANTILES)[:, None]
    cells = (below < levels[..., None]).sum(axis=2)
    places = cells + 1 - (below[each, cells] - levels) / posterior[each, cells]
    return np.asarray(np.sin(places / len(_GRID) * np.pi / 2) ** 2)


def _kept_between(shares: Floats, anchors: list[Floats]) -> Floats:
    """Clip each share to the range that some simpler estimates of it span."""
    return np.asarray(np.clip(shares, np.min(anchors, axis=0).clip(0), np.max(anchors, axis=0)))


def _widened_to_whole_rows(found: Floats, weights: Floats) -> Floats:
    """Round the intervals outward to whole rows, since among a few rows one mistake moves a share far."""
    (shares, low, high), size = found, np.maximum(effective_size(weights), 1)
    return np.array([shares, np.floor(low * size) / size, np.ceil(high * size) / size])
