"""Parse cells as numbers, dates or categories, whether they are typed already or still text from a file."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from owl_core.tables.dates import date_formats
from owl_core.utils.types import Floats

Parser = Callable[["pd.Series[Any]"], Floats]
"""Converts a column to numbers, with NaN for a cell that is missing or unreadable."""

Convention = Literal["point", "comma", "month-first", "day-first"]
Reading = tuple[Convention | None, Parser]
"""A parser, and the convention that it assumes."""

_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "inf", "-inf", "infinity", "#div/0!", "#value!"}
_GAPS |= {"0000-00-00", "0000-00-00 00:00:00"}
_TRUTHS = dict.fromkeys(["True", "TRUE", "true"], "1") | dict.fromkeys(["False", "FALSE", "false"], "0")
_SAMPLE = 50


def find_parser(values: "pd.Series[Any]", conventions: Collection[Convention] = ()) -> Parser | None:
    """Return a parser that reads all the filled cells as numbers or dates, or None if they are categories."""
    if pd.api.types.is_numeric_dtype(values):
        return _numbers
    if pd.api.types.is_timedelta64_dtype(values):
        return _durations
    filled = filled_cells(values)
    if (parser := preferred(readings_of(filled), conventions)) or len(filled) <= 20:
        return parser
    # Among many numbers or dates, a few stray cells are mistakes to be named when the column is read, not categories.
    sample = filled[:1000]
    best_date_format = min(date_formats(sample), key=lambda each: int(np.isnan(each(sample)).sum()), default=None)
    parsers = [*(parse for _, parse in _NUMBERS), best_date_format]
    return next((parse for parse in parsers if parse and np.isnan(parse(sample)).mean() < 0.1), None)


def preferred(readings: Iterable[Reading], conventions: Collection[Convention]) -> Parser | None:
    """Return the first parser that follows the conventions, or the very first if none does."""
    first = None
    for convention, parser in readings:
        if convention is None or convention in conventions:
            return parser
        first = first or parser
    return first


def filled_cells(values: "pd.Series[Any]") -> "pd.Series[Any]":
    distinct = values.drop_duplicates()
    return distinct[~is_gap(distinct)]


def readings_of(cells: "pd.Series[Any]") -> Iterator[Reading]:
    """Yield each way to read all the cells."""
    if cells.empty:
        return
    dates: list[Reading] = [(each.order, each) for each in date_formats(cells)]
    for convention, parse in [*_NUMBERS, *dates]:
        if not any(np.isnan(parse(part)).any() for part in (cells[:_SAMPLE], cells)):
            yield convention, parse


def read_numbers(values: "pd.Series[Any]") -> Floats:
    """Read cells as numbers, by the convention that reads most of them. The other cells get NaN."""
    return min((parse(values) for _, parse in _NUMBERS), key=lambda numbers: np.isnan(numbers).sum())


def reads_numbers(parser: Parser | None) -> bool:
    """Tell whether a parser reads numbers, rather than dates."""
    return parser in [parse for _, parse in _NUMBERS]


def is_gap(values: "pd.Series[Any]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers or dates are missing, however that is written."""
    if pd.api.types.is_numeric_dtype(values):
        return values.isna() | values.isin([np.inf, -np.inf])
    return values.isna() | _text(values).str.casefold().isin(_GAPS)


def as_categories(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return cells as keys that ignore letter case and spacing, and under which 1, "1.0" and True are the same.

    Only an empty cell is missing: `None` is a name.
    """
    text = _text(values).str.casefold().str.replace(r"\s+", "", regex=True)
    text = text.replace(_TRUTHS).str.replace(r"^([+-]?\d+)\.0+$", r"\1", regex=True)
    return text.where(values.notna() & (text != ""))


def _text(values: "pd.Series[Any]") -> "pd.Series[str]":
    return values.astype(str).str.normalize("NFKC").str.strip()


def _figures(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Strip spreadsheet formatting from numbers: units, thousands separators, and other ways to write a minus."""
    has_power = values.astype(str).str.contains("[¹²³⁰-⁹]")  # Normalised, 10³ would be 103.
    text = _text(values).mask(has_power).replace(_TRUTHS).str.replace("−", "-")
    text = text.str.replace(r"^([-+(]?)[$€£¥] ?", r"\1", regex=True).str.replace(r" ?[$€£¥%](\)?)$", r"\1", regex=True)
    text = text.str.replace(r"[ '’](\d{3})\b", r"\1", regex=True)
    return text.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def _finite(values: "pd.Series[Any]") -> Floats:
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _numbers(values: "pd.Series[Any]") -> Floats:
    return _finite(values if pd.api.types.is_numeric_dtype(values) else _figures(values))


def _grouped_numbers(values: "pd.Series[Any]") -> Floats:
    text = _figures(values)
    grouped = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
    return _finite(text.mask(grouped, text.str.replace(",", "")))


def _decimal_commas(values: "pd.Series[Any]") -> Floats:
    if pd.api.types.is_numeric_dtype(values):  # Another table may have typed the column: its 1.234 is no thousand.
        return _finite(values)
    text = _figures(values)
    pointed = text.str.replace(".", "").str.replace(",", ".")
    return _finite(pointed.where(text.str.fullmatch(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?")))


def _durations(values: "pd.Series[Any]") -> Floats:
    return _finite(pd.to_timedelta(values, errors="coerce").dt.total_seconds())


_NUMBERS: list[Reading] = [("point", _numbers), ("point", _grouped_numbers), ("comma", _decimal_commas)]
