"""Regressing ratings on what texts mention, and telling which effects stand out from chance.

A text's probability of a mention stands in for the mention itself. As far as the probabilities are calibrated, the
coefficients are then those of the true mentions (regression calibration).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import stdtr, stdtrit

from owl_core.reporting.matrices import Sparse, effective_size
from owl_core.utils.types import Flags, Floats, Ints

FEWEST_MENTIONS = 15  # With fewer expected mentions, robust standard errors are too small.
_RATINGS_PER_TERM = 10
# This is the false discovery rate. Where nothing goes with the rating, it is also the risk of marking anything.
_RISK = 0.05
_EVEN = 0.1  # This part of the risk is divided evenly, so that a large effect of a rare term can still stand out.
_FEWEST_TO_POOL = 8  # Fewer effects don't show how far effects spread.
_SPREADS = np.geomspace(0.03, 300, 13)  # The variances of effects that are tried, relative to a usual error's variance.
_EXACT = 1e-9  # Anything smaller is a rounding error.


@dataclass(frozen=True, eq=False)
class Fit:
    """The effects of those terms that are common enough to measure."""

    terms: Ints
    effects: Floats
    """`3 × terms`: the estimates, and the ends of their 95% intervals."""
    stands_out: Flags


def regress(mentions: Sparse, ratings: Floats, weights: Floats, kinds: Ints, *, exclusive: bool) -> Fit:
    """Fit weighted least squares with HC3 standard errors. `mentions` is `rows × terms`, and holds probabilities.

    The rare terms of each of the `kinds`, such as praise, are added up and held fixed, but not reported. If the terms
    are `exclusive`, a text can't gain one and keep the others, so each is compared with the rest of the texts.
    """
    weights, size = weights / weights.sum(), float(effective_size(weights))
    shares = weights @ mentions
    commonest = np.argsort(-shares, kind="stable")[: int(size / _RATINGS_PER_TERM)]
    terms = commonest[size * np.minimum(shares, 1 - shares)[commonest] >= FEWEST_MENTIONS]
    if not len(terms) or np.ptp(ratings[weights > 0]) == 0:
        return Fit(terms[:0], np.zeros((3, 0)), np.zeros(0, bool))
    rare = (kinds[:, None] == np.unique(kinds)) & ~np.isin(np.arange(len(kinds)), terms)[:, None]
    columns = [mentions[:, terms], mentions @ csr_array(rare, dtype=float), csr_array(np.ones((len(ratings), 1)))]
    design = hstack(columns, format="csr")

    contrasts = np.eye(len(terms), design.shape[1])
    if exclusive:
        contrasts[:, :-1] = (contrasts[:, :-1] - (weights @ design)[:-1]) / (1 - shares[terms, None])
    estimates, covariance, is_known = _least_squares(design, ratings, weights, contrasts)
    terms, estimates, covariance = terms[is_known], estimates[is_known], covariance[np.ix_(is_known, is_known)]
    variances = covariance.diagonal()
    if not exclusive and len(terms) >= _FEWEST_TO_POOL:
        estimates, variances = _with_others_pooled(estimates, covariance, kinds[terms])
    errors = np.sqrt(np.maximum(variances, _EXACT**2))
    freedom = size * np.minimum(shares, 1 - shares)[terms] - 1  # A term's error is measured on its own mentions.
    margins, p_values = stdtrit(freedom, 0.975) * errors, 2 * stdtr(freedom, -np.abs(estimates) / errors)
    effects = np.array([estimates, estimates - margins, estimates + margins])
    # A margin of error above the ratings' own standard deviation tells nothing, and would only use up the risk.
    told = margins <= np.sqrt(weights @ (ratings - weights @ ratings) ** 2)
    stands_out = _discoveries(p_values[told], shares[terms[told]]) & (np.abs(estimates) > margins)[told]
    return Fit(terms[told], effects[:, told], stands_out)


def _least_squares(design: Sparse, ratings: Floats, weights: Floats, contrasts: Floats) -> tuple[Floats, Floats, Flags]:
    """Return the contrasts' estimates and covariance, and which of them the data can tell from the others."""
    weighted = diags_array(weights) @ design
    gram = (design.T @ weighted).toarray()
    inverse = np.linalg.pinv(gram, _EXACT, hermitian=True)
    influence = weighted @ inverse  # `rows × columns`: how far each rating moves each coefficient.
    coefficients, leverage = ratings @ influence, design.multiply(influence).sum(axis=1)
    left_out = (ratings - design @ coefficients) / np.maximum(1 - leverage, _EXACT)
    errors = left_out[:, None] * (influence @ contrasts.T)
    is_known = np.isclose(contrasts @ inverse @ gram, contrasts, atol=1e-4).all(axis=1)
    return contrasts @ coefficients, errors.T @ errors, is_known


def _with_others_pooled(estimates: Floats, covariance: Floats, kinds: Ints) -> tuple[Floats, Floats]:
    """Estimate each effect again with the others as random effects, as in a mixed model, and return its variance too.

    Alike classes have alike probabilities, so their errors are large and tied to each other. How far the effects
    spread, alone and by kind, tells how much of the others' estimates is error. No effect is itself shrunk.
    """
    count, unit = len(estimates), np.median(covariance.diagonal()) + _EXACT
    priors = [
        unit * (own * np.eye(count) + shared * (kinds[:, None] == kinds)) for own in _SPREADS for shared in _SPREADS
    ]
    totals = covariance + np.array(priors)
    prior = priors[np.argmin(np.linalg.slogdet(totals)[1] + np.linalg.solve(totals, estimates) @ estimates)]
    found = []
    for term, is_other in enumerate(~np.eye(count, dtype=bool)):
        ties = covariance[term, is_other]
        slopes = np.linalg.solve((covariance + prior)[np.ix_(is_other, is_other)], ties)
        found.append((estimates[term] - slopes @ estimates[is_other], covariance[term, term] - slopes @ ties))
    pooled, variances = np.array(found).T
    return pooled, variances


def _discoveries(p_values: Floats, shares: Floats) -> Flags:
    """Apply the Benjamini–Hochberg procedure, with the risk divided among the terms by their squared shares.

    An effect moves the mean rating by its size times its share, and only a common term can show an effect of a usual
    size. Equal parts would therefore spend most of the risk where it finds little, and little that matters.
    """
    scaled = p_values / ((1 - _EVEN) * shares**2 / (shares @ shares) + _EVEN / max(len(shares), 1))
    ordered = np.sort(scaled)
    passed = ordered[ordered <= _RISK * np.arange(1, len(scaled) + 1)]
    return np.asarray(scaled <= passed.max(initial=-1))
