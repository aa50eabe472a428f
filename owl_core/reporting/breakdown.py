"""Shares by the values of a column or by period, with the differences that stand out from the noise."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincc

from owl_core.errors import OwlError
from owl_core.reporting.census import Census, Groups, positions
from owl_core.reporting.matrices import Sparse, effective_size
from owl_core.reporting.values import ranks, tidied
from owl_core.results import Share
from owl_core.tables.dates import Unit
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import counted
from owl_core.utils.types import Flags, Floats, Ints

Mark = Literal["higher", "lower"]

MOST_VALUES, FEW_ROWS = 12, 30
OTHERS, EMPTY = "all others", "(empty)"
_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_LONGEST_SPANS: dict[Unit, int] = {"day": 31, "week": 30 * 7, "month": 5 * 365, "quarter": 15 * 365}  # In days.
_RISK = 0.05  # This is the family-wise error rate: the risk of marking anything at all where nothing differs.
# When a class grows, so do the probabilities of those that it is mistaken for, but their estimated shares don't. A
# difference in the probabilities therefore counts only if the estimated shares show at least this part of it.
_BORNE_OUT = 0.6


@dataclass(frozen=True, eq=False)
class Part:
    """The rows that have one value of a column, with the classes' shares among them."""

    value: str | pd.Timestamp
    """A period is its first day. Rows without a value have `EMPTY`, and those of the rarer values `OTHERS`."""
    rows: Ints
    shares: dict[str | None, Share]
    marked: dict[str | None, Mark]
    """The classes that are surely more or less common here than in the other rows."""
    is_small: bool
    """Whether the rows are too few for their shares to tell much."""


def breakdown(census: Census, values: pd.Series, groups: Groups | None = None, most: int = MOST_VALUES) -> list[Part]:
    """Split the rows by `values`, one for each. Numbers and scales keep their order, and others come largest first.

    More than `most` numbers are banded. Of other values, those beyond the `most` largest are joined. Dates and
    categoricals are never joined, and come in their own order. `OTHERS` and `EMPTY` come last.
    """
    if len(values) != len(census):
        raise OwlError(f"Got {counted(len(values), 'value')} for {counted(len(census), 'text')}. Give one a text.")
    split = _split(values, most)
    comparisons = 1 if len(split) == 2 else len(split)  # Two parts are compared only with each other.
    return [
        Part(
            value,
            rows,
            census.shares(rows, groups),
            differences(census, rows, groups=groups, comparisons=comparisons),
            float(effective_size(census.weights[rows])) < FEW_ROWS,
        )
        for value, rows in split
    ]


def periods(dates: pd.Series, unit: Unit) -> pd.Series:
    """Return the first day of each date's period, in the date's own time zone. Weeks start on Monday."""
    if unit not in _FREQUENCIES:
        raise OwlError(f"A period is a day, a week, a month, a quarter or a year. It can't be {unit!r}.")
    return pd.Series(dates.dt.tz_localize(None).dt.to_period(_FREQUENCIES[unit]).dt.start_time)


def last_day(moment: pd.Timestamp, unit: Unit) -> date:
    return moment.to_period(_FREQUENCIES[unit]).end_time.date()


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def period_name(start: date, period: str) -> str:
    names = {"month": f"{start:%B %Y}", "quarter": f"Q{(start.month + 2) // 3} {start.year}", "year": str(start.year)}
    return names.get(period, day(start))


def period_in_words(name: str, period: str) -> str:
    return f"the week of {name}" if period == "week" else name


def default_unit(dates: pd.Series) -> Unit:
    """Return the shortest period of which a chart can show all."""
    days = (dates.max() - dates.min()).days if dates.notna().any() else 0
    return next((unit for unit, longest in _LONGEST_SPANS.items() if days < longest), "year")


def _split(values: pd.Series, most: int) -> list[tuple[str | pd.Timestamp, Ints]]:
    is_series = pd.api.types.is_datetime64_any_dtype(values) or isinstance(values.dtype, pd.CategoricalDtype)
    codes, names = pd.factorize(values if is_series else tidied(values, most), sort=True)
    rows, shown = group_positions(codes) if len(codes) else {}, np.arange(len(names))
    if not is_series:
        largest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
        shown = largest if len(largest) <= most + 1 else largest[:most]
        places = ranks(names[shown].tolist())
        shown = shown[np.lexsort((shown * np.isfinite(places), places))]  # Ties on a scale go by their names.
    rest = [(OTHERS, np.flatnonzero((codes >= 0) & ~np.isin(codes, shown))), (EMPTY, np.flatnonzero(codes < 0))]
    return [*((names[code], rows[code]) for code in shown.tolist()), *(each for each in rest if len(each[1]))]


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
