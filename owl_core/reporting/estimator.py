"""Bayesian adjusted classify and count: the arithmetic that turns rows' probabilities into shares with intervals.

A share's mean probability rises with the true share along a line, which checked texts measure (Bella et al. 2010).
The prior on the true share is a spike and slab around the checked texts' share. In the spike, the estimate is the
prediction-powered one (Angelopoulos et al. 2023). The slab allows for a changed mix of classes, and it takes over only
as far as the evidence warrants. Tables are sparse, and each of their columns is one share.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

Sparse = Any
"""A `scipy.sparse.csr_array`."""

# How far a share's log-odds may have moved, as standard deviations, and how usual each is before the rows are seen.
_SHIFTS, _USUAL = np.array([0, 0.3, 1]), np.array([0.7, 0.2, 0.1])
_USUAL_WEIGHT = 4  # In shares. The other shares of the same rows tell the rest.
_ANY_SHARE = 0.003  # The probability that a share has nothing to do with that of the checked texts.
_DRIFT = 0.06  # How far new wording moves the log-odds of an unchanged class, as a standard deviation.
# Held-out answers come from other fits. Their bias and log-odds differ by these over the root of the texts' number.
_REFIT_BIAS, _REFIT_ODDS = 4, 2
_MOST_GAIN = 3  # An estimate moves by at most this many times the change in the mean probability.
_UNSEEN_ERROR = 0.25  # The squared error of one more text, which the checked ones may just have missed.
_HALVING_CHECKS = 25  # This many random checks halve the share that may be hidden.
_STEPS = 12
_ANGLES = (np.arange(600) + 0.5) / 600 * np.pi / 2  # On the arcsine scale, sampling error is the same for any share.
_GRID = np.sin(_ANGLES) ** 2
_QUANTILES = 0.5, 0.025, 0.975
_Z = 1.96
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Checked:
    """Texts whose probabilities are known beside the truth. Tables are `texts × shares`."""

    chances: Sparse
    truths: Sparse
    weights: Floats
    """How much each cell counts. One column stands for all."""


@dataclass(frozen=True, eq=False)
class Rates:
    """How the probabilities follow the truth. Arrays of `2 × shares` are for texts without and with the class."""

    share: Floats
    mean: Floats
    """The mean probability where the true share is `share`."""
    slope: Floats
    """How fast that mean rises with the true share: the true positive rate less the false positive rate."""
    variances: Floats
    sizes: Floats
    refit: Floats
    """The variance of `mean` between the fits that answered the checked texts and the one that answered the rows."""
    confusion: Sparse | None
    """`shares × shares`: each class's mean probabilities, if a text has exactly one class."""

    @classmethod
    def of(cls, checked: Checked, chances: Sparse, weights: Floats, trust: float, exclusive: bool) -> Self:
        """Measure the rates on checked texts. The rows' own `chances` count as `trust` more, taken as calibrated."""
        own = chances.multiply(trust * weights / _nonzero(weights.sum(axis=0))).tocsr()
        seen, truths = (
            checked.chances.multiply(checked.weights).tocsr(),
            checked.truths.multiply(checked.weights).tocsr(),
        )
        every = np.array([
            np.broadcast_to(checked.weights.sum(axis=0) + trust, seen.shape[1]),
            _sums(seen) + _sums(own),
            _sums(seen * seen) + _sums(own * chances),
        ])  # fmt: skip
        having = np.array([
            _sums(truths) + _sums(own),
            _sums(truths * seen) + _sums(own * chances),
            _sums(truths * seen * seen) + _sums(own * chances * chances),
        ])  # fmt: skip
        sizes, sums, squares = np.maximum(np.stack([every - having, having], axis=1), 0)
        means = sums / (sizes + _TINY)
        variances = (np.maximum(squares - sums * means, 0) + _UNSEEN_ERROR) / (sizes + 1)
        confusion = (truths.T @ seen + own.T @ chances).multiply(1 / (sizes[1, :, None] + _TINY)) if exclusive else None
        slope = np.maximum(means[1] - means[0], 0)
        real = 1 - trust / every[0]
        # A class with a single example can't be held out, and yet it occurs.
        share, (mean, square) = np.maximum(sizes[1], real) / every[0], every[1:] / every[0]
        refit = real * ((_REFIT_BIAS * (mean - share)) ** 2 + (_REFIT_ODDS * (mean - square)) ** 2) / every[0]
        return cls(share, mean, slope, variances, sizes, refit, confusion)

    def around(self, share: Floats, mean: Floats, checks: float) -> Self:
        """Return the rates for a part of some rows, given their share, their mean and their number of random checks."""
        sizes = self.sizes + checks * np.array([1 - share, share])
        return replace(self, share=share, mean=mean, sizes=sizes, refit=0 * share)


