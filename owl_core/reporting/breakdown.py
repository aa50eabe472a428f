"""Shares by the values of a column or by period, with the differences that stand out from the noise."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaincc

from owl_core.errors import OwlError
from owl_core.reporting.intervals import Sparse
from owl_core.reporting.shares import Census, Groups
from owl_core.results import Share
from owl_core.tables.dates import Unit
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import counted
from owl_core.utils.types import Floats, Ints

Mark = Literal["higher", "lower"]

MOST_VALUES, FEW_ROWS = 12, 30
OTHERS, EMPTY = "all others", "(empty)"
_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_LONGEST_SPANS: dict[Unit, int] = {"day": 31, "week": 30 * 7, "month": 5 * 365, "quarter": 15 * 365}  # In days.
_RISK = 0.05  # The accepted risk of marking anything in a breakdown where nothing differs.
_BORNE_OUT = 0.95  # The part of a difference in the scores that the corrected shares must show too.


@dataclass(frozen=True, eq=False)
class Part:
    """The rows that have one value of a column, with the classes' shares among them."""

    value: str | pd.Timestamp
    """A period is its first day. Rows without a value have `EMPTY`, and those of the rarer values `OTHERS`."""
    rows: Ints
    shares: dict[str | None, Share]
    marked: dict[str | None, Mark]
    """The classes that are surely more or less common here than in the other rows."""

    @property
    def is_small(self) -> bool:
        """Whether the rows are too few for their shares to tell much."""
        return len(self.rows) < FEW_ROWS


def breakdown(census: Census, values: pd.Series, groups: Groups | None = None, most: int = MOST_VALUES) -> list[Part]:
    """Split the rows by `values`, one for each. Periods come in order, and other values largest first.

    Beyond the `most` largest, values are joined, but periods never. `OTHERS` and `EMPTY` come last.
    """
    if len(values) != len(census):
        raise OwlError(f"Got {counted(len(values), 'value')} for {counted(len(census), 'text')}. Give one a text.")
    split, overall, scores = _split(values, most), census.shares(groups=groups), census.scores(groups)
    parts, moments = [], _moments(scores)
    for value, rows in split:
        shares = census.shares(rows, groups)
        gaps, chances = _differences(scores[rows].sum(axis=0), len(rows), len(census), moments)
        # When a class grows, so do the scores of those that it is mistaken for. Their corrected shares don't.
        corrected = np.array([shares[label].estimate - overall[label].estimate for label in overall])
        stands_out = (chances < _RISK / (len(split) * len(overall))) & (corrected * gaps >= _BORNE_OUT * gaps**2)
        marked: dict[str | None, Mark] = {
            label: "higher" if gap > 0 else "lower"
            for label, gap, is_marked in zip(overall, gaps, stands_out, strict=True)
            if is_marked
        }
        parts.append(Part(value, rows, shares, marked))
    return parts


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
    is_dates = pd.api.types.is_datetime64_any_dtype(values)
    codes, names = pd.factorize(values if is_dates else values.astype("str").str.strip().replace("", None), sort=True)
    rows = group_positions(codes) if len(codes) else {}
    order = np.arange(len(names)) if is_dates else np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    shown = order if is_dates or len(order) <= most + 1 else order[:most]
    rest = [(OTHERS, np.flatnonzero(np.isin(codes, order[len(shown) :]))), (EMPTY, np.flatnonzero(codes < 0))]
    return [*((names[code], rows[code]) for code in shown.tolist()), *(each for each in rest if len(each[1]))]


def _moments(scores: Sparse) -> tuple[Floats, Floats, Floats]:
    """Return each column's mean, variance and skewness."""
    mean, second, third = (scores.power(power).sum(axis=0) / max(scores.shape[0], 1) for power in (1, 2, 3))
    variance = np.maximum(second - mean**2, 1e-12)
    return mean, variance, (third - 3 * mean * second + 2 * mean**3) / variance**1.5


def _differences(sums: Floats, size: int, total: int, moments: tuple[Floats, Floats, Floats]) -> tuple[Floats, Floats]:
    """Return how far a part's mean scores are from all rows', and how often a random part's would be as far.

    The classifier's errors are the same in every part, so they cancel. A rare class's sum is far from normal, so it
    is taken to have the gamma distribution with the first three moments of sampling without replacement.
    """
    mean, variance, skewness = moments
    excess, pairs = sums - size * mean, size * (total - size) / max(total - 1, 1)
    if not pairs or total < 3:
        return excess / size, np.ones(len(sums))
    distance = np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(pairs * variance)  # Rows are whole.
    skew = np.sign(excess) * skewness * (total - 2 * size) / (total - 2) / np.sqrt(pairs)
    shape = 4 / np.maximum(skew**2, 1e-4)
    long_side = gammaincc(shape, shape + distance * np.sqrt(shape))
    short_side = gammainc(shape, np.maximum(shape - distance * np.sqrt(shape), 0))
    return excess / size, np.where(distance > 0, 2 * np.where(skew > 0, long_side, short_side), 1)
