"""Shares by the values of a column or by period, with the differences that stand out from the noise."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.reporting.differences import Mark, differences
from owl_core.reporting.matrices import effective_size
from owl_core.reporting.shares import Census, Groups
from owl_core.reporting.values import ranks, tidied
from owl_core.results import Share
from owl_core.tables.dates import Unit
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import counted
from owl_core.utils.types import Ints

MOST_VALUES, FEW_ROWS = 12, 30
OTHERS, EMPTY = "all others", "(empty)"
_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_LONGEST_SPANS: dict[Unit, int] = {"day": 31, "week": 30 * 7, "month": 5 * 365, "quarter": 15 * 365}  # In days.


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