def estimate(
    chances: Sparse, weights: Floats, rates: Rates, sample: Checked | None = None, hidden: float = 0
) -> Floats:
    """Return `3 × shares`: each share of these very rows, and the ends of its 95% interval.

    `chances` is `rows × shares`. So is `weights`, unless one column stands for all. `sample` holds random checks of
    the same rows, which measure the error whatever has changed. `hidden` loosens the prior of the last share.
    """
    rows, mean = np.maximum(_effective_size(weights), 1), _mean(chances, weights)
    doubt = mean - _mean(chances**2, weights)
    mix = np.array([1 - _GRID, _GRID])
    noise = rates.variances.T @ mix / rows[:, None] + (rates.variances / (rates.sizes + 1)).T @ mix**2
    noise += ((_DRIFT * doubt) ** 2 + rates.refit)[:, None]
    direct, from_sample = _from_sample(sample, mean, rates) if sample else (rates.share, 0)
    sampling = 1 / rows + 1 / rates.sizes.sum(axis=0)
    sampling[-1] += hidden / 2

    shares, centre, usual, growth = rates.share, rates.share, _USUAL, 1.0
    for _ in range(_STEPS):
        gap = mean - rates.mean
        if rates.confusion is not None:  # A class that grows also raises the probabilities of those like it.
            gap = gap - (shares - rates.share) @ rates.confusion + rates.slope * (shares - rates.share)
        misfit = gap[:, None] - rates.slope[:, None] * (_GRID - rates.share[:, None])
        fit = from_sample - (misfit**2 / noise + np.log(noise)) / 2
        priors = usual[:, None, None] * (_priors(centre, sampling) + _ANY_SHARE / len(_GRID))
        joint = priors * np.exp(fit - fit.max(axis=1, keepdims=True))
        joint /= joint.sum(axis=(0, 2))[:, None]
        usual = (joint.sum(axis=(1, 2)) + _USUAL_WEIGHT * _USUAL) / (len(mean) + _USUAL_WEIGHT)
        median, low, high = _quantiles(joint.sum(axis=0))
        anchors = [centre, rates.share + _MOST_GAIN * gap, direct]
        found = np.clip(median, np.min(anchors, axis=0).clip(0), np.max(anchors, axis=0))
        if rates.confusion is not None:  # Where one class shrinks, all others grow.
            growth /= max(found.sum(), _TINY)
            centre, found = np.minimum(growth * rates.share, 1), found / max(found.sum(), _TINY)
        shares = (shares + found) / 2
    return np.array([found, np.minimum(low, found), np.maximum(high, found)])


@dataclass(frozen=True, eq=False)
class Totals:
    """Estimates how many rows have each class, for all the rows or any part of them."""

    chances: Sparse
    """`rows × shares`"""
    weights: Floats
    is_open: Flags
    """The cells that aren't certain. One column stands for all."""
    checked: Checked
    """Texts from anywhere that weren't picked by their answers. There may be none."""
    sample: Checked | None
    """Random checks of these rows."""
    trust: float
    """How many checked texts the probabilities are worth as they are."""
    hidden: float
    """The share of the open rows that may belong in the last column without looking so."""
    exclusive: bool
    """Whether each row belongs in exactly one column."""

    def of(self, rows: Ints) -> Floats:
        """Return `3 × shares`: the weighted counts among these distinct rows, and the ends of their 95% intervals."""
        chances, weights = self.chances[rows], self.weights[rows, None]
        open_weights = weights * self.is_open[rows]
        certain, most = _sums(chances.multiply(weights - open_weights)), open_weights.sum(axis=0)
        if not most.any():
            return np.tile(certain, (3, 1))
        found, rates = self._whole
        if np.count_nonzero(open_weights) < np.count_nonzero(self.is_open[self.weights > 0]):
            found = _of_part(chances, open_weights, rates)
        hidden = self.hidden * _HALVING_CHECKS / (_HALVING_CHECKS + self._checks)
        found = found.copy()
        found[1, :-1] *= 1 - hidden
        found[2, -1] = max(found[2, -1], found[0, -1] + hidden)
        # Rows are whole, so among a few of them one mistake moves a share far.
        size = np.maximum(_effective_size(open_weights), 1)
        found[1:] = np.floor(found[1] * size) / size, np.ceil(found[2] * size) / size
        return np.asarray(certain + most * found.clip(0, 1))

    @lazy
    def _whole(self) -> tuple[Floats, Rates]:
        """The shares of all the open rows, and the rates that follow for a part of them."""
        weights = self.weights[:, None] * self.is_open
        rates = Rates.of(self.checked, self.chances, weights, self.trust, self.exclusive)
        found = estimate(self.chances, weights, rates, self.sample, self.hidden)
        return found, rates.around(found[0], _mean(self.chances, weights), self._checks)

    @property
    def _checks(self) -> float:
        return float(_effective_size(self.sample.weights).max()) if self.sample else 0


