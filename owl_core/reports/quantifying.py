"""From the texts' likelihoods to shares with intervals. It knows nothing of what the columns stand for."""

from collections.abc import Sequence

import numpy as np

from owl_core.reports.calibration import Sparse
from owl_core.utils.types import Floats

# Most classes keep their share and a few change much, so the pull toward the prior fades as a class moves away.
FIRM, LOOSE = 40.0, 2.0  # Pulls, in texts.
_FADING = 0.3  # In the logarithm of a class's growth.
_PULL_ON_A_GUESS = 0.1
_PULL_IN_INTERVALS = 6.0  # An interval must also hold for a class that has moved.
_STEPS, _CLOSE_ENOUGH = 200, 1e-4
_Z = 1.96


def adapted(likelihoods: Sparse, prior: Floats, tested: float, strength: float, guessed: Sequence[int] = ()) -> Floats:
    """Return the shares that explain the texts best: EM (Saerens et al. 2002), with a heavy-tailed prior.

    The likelihoods were learned from `tested` texts, so no batch counts for more than that many. For the `guessed`
    columns, the prior rests on no texts.
    """
    rows, by_column = likelihoods.shape[0], likelihoods.T
    worth, growth, pulls = _worth(rows, tested), np.ones(len(prior)), np.full(len(prior), strength)
    pulls[list(guessed)] = _PULL_ON_A_GUESS
    for _ in range(_STEPS):
        shares = prior * growth
        counts = worth / rows * shares * (by_column @ (1 / (likelihoods @ shares)))
        pull = pulls / (1 + (np.log(growth) / _FADING) ** 2)
        before, growth = growth, (counts + pull) / (worth * prior / shares.sum() + pull)
        if np.abs(np.log(growth / before)).max() < _CLOSE_ENOUGH:
            break
    return np.asarray(prior * growth / (prior @ growth))


def intervals(
    chances: Sparse, loose: Floats, certain: Floats, unchecked: int, held_out: Sparse, tested: Floats, total: float
) -> Floats:
    """Return `columns × 3`: the estimate and the 95% interval of each column's share of these very rows.

    `chances` are the rows' probabilities, and `certain` counts the rows of each column that are known. `held_out`
    has the probabilities of the `total` texts that showed the errors, of which each column has `tested`.
    `loose` are the counts under a loose pull. Where the texts say little, a firm one can hide a real change.
    """
    rows, counts, doubt = chances.shape[0], chances.sum(axis=0), _doubt(chances)
    # Doubtful rows follow the estimated share, which follows them: an error in either is magnified.
    spread = counts * (1 - counts / rows) + _PULL_IN_INTERVALS * rows / _worth(rows, total)
    magnified = doubt * spread / (spread - doubt)
    from_calibration = magnified**2 / (_doubt(held_out) + 1)
    # The held-out texts may just have missed an error, in either direction.
    found = np.maximum(counts - certain, 0)
    unseen = (found / (tested + 1)) ** 2 + ((unchecked - found) / (total - tested + 1)) ** 2
    margin = _Z * np.sqrt(magnified + from_calibration + unseen)
    low, high = np.minimum(counts - margin, loose - margin / 2), np.maximum(counts + margin, loose + margin / 2)
    ends = np.clip([counts, low, high], certain, certain + unchecked)
    return np.asarray(ends.T / rows)


def _doubt(chances: Sparse) -> Floats:
    """Return the variance of each column's count, if the probabilities are right."""
    return np.asarray(np.maximum(chances.sum(axis=0) - chances.multiply(chances).sum(axis=0), 0))


def _worth(rows: int, tested: float) -> float:
    return rows * (tested + 1) / (rows + tested + 1)
