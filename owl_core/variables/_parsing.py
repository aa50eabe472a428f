"""Cells as numbers or dates, whether pandas has typed them already or they are still text from a file."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from owl_core._types import Floats

Parser = Callable[["pd.Series[Any]"], Floats]
"""Gives NaN for a cell that is missing, or that it can't read."""

_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "inf", "-inf", "infinity", "#div/0!", "#value!"}
_TRUTHS = dict.fromkeys(["True", "TRUE", "true"], "1") | dict.fromkeys(["False", "FALSE", "false"], "0")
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
    if pd.api.types.is_timedelta64_dtype(values):
        return _durations
    filled = values[~is_gap(values)].drop_duplicates()
    parsers: list[Parser] = [_numbers, _grouped_numbers, _decimal_commas, *(partial(_days, f) for f in _DATE_FORMATS)]
    readable = (
        parse for parse in parsers if not any(np.isnan(parse(part)).any() for part in (filled[:_SAMPLE], filled))
    )
    # Among many numbers, a few stray cells are mistakes to be named when the column is read, not categories.
    mostly_numbers = len(filled) > 20 and np.isnan(_numbers(filled[:1000])).mean() < 0.1
    return next(readable, _numbers if mostly_numbers else None) if len(filled) else None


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
    """Take off what spreadsheets put on a number: a currency, spaces between thousands, other ways to write a minus."""
    text = _text(values).replace(_TRUTHS).str.replace(r"^[$€£¥] ?| ?[$€£¥]$", "", regex=True).str.replace("−", "-")
    text = text.str.replace(r" (\d{3})\b", r"\1", regex=True)
    return text.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def _numbers(values: "pd.Series[Any]") -> Floats:
    cells = values if pd.api.types.is_numeric_dtype(values) else pd.to_numeric(_figures(values), errors="coerce")
    numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped_numbers(values: "pd.Series[Any]") -> Floats:
    text = _figures(values)
    return _numbers(text.str.replace(",", "").where(text.str.fullmatch(r"[+-]?(0|[1-9]\d{0,2}(,\d{3})*)(\.\d+)?")))


def _decimal_commas(values: "pd.Series[Any]") -> Floats:
    text = _figures(values)
    plain = text.str.replace(".", "").str.replace(",", ".")
    return _numbers(plain.where(text.str.fullmatch(r"[+-]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?")))


def _durations(values: "pd.Series[Any]") -> Floats:
    return _numbers(pd.to_timedelta(values, errors="coerce").dt.total_seconds())


def _days(spelling: str, values: "pd.Series[Any]") -> Floats:
    text = _text(values)
    if spelling == "ISO8601":  # On its own, that would take -1.4 for a date.
        text = text.where(text.str.match(r"\d{4}-\d\d"))
    moments = pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)
    return np.asarray((moments.to_numpy().astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