def _of_part(chances: Sparse, weights: Floats, rates: Rates) -> Floats:
    """Estimate a part's shares. Its answers may differ from the whole's because its classes do, or only its wording.

    Nothing tells which, so the estimate is halfway to the uncorrected difference, and the interval spans both.
    """
    (corrected, low, high), mean = estimate(chances, weights, rates), _mean(chances, weights)
    plain, doubt = np.clip(rates.share + mean - rates.mean, 0, 1), np.maximum(mean - _mean(chances**2, weights), 0)
    if rates.confusion is not None:
        plain /= _nonzero(plain.sum())
    reach = _Z * np.sqrt(doubt / np.maximum(_effective_size(weights), 1))
    return np.array([(corrected + plain) / 2, np.minimum(low, plain - reach), np.maximum(high, plain + reach)])


def _from_sample(sample: Checked, mean: Floats, rates: Rates) -> tuple[Floats, Floats]:
    """Return the prediction-powered estimates from random checks, and their log-likelihood, `shares × grid`."""
    size, missed = _effective_size(sample.weights), sample.truths - sample.chances
    truth, answered, squared = (_mean(each, sample.weights) for each in (sample.truths, sample.chances, missed**2))
    errors = size * (squared - (truth - answered) ** 2)
    # The probabilities are used only as far as they leave less variance than the truth has alone.
    left = np.minimum((errors + 1) / (size * truth * (1 - truth) + 1), 1)
    direct = np.where(size > 0, np.clip(truth + np.sqrt(1 - left) * (mean - answered), 0, 1), rates.share)
    return direct, (size / left)[:, None] * (xlogy(direct[:, None], _GRID) + xlogy(1 - direct[:, None], 1 - _GRID))


def _priors(centre: Floats, sampling: Floats) -> Floats:
    """Return `shifts × shares × grid`: how likely each true share is, for each size of shift."""
    variances = (sampling + _SHIFTS[:, None] ** 2 * (centre * (1 - centre) + sampling))[..., None] / 4
    density = np.exp(-((_ANGLES - np.arcsin(np.sqrt(centre))[:, None]) ** 2) / (2 * variances)) + _TINY
    return np.asarray(density / density.sum(axis=2, keepdims=True))


def _quantiles(posterior: Floats) -> Floats:
    """Return the `_QUANTILES` of each row of `shares × grid`, interpolated within a cell."""
    below, each = posterior.cumsum(axis=1), np.arange(len(posterior))
    levels = np.array(_QUANTILES)[:, None]
    cells = (below < levels[..., None]).sum(axis=2)
    places = cells + 1 - (below[each, cells] - levels) / posterior[each, cells]
    return np.asarray(np.sin(places / len(_GRID) * np.pi / 2) ** 2)


def _effective_size(weights: Floats) -> Floats:
    """Return how many equal rows each column of weights is worth (Kish 1965)."""
    return np.asarray(weights.sum(axis=0) ** 2 / _nonzero((weights**2).sum(axis=0)))


def _mean(table: Sparse, weights: Floats) -> Floats:
    return np.asarray(_sums(table.multiply(weights)) / _nonzero(weights.sum(axis=0)))


def _nonzero(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1)


def _sums(table: Sparse) -> Floats:
    return np.asarray(table.sum(axis=0))
