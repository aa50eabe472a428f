"""The formats in which a column may write its dates.

pandas tells the layout from one cell, and converts the whole column by it. Guessing cell by cell, as dateutil does,
would read 01/02/2024 with the month first beside 13/02/2024.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from owl_core.utils.types import Dates, Floats

_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S %z", " %I:%M %p", " %I:%M:%S %p"]
_CONVENTIONS: dict[str, Dates] = {"mdY": "month-first", "dmY": "day-first"}
_ISO = "ISO8601"
_LIKE_A_DATE = re.compile(r"\d.*\D.*\d")
_TIME = re.compile(r" \d\d?:\d\d.*")
_FIRST_USUAL_YEAR, _USUAL_YEARS_AHEAD, _MOST_YEARS_AHEAD = 1969, 10, 50


@dataclass(frozen=True)
class DateFormat:
    """As a parser, it gives the days since 1970."""

    pattern: str
    convention: Dates | None = None
    last_year: int | None = None
    """Years of two digits fall in the hundred years that end with this one."""

    def __call__(self, values: "pd.Series[Any]") -> Floats:
        seconds = self.read(values).to_numpy().astype("datetime64[s]")
        return np.asarray((seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D"))

    def read(self, values: "pd.Series[Any]") -> "pd.Series[pd.Timestamp]":
        text = values.astype(str).str.normalize("NFKC").str.strip()
        if self.pattern == _ISO:  # On its own, that would take -1.4 for a date.
            text = text.where(text.str.match(r"\d{4}-\d\d"))
        moments = pd.to_datetime(text, format=self.pattern, errors="coerce", utc=True).dt.tz_localize(None)
        if self.last_year is None:
            return moments
        century, years = pd.DateOffset(years=100), moments.dt.year
        moments = moments.mask(years > self.last_year, moments - century)
        return moments.mask(years <= self.last_year - 100, moments + century)

    def with_century(self, cells: "pd.Series[Any]") -> Self:
        """Keep years of two digits closest together: 30 to 99 are births in the past, and 25 to 55 are debts due."""
        if "%y" not in self.pattern or not len(years := self.read(cells).dt.year.dropna().unique()):
            return self
        now = date.today().year

        def spread(last: int) -> tuple[float, int]:
            return np.ptp((last - years) % 100), abs(last - now - _USUAL_YEARS_AHEAD)

        return replace(self, last_year=min(range(now, now + _MOST_YEARS_AHEAD), key=spread))

    def doubtful_century(self, cells: "pd.Series[Any]") -> tuple[str, int] | None:
        """Return the first cell whose two digits could well mean another century, and the year that it is read as."""
        if self.last_year is None:
            return None
        years = self.read(cells).dt.year.to_numpy()
        is_long = np.nanmax(years) - np.nanmin(years) > _MOST_YEARS_AHEAD  # Then a future date may be an early birth.
        latest = date.today().year + (0 if is_long else _USUAL_YEARS_AHEAD)
        doubtful = np.flatnonzero((years < _FIRST_USUAL_YEAR) | (years > latest))
        return (cells.iloc[doubtful[0]], int(years[doubtful[0]])) if len(doubtful) else None


def formats_like(example: str, cells: "pd.Series[Any]") -> list[DateFormat]:
    """Return the formats in which `example`, one of the cells, may be written."""
    if not _LIKE_A_DATE.search(example):
        return []
    return [DateFormat(_ISO)] + [
        DateFormat(day + time, convention).with_century(cells)
        for day, convention in _layouts(_TIME.sub("", example))
        for time in _TIMES
        if _fits(example, day + time)
    ]


def _layouts(day: str) -> Iterator[tuple[str, Dates | None]]:
    """pandas knows no years of two digits, misses “PM”, and takes “May” for a name in full."""
    year, day = ("%Y", day) if re.search(r"\d{4}", day) else ("%y", f"{day[:-2]}2000")
    with warnings.catch_warnings(action="ignore"):  # They say that the day can't come first, or must.
        guesses = [guess_datetime_format(day, dayfirst=first) or "" for first in (False, True)]
    for layout in dict.fromkeys(guess.replace("%B", month) for guess in guesses for month in ("%b", "%B")):
        order = "".join(re.findall("%([dmbBY])", layout))
        if len(order) == 3 and order != "Ydm" and not layout.startswith("%m."):  # With dots, the day comes first.
            yield layout.replace("%Y", year), _CONVENTIONS.get(order)


def _fits(cell: str, pattern: str) -> bool:
    try:
        return bool(datetime.strptime(cell, pattern))
    except ValueError:
        return False
