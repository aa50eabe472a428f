"""From the texts' likelihoods to shares with intervals. It knows nothing of what the columns stand for."""

import numpy as np

from owl_core.reports.calibration import Sparse
from owl_core.utils.types import Floats

_STEADINESS = 4.0  # A share is expected within about 1/√this of the prior, in logarithms.
_STEADINESS_OF_NONE = 0.5
_STEPS, _CLOSE_ENOUGH = 200, 1e-5
_Z = 1.96


def adapted(likelihoods: Sparse, prior: Floats, tested: float) -> Floats:
    """Return the shares that explain the texts best: EM (Saerens et al. 2002), drawn toward the prior.

    The likelihoods were learned from `tested` texts, so no batch counts for more than that many.
    """
    rows, shares, by_column = likelihoods.shape[0], prior, likelihoods.T
    worth, pull = _worth(rows, tested), _pull(prior)
    for _ in range(_STEPS):
        counts = worth / rows * shares * (by_column @ (1 / (likelihoods @ shares)))
        before, shares = shares, prior * (counts + pull) / (worth * prior + pull)
        shares /= shares.sum()
        if np.abs(shares - before).max() < _CLOSE_ENOUGH:
            break
    return shares


def intervals(
    chances: Sparse, certain: Floats, unchecked: int, held_out: Sparse, tested: Floats, total: float
) -> Floats:
    """Return `columns × 3`: the estimate and the 95% interval of each column's share of these very rows.

    `chances` are the rows' probabilities, and `certain` counts the rows of each column that are known. `held_out`
    has the probabilities of the `total` texts that showed the errors, of which each column has `tested`.
    """
    rows, counts, doubt = chances.shape[0], chances.sum(axis=0), _doubt(chances)
    # Doubtful rows follow the estimated share, which follows them: an error in either is magnified.
    spread = counts * (1 - counts / rows) + _STEADINESS * rows / _worth(rows, total)
    magnified = doubt * spread / (spread - doubt)
    from_calibration = magnified**2 / (_doubt(held_out) + 1)
    # The held-out texts may just have missed an error, in either direction.
    found = np.maximum(counts - certain, 0)
    unseen = (found / (tested + 1)) ** 2 + ((unchecked - found) / (total - tested + 1)) ** 2
    margin = _Z * np.sqrt(magnified + from_calibration + unseen)
    ends = np.clip([counts, counts - margin, counts + margin], certain, certain + unchecked)
    return np.asarray(ends.T / rows)


def _doubt(chances: Sparse) -> Floats:
    """Return the variance of each column's count, if the probabilities are right."""
    return np.asarray(np.maximum(chances.sum(axis=0) - chances.multiply(chances).sum(axis=0), 0))


def _worth(rows: int, tested: float) -> float:
    return rows * (tested + 1) / (rows + tested + 1)


def _pull(prior: Floats) -> Floats:
    return np.append(np.full(len(prior) - 1, _STEADINESS), _STEADINESS_OF_NONE)
