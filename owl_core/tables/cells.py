"""Convert typed cells, such as those of JSON Lines and Parquet, to text or JSON."""

import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.utils.text import as_strings

ABSENT = object()
"""The cell of a JSON row that lacks the key, which is not the same as null."""

_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Number(str):
    """A JSON number as it was written, since a float would change `1.10`, or a long one's last digits."""

    __slots__ = ()


class Moment(str):
    """A date that was read from a sheet, in ISO 8601. It becomes a date again when it is written to a sheet."""

    __slots__ = ()


def as_string(value: object) -> str:
    """Return one value as a string. A `Number` keeps its type, so that it can be written back as a number."""
    return value if isinstance(value, Number) else as_strings(["" if value is None else _text(value)])[0]


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with every cell a string. A missing value is empty, and a nested one is JSON."""
    columns = {position: texts(column).fillna("") for position, (_, column) in enumerate(table.items())}
    return pd.DataFrame(columns).set_axis(table.columns, axis="columns")


def texts(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Return a column as strings. Missing values stay missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype(str)
    cells = values(column)
    strings = pd.Series(as_strings(map(_text, cells)), index=column.index, dtype=str)
    return strings.mask(np.array([cell is None or cell is ABSENT for cell in cells], dtype=bool))


def values(column: "pd.Series[Any]") -> list[Any]:
    """Return a column as Python's own values, with None for a missing one."""
    size = getattr(column.dtype, "itemsize", 8) if column.dtype.kind == "f" else 8
    if size < 8:  # Widening a short float would turn 0.1 into 0.10000000149.
        column = pd.Series(column.to_numpy(f"f{size}", na_value=math.nan).astype(str).astype(float))
    array: Any = column.array
    try:
        cells = array.__arrow_array__().to_pylist() if isinstance(column.dtype, pd.ArrowDtype) else column.tolist()
    except (ValueError, OverflowError) as error:
        raise OwlError(f"The column “{column.name}” has a value that only Parquet can hold: {error}.") from error
    return [None if _is_missing(cell) else cell for cell in cells]


def as_json(value: object) -> str:
    try:
        return _json(value)
    except RecursionError as error:
        raise OwlError("A value is nested too deeply to be written. Flatten it, or leave its column out.") from error


def _json(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case Number() | int() | Decimal():
            return str(value)
        case float() if math.isfinite(value):
            return repr(value)
        case dict():
            return "{" + ", ".join(f"{_quoted(key)}: {_json(inner)}" for key, inner in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
    return "null" if _is_missing(value) else _quoted(_text(value))


def _text(value: object) -> str:
    match value:
        case bool() | dict() | list() | tuple():
            return as_json(value)
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def _is_missing(value: object) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value))
