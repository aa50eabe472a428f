"""Cells as numbers or dates, whether pandas has typed them already or they are still text from a file."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from owl_core._types import Floats

Parser = Callable[["pd.Series[Any]"], Floats]
"""Gives NaN for a cell that is missing, or that it can't read."""

_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
_DATE_FORMATS = [
    "ISO8601",
    *(
        day + time
        for day in ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y")
        for time in ("", " %H:%M", " %H:%M:%S")
    ),
]
_SAMPLE = 50


def find_parser(values: "pd.Series[Any]") -> Parser | None:
    """Return the first parser that reads every cell which isn't a gap. With none, the cells are categories."""
    if pd.api.types.is_numeric_dtype(values):
        return _numbers
    filled = values[~is_gap(values)].drop_duplicates()
    parsers: list[Parser] = [_numbers, _grouped_numbers, _decimal_commas, *(partial(_days, f) for f in _DATE_FORMATS)]
    readable = (
        parse for parse in parsers if not any(np.isnan(parse(part)).any() for part in (filled[:_SAMPLE], filled))
    )
    return next(readable, None) if len(filled) else None


def reads_numbers(parser: Parser | None) -> bool:
    """Tell a parser of numbers from one of dates, or none."""
    return parser in (_numbers, _grouped_numbers, _decimal_commas)


def is_gap(values: "pd.Series[Any]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers or dates are missing, however that is spelled."""
    if pd.api.types.is_numeric_dtype(values):
        return values.isna() | values.isin([np.inf, -np.inf])
    return values.isna() | _text(values).str.casefold().isin(_GAPS)


def as_categories(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return cells as text, so that 1, 1.0 and "1" are the same. Only an empty cell is missing: `None` is a name."""
    text = _text(values)
    if pd.api.types.is_float_dtype(values):
        text = text.str.removesuffix(".0")
    return text.where(values.notna() & (text != ""))


def _text(values: "pd.Series[Any]") -> "pd.Series[str]":
    return values.astype(str).str.strip()


def _numbers(values: "pd.Series[Any]") -> Floats:
    cells = values if pd.api.types.is_numeric_dtype(values) else pd.to_numeric(_text(values), errors="coerce")
    numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped_numbers(values: "pd.Series[Any]") -> Floats:
    text = _text(values)
    return _numbers(text.str.replace(",", "").where(text.str.fullmatch(r"[+-]?(0|[1-9]\d{0,2}(,\d{3})*)(\.\d+)?")))


def _decimal_commas(values: "pd.Series[Any]") -> Floats:
    text = _text(values)
    plain = text.str.replace(".", "").str.replace(",", ".")
    return _numbers(plain.where(text.str.fullmatch(r"[+-]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?")))


def _days(spelling: str, values: "pd.Series[Any]") -> Floats:
    moments = pd.to_datetime(_text(values), format=spelling, errors="coerce", utc=True)
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(dtype=np.float64, na_value=np.nan)
