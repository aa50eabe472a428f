"""Cells as numbers or dates, whether pandas has typed them already or they are still text from a file."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from owl_core.utils.types import Floats

Parser = Callable[["pd.Series[Any]"], Floats]
"""Gives NaN for a cell that is missing, or that it can't read."""

Convention = Literal["point", "comma", "month-first", "day-first"]

_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "inf", "-inf", "infinity", "#div/0!", "#value!"}
_TRUTHS = dict.fromkeys(["True", "TRUE", "true"], "1") | dict.fromkeys(["False", "FALSE", "false"], "0")
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_DAYS: dict[Convention | None, list[str]] = {
    "month-first": ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"],
    "day-first": ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y", "%d.%m.%Y", "%d.%m.%y"],
    None: [
        *("%Y/%m/%d", "%Y.%m.%d", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
        *("%A, %B %d, %Y", "%A, %d %B %Y"),
    ],
}
_LIKE_A_DATE = re.compile(r"\d.*\D.*\d")
_SAMPLE = 50


def find_parser(values: "pd.Series[Any]", conventions: Collection[Convention] = ()) -> Parser | None:
    """Return a parser that reads every cell which isn't a gap. With none, the cells are categories."""
    if pd.api.types.is_numeric_dtype(values):
        return _numbers
    if pd.api.types.is_timedelta64_dtype(values):
        return _durations
    filled, first = filled_cells(values), None
    for convention, parser in parsers_for(filled):
        if convention is None or convention in conventions:
            return parser
        first = first or parser
    if first or len(filled) <= 20:
        return first
    # Among many numbers, a few stray cells are mistakes to be named when the column is read, not categories.
    return next((parse for _, parse in _NUMBERS if np.isnan(parse(filled[:1000])).mean() < 0.1), None)


def filled_cells(values: "pd.Series[Any]") -> "pd.Series[Any]":
    distinct = values.drop_duplicates()
    return distinct[~is_gap(distinct)]


def parsers_for(cells: "pd.Series[Any]") -> Iterator[tuple[Convention | None, Parser]]:
    """Yield each parser that reads all the cells, with the convention that it assumes."""
    if cells.empty:
        return
    dates: list[tuple[Convention | None, Parser]] = []
    if _LIKE_A_DATE.search(first := _text(cells[:1]).iloc[0]):
        dates = [(None, partial(_days, "ISO8601"))] + [
            (convention, partial(_days, day + time))
            for convention, days in _DAYS.items()
            for day, time in product(days, _TIMES)
            if _is_spelled(first, day + time)
        ]
    for convention, parse in [*_NUMBERS, *dates]:
        if not any(np.isnan(parse(part)).any() for part in (cells[:_SAMPLE], cells)):
            yield convention, parse


def _is_spelled(date: str, spelling: str) -> bool:
    try:
        return bool(datetime.strptime(date, spelling))
    except ValueError:
        return False


def reads_numbers(parser: Parser | None) -> bool:
    """Tell a parser of numbers from one of dates, or none."""
    return parser in (_numbers, _grouped_numbers, _decimal_commas)


def is_gap(values: "pd.Series[Any]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers or dates are missing, however that is spelled."""
    if pd.api.types.is_numeric_dtype(values):
        return values.isna() | values.isin([np.inf, -np.inf])
    return values.isna() | _text(values).str.casefold().isin(_GAPS)


def as_categories(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return cells as text, so that 1, "1.0" and True are the same. Only an empty cell is missing: `None` is a name."""
    text = _text(values).replace(_TRUTHS).str.replace(r"^([+-]?\d+)\.0+$", r"\1", regex=True)
    return text.where(values.notna() & (text != ""))


def _text(values: "pd.Series[Any]") -> "pd.Series[str]":
    return values.astype(str).str.normalize("NFKC").str.strip()


def _figures(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Take off what spreadsheets put on a number: its unit, marks between thousands, other ways to write a minus."""
    has_power = values.astype(str).str.contains("[¹²³⁰-⁹]")  # Normalised, 10³ would be 103.
    text = _text(values).mask(has_power).replace(_TRUTHS).str.replace("−", "-")
    text = text.str.replace(r"^([-+(]?)[$€£¥] ?", r"\1", regex=True).str.replace(r" ?[$€£¥%](\)?)$", r"\1", regex=True)
    text = text.str.replace(r"[ '’](\d{3})\b", r"\1", regex=True)
    return text.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def _numbers(values: "pd.Series[Any]") -> Floats:
    cells = values if pd.api.types.is_numeric_dtype(values) else pd.to_numeric(_figures(values), errors="coerce")
    numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped_numbers(values: "pd.Series[Any]") -> Floats:
    text = _figures(values)
    grouped = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
    return _numbers(text.mask(grouped, text.str.replace(",", "")))


def _decimal_commas(values: "pd.Series[Any]") -> Floats:
    if pd.api.types.is_numeric_dtype(values):  # Another table may have typed the column: its 1.234 is no thousand.
        return _numbers(values)
    text = _figures(values)
    plain = text.str.replace(".", "").str.replace(",", ".")
    return _numbers(plain.where(text.str.fullmatch(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?")))


def _durations(values: "pd.Series[Any]") -> Floats:
    return _numbers(pd.to_timedelta(values, errors="coerce").dt.total_seconds())


def _days(spelling: str, values: "pd.Series[Any]") -> Floats:
    text = _text(values)
    if spelling == "ISO8601":  # On its own, that would take -1.4 for a date.
        text = text.where(text.str.match(r"\d{4}-\d\d"))
    moments = pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)
    return np.asarray((moments.to_numpy().astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


_NUMBERS: list[tuple[Convention | None, Parser]] = [
    ("point", _numbers),
    ("point", _grouped_numbers),
    ("comma", _decimal_commas),
]
