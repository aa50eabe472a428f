"""Writing an Excel workbook.

A text is written as a text cell, so it never runs as a formula, and nothing is cut to fit.
"""

import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from itertools import count
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.cells import as_text, texts, values
from owl_core.tables.columns import LABEL_NAMES, TEXT_NAMES, ending_in

_MOST_ROWS = 1_048_575  # Below the header.
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
_WIDTHS = (10, 60)
_REMEDY = "Choose CSV instead."

_NUMBER = re.compile(r"(?!-0(\.0*)?$)-?(0|[1-9][0-9]*)(\.(?P<decimals>[0-9]{1,20}))?")
_CODE = re.compile(rf"0[0-9]+|[0-9]{{{_MOST_DIGITS + 1},}}")
_MOMENT = re.compile(r"(19[1-9]|[2-9][0-9]{2})[0-9]-[0-9]{2}-[0-9]{2}(?P<time>T[0-9]{2}:[0-9]{2}:[0-9]{2})?")
_BEFORE_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4})")
_TEXT_COLUMNS = (*TEXT_NAMES, *LABEL_NAMES, "prediction")

_Cell = tuple[str | float | datetime, str]
"""A value and its number format."""


def check_fit(table: pd.DataFrame) -> None:
    """Refuse a table that has more rows, more columns or longer cells than Excel can hold."""
    check_rows(len(table))
    if len(table.columns) > _MOST_COLUMNS:
        raise OwlError(f"A sheet holds at most {_MOST_COLUMNS:,} columns. {_REMEDY}")
    for name, cells in table.reset_index(drop=True).items():
        if cells.dtype.kind in "biuf":
            continue
        column = texts(cells)
        long = column[column.str.len() > _MOST_CHARACTERS // 2]  # Excel counts an emoji as two.
        for row, text in [(1, str(name)), *zip(long.index + 2, long, strict=True)]:
            if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
                raise OwlError(
                    f"A cell in Excel holds at most {_MOST_CHARACTERS:,} characters, "
                    f"and row {row} of “{str(name)[:40]}” has more. {_REMEDY}"
                )


def write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import XlsxFileError

    gathered, rows = [], 0
    for chunk in chunks:
        gathered.append(chunk)
        check_rows(rows := rows + len(chunk))
    table = pd.concat(gathered, ignore_index=True)
    check_fit(table)
    file, stand_in = io.BytesIO(), _stand_in(strings := as_text(table))
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
        ):
            _fill(book, table, strings, partial(_BEFORE_ESCAPE.sub, stand_in))
    except (OSError, XlsxFileError) as error:
        raise OwlError(f"The workbook can't be made: {error}. Set TMPDIR to a roomy folder.") from error
    yield file.getvalue() if stand_in == "_" else _with_underscores(file, stand_in)


def _fill(book: Any, table: pd.DataFrame, strings: pd.DataFrame, marked: Callable[[str], str]) -> None:
    sheet, heading = book.add_worksheet(), book.add_format({"bold": True, "num_format": "@"})
    style = cache(lambda format: book.add_format({"num_format": format}))
    sheet.freeze_panes(1, 0)
    columns = []
    for place, ((name, column), (_, written)) in enumerate(zip(table.items(), strings.items(), strict=True)):
        longest = max(map(len, [str(name), *written.head(100)]))
        sheet.set_column(place, place, min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1]))
        sheet.write_string(0, place, marked(str(name)), heading)
        columns.append(_cells(str(name), column, written.tolist()))
    for row, cells in enumerate(zip(*columns, strict=True), start=1):
        for place, (value, format) in enumerate(cells):
            if not isinstance(value, str):
                sheet.write(row, place, value, style(format))
            elif value:  # `write` would make a formula or a link of some.
                sheet.write_string(row, place, marked(value), style(format if len(value) < 256 else "General"))


def _cells(name: str, column: "pd.Series[Any]", written: list[str]) -> Iterable[_Cell]:
    if not isinstance(column.dtype, pd.StringDtype):
        return map(_typed, values(column), written)
    if ending_in([name], _TEXT_COLUMNS) or any(map(_CODE.fullmatch, written)):
        return ((text, "@") for text in written)
    # CSV has no types. A column holds numbers or dates if most of it does, and none of it would lose a digit.
    mostly = 2 * sum(not isinstance(_parsed(text)[0], str) for text in written) >= sum(map(bool, written))
    return map(_parsed, written) if mostly else ((text, "@") for text in written)


def _typed(value: object, text: str) -> _Cell:
    if isinstance(value, bool) or (isinstance(value, float) and abs(value) < float("inf")):
        return value, "General"
    return (text, "@") if type(value) is str else _parsed(text)


def _parsed(text: str) -> _Cell:
    """Return a number or a date if Excel can show it just as it is written, or else the text."""
    if (number := _NUMBER.fullmatch(text)) and len(text.replace(".", "").lstrip("-0")) <= _MOST_DIGITS:
        return float(text), f"0.{'0' * len(number['decimals'])}" if number["decimals"] else "0"
    if moment := _MOMENT.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text), "yyyy-mm-dd hh:mm:ss" if moment["time"] else "yyyy-mm-dd"
    return text, "@"


def _stand_in(table: pd.DataFrame) -> str:
    """Return an unused character to stand in for each `_` that starts a sequence such as `_x000D_`.

    Excel reads such a sequence as an escape. xlsxwriter fails to protect one that overlaps another, so the text would
    be read back changed. `_with_underscores` later replaces the stand-in with a properly escaped underscore.
    """
    text = "\n".join([*map(str, table.columns), *table.to_numpy().flat])
    return next(char for char in map(chr, count(0xE000)) if char not in text) if _BEFORE_ESCAPE.search(text) else "_"


def _with_underscores(workbook: io.BytesIO, stand_in: str) -> bytes:
    with ZipFile(workbook) as marked, ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as escaped:
        for name in marked.namelist():
            escaped.writestr(name, marked.read(name).replace(stand_in.encode(), b"_x005F_"))
    return file.getvalue()


def check_rows(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise OwlError(f"A sheet holds at most {_MOST_ROWS:,} rows below its header. {_REMEDY}")
