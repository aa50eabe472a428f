"""The arithmetic that turns texts' probabilities into shares with intervals. Each column is one share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from owl_core.utils.types import Floats

Sparse = Any
"""A `scipy.sparse.csr_array`. Its columns are the classes, and last no class."""

# Most classes keep their share and a few change much, so the pull toward the prior fades as a class moves away.
STRONG_PRIOR, WEAK_PRIOR = 40.0, 2.0  # Pulls, in texts.
_FADING = 0.3  # In the logarithm of a class's growth.
_PULL_ON_A_GUESS = 0.1
_PULL_IN_INTERVALS = 6.0  # An interval must also hold for a class that has moved.
_STEPS, _CLOSE_ENOUGH = 200, 1e-4
_DRIFT = 0.25  # How far a part's own wording may shift a class's log-odds, as a standard deviation.
_FEW_TO_MANY = 300, 1000  # tested texts
_UNKNOWN_PSEUDO_COUNT = 5
_Z = 1.96


@dataclass(frozen=True, eq=False)
class Tested:
    """A summary of the held-out texts on which the errors were measured."""

    variance: Floats
    counts: Floats
    """How many belong to each column."""
    total: int

    @classmethod
    def of(cls, chances: Sparse, counts: Floats, total: int) -> Self:
        return cls(_variance(chances), counts, total)

    def with_pseudo_count(self) -> Self:
        """Add a pseudo-count to the "no class" column, since the matcher was trained to recognise such texts."""
        least = np.append(np.zeros(len(self.counts) - 1), _UNKNOWN_PSEUDO_COUNT)
        return type(self)(np.maximum(self.variance, least / 2), np.maximum(self.counts, least), self.total)


def adapted(likelihoods: Sparse, prior: Floats, tested: float, strength: float, guessed: Sequence[int] = ()) -> Floats:
    """Return the shares that explain the texts best: EM (Saerens et al. 2002), with a heavy-tailed prior.

    The likelihoods were learned from `tested` texts, so no batch counts for more than that many. For the `guessed`
    columns, the prior rests on no texts.
    """
    rows, by_column = likelihoods.shape[0], likelihoods.T
    effective_size, growth, pulls = _effective_size(rows, tested), np.ones(len(prior)), np.full(len(prior), strength)
    pulls[list(guessed)] = _PULL_ON_A_GUESS
    for _ in range(_STEPS):
        shares = prior * growth
        counts = effective_size / rows * shares * (by_column @ (1 / (likelihoods @ shares)))
        pull = _faded(pulls, growth)
        before, growth = growth, (counts + pull) / (effective_size * prior / shares.sum() + pull)
        if np.abs(np.log(growth / before)).max() < _CLOSE_ENOUGH:
            break
    return np.asarray(prior * growth / (prior @ growth))


def adapted_odds(chances: Sparse, prior: Floats, tested: float, strength: float) -> Floats:
    """Do as `adapted` does for each column against the rest, and return the factors for their odds."""
    rows, growth = chances.shape[0], np.ones(len(prior))
    effective_size = _effective_size(rows, tested)
    for _ in range(_STEPS):
        counts, pull = effective_size / rows * with_odds(chances, growth).sum(axis=0), _faded(strength, growth)
        before, growth = growth, (counts + pull) / (effective_size * prior / (prior * growth + 1 - prior) + pull)
        if np.abs(np.log(growth / before)).max() < _CLOSE_ENOUGH:
            break
    return growth


def with_odds(chances: Sparse, factors: Floats) -> Sparse:
    """Multiply each column's odds by its factor. Probabilities of 0 and 1 stay as they are."""
    found = chances.copy()
    raised = found.data * factors[found.indices]
    found.data = raised / (raised + (1 - found.data))
    return found


def seemingly_unknown(unknown: Floats) -> Floats:
    """Return the probabilities of no class of the texts that are answered as unknown, and zero for the others."""
    return np.where(unknown >= 0.5, unknown, 0)


def trust_in_unknown(tested: int) -> float:
    """Return how far an answer of "unknown" is trusted, from 0 to 1, in a workspace without counter-examples.

    The trust falls as more examples are tested, since those show how often a class's own texts get that answer.
    """
    return float(np.interp(tested, _FEW_TO_MANY, (1, 0)))


def intervals(
    firm: Sparse,
    loose: Floats,
    as_in_whole: Sparse | None,
    *,
    possible: Floats,
    certain: Floats,
    unchecked: int,
    tested: Tested,
) -> Floats:
    """Return `columns × 3`: the estimate and the 95% interval of each column's share of these very rows.

    `firm` are the rows' probabilities, and `certain` counts the rows of each column that are known. `loose` are the
    counts under a loose pull. Where the texts say little, a firm one can hide a real change. An interval
    also reaches its `possible` count.

    A part of a file also has its probabilities `as_in_whole`. Its answers may differ from the whole's because its
    classes do, or only its wording. Nothing tells which, so the estimate is halfway and the interval spans both.
    """
    chances = firm if as_in_whole is None else (firm + as_in_whole) / 2
    rows, counts, variance, total = chances.shape[0], chances.sum(axis=0), _variance(chances), tested.total
    # Doubtful rows follow the estimated share, which follows them: an error in either is magnified.
    spread = counts * (1 - counts / rows) + _PULL_IN_INTERVALS * rows / _effective_size(rows, total)
    magnified = variance * spread / (spread - variance)
    from_calibration = magnified**2 / (tested.variance + 1)
    # The held-out texts may just have missed an error, in either direction.
    found = np.maximum(counts - certain, 0)
    unseen = (found / (tested.counts + 1)) ** 2 + ((unchecked - found) / (total - tested.counts + 1)) ** 2
    margin = _Z * np.sqrt(magnified + from_calibration + unseen)
    low, high = np.minimum(counts - margin, loose - margin / 2), np.maximum(counts + margin, loose + margin / 2)
    if as_in_whole is not None:
        usual, own = as_in_whole.sum(axis=0), firm.sum(axis=0)
        reach = _Z * np.sqrt(variance + (_DRIFT * variance) ** 2)
        low, high = np.minimum(low, np.minimum(usual - reach, own)), np.maximum(high, np.maximum(usual + reach, own))
    # Rows are whole, so among a few of them one mistake moves a share far.
    ends = np.clip([counts, np.floor(low), np.ceil(np.maximum(high, possible))], certain, certain + unchecked)
    return np.asarray(ends.T / rows)


def _faded(pull: Floats | float, growth: Floats) -> Floats:
    return np.asarray(pull / (1 + (np.log(growth) / _FADING) ** 2))


def _variance(chances: Sparse) -> Floats:
    """Return the variance of each column's count, if the probabilities are right."""
    return np.asarray(np.maximum(chances.sum(axis=0) - chances.multiply(chances).sum(axis=0), 0))


def _effective_size(rows: int, tested: float) -> float:
    return rows * (tested + 1) / (rows + tested + 1)
