"""A report's ratings: each class's mean and Net Promoter Score, and how much each goes with the rating."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import hstack
from scipy.special import stdtrit

from owl_core.errors import OwlError
from owl_core.reporting.base import Base
from owl_core.reporting.matrices import Sparse, effective_size
from owl_core.reporting.regression import regress
from owl_core.reporting.report import Effect, Estimate, Line, Rated, Ratings, Side
from owl_core.reporting.scales import Scale
from owl_core.reporting.sentiments import SentimentMatrices
from owl_core.reporting.shares import Census
from owl_core.utils.types import Floats, Ints

FEWEST_RATINGS = 5  # The mean of fewer would mislead, and could give away one person's rating.
_PROMOTER, _DETRACTOR = 9, 6  # A promoter gives at least the first, and a detractor at most the second.
_PSEUDO_COUNTS = np.array([0.75, 1.5, 0.75])  # Of detractors, passives and promoters, for the adjusted Wald interval.
_Z = 1.96
# Where a class is seldom faulted, much of its criticism is misread praise, and so goes with a higher rating. The same
# holds the other way round. So a side that is less than this part of its class is never marked for a contrary effect.
_RARE_SIDE, _CONTRARY = 0.25, {("faulted", 1), ("praised", -1)}


def ratings_of(base: Base, lines: Sequence[Line], scale: Scale, mentions: SentimentMatrices | None) -> Ratings:
    """Relate the ratings to the lines, and to their praise and criticism if there are `mentions`."""
    values = scale.values[base.rows]
    weights = base.census.weights * ~np.isnan(values)
    if (overall := _rated(np.arange(len(values)), values, weights, scale)) is None:
        raise OwlError(
            f"Fewer than {FEWEST_RATINGS} of the texts to report on have a rating in the column “{scale.column}”. "
            "Choose another column, or more rows."
        )
    if mentions and 2 * weights[mentions.is_foreign].sum() > weights.sum():
        mentions = None  # The classes alone can speak for all the texts, and the sentiments for too few.
    return Ratings(
        scale.column,
        (scale.low, scale.high),
        overall,
        tuple(_rated(line.rows, values, weights, scale) for line in lines),
        tuple(effects_of(base.census, lines, values, mentions)),
    )


def effects_of(
    census: Census, lines: Sequence[Line], ratings: Floats, mentions: SentimentMatrices | None
) -> list[Effect]:
    """Return the effects of the classes, or of their praise and criticism, largest first. NaN is no rating."""
    own = [line for line in lines if line.label is not None and not line.is_parent]
    columns = [census.labels.index(line.label) for line in own]
    chances = census.evidence.sharpened(census.answers)[:, columns]
    weights = census.weights * ~np.isnan(ratings)
    sides: dict[Side | None, Sparse] = {None: chances}
    if mentions:
        weights = weights * ~mentions.is_foreign
        mixed = mentions.mixed[:, columns] / 2
        sides = {
            "praised": chances * (mentions.praised[:, columns] + mixed),
            "faulted": chances * (mentions.faulted[:, columns] + mixed),
        }
    design = hstack(list(sides.values()), format="csr")
    kinds = np.repeat(np.arange(len(sides)), len(own))
    fit = regress(design, np.nan_to_num(ratings), weights, kinds, exclusive=not census.evidence.multi_label)

    # A term is as common as its line's corrected share, times the part of that which is on its side.
    totals = census.weights @ design, census.weights @ chances
    found = []
    for term, figures, stands_out in zip(fit.terms.tolist(), fit.effects.T.tolist(), fit.stands_out, strict=True):
        line, side = own[term % len(own)], list(sides)[kinds[term]]
        split = line.sentiment
        part = getattr(split, side).estimate if side and split else totals[0][term] / totals[1][term % len(own)]
        mark = int(np.sign(figures[0]) * stands_out)
        if part < _RARE_SIDE and (side, mark) in _CONTRARY:
            mark = 0
        found.append(Effect(line.name, side, float(line.share.estimate * part), Estimate(*figures), mark))
    return sorted(found, key=lambda each: (not each.mark, -abs(each.size.estimate)))


def _rated(rows: Ints, values: Floats, weights: Floats, scale: Scale) -> Rated | None:
    rows = rows[weights[rows] > 0]
    if len(rows) < FEWEST_RATINGS:
        return None
    values, weights = values[rows], weights[rows] / weights[rows].sum()
    size, mean = max(float(effective_size(weights)), 2), float(weights @ values)
    # One more rating, a point away, keeps the interval open where a few texts happen to agree.
    variance = (weights**2 @ (values - mean) ** 2) * size / (size - 1) + 1 / size**2
    margin = float(stdtrit(size - 1, 0.975) * np.sqrt(variance))
    average = Estimate(mean, max(mean - margin, scale.low), min(mean + margin, scale.high))
    return Rated(len(rows), average, _net_promoter_score(values, weights, size) if scale.fits_nps else None)


def _net_promoter_score(values: Floats, weights: Floats, size: float) -> Estimate:
    """Return the percentage of promoters less that of detractors, with an adjusted Wald interval."""
    shares = np.bincount((values > _DETRACTOR) * 1 + (values >= _PROMOTER), weights, minlength=3)
    total = size + _PSEUDO_COUNTS.sum()
    detractors, _, promoters = (size * shares + _PSEUDO_COUNTS) / total
    score, centre = shares[2] - shares[0], promoters - detractors
    margin = _Z * np.sqrt((promoters + detractors - centre**2) / total)
    ends = min(centre - margin, score), max(centre + margin, score)
    return Estimate(*(100 * np.clip([score, *ends], -1, 1)).tolist())
