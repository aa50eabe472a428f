"""Read one sheet of an xlsx, xls or ods workbook, with each cell as a spreadsheet shows it."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from owl_core.errors import Option, OwlError
from owl_core.tables.cells import Moment, Number
from owl_core.tables.columns import listed
from owl_core.tables.formats import archive
from owl_core.tables.formats.base import TableFile
from owl_core.tables.formats.layout import Row, lay_out
from owl_core.tables.formats.sheet_details import Details, MalformedError, Sheets, xls_sheet, zipped_sheets
from owl_core.tables.source import Origin, Source
from owl_core.utils import limits

_ESCAPED_EMOJI = re.compile("_x(D[89AB][0-9A-F]{2})__x(D[C-F][0-9A-F]{2})_")
_DECIMALS = re.compile(r"0+\.(0+)")
_MASK = re.compile(r'(0|\\.|"[^"]*"|[-/() ])+')
_MASK_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|(.)')


def recognises(source: Source) -> bool:
    return archive.recognises(source) or source.read(4) == b"\xd0\xcf\x11\xe0"


def sheets_in(source: Source) -> list[str]:
    """Return the names of the sheets that are visible and not empty."""
    with _opened(source) as (book, details):
        return _filled_sheets(book, details)


def read(source: Source) -> TableFile:
    name, wanted = source.name, source.options.sheet
    with _opened(source) as (book, details):
        names = [each for each in book.sheet_names if each in details]  # A chart may have a sheet to itself.
        if wanted is None:
            if not (found := _filled_sheets(book, details)):
                raise OwlError(f"{name} is empty. It needs a row of column names, and then one text a row.")
            if len(found) > 1:
                raise OwlError(f"{name} has several sheets: {listed(found)}. Choose one with ", Option.SHEET, ".")
        elif not (found := [each for each in names if each.strip().casefold() == wanted.strip().casefold()]):
            raise OwlError(f"{name} has no sheet “{wanted}”. Give ", Option.SHEET, f" one of: {listed(names)}.")
        chosen = details[sheet := wanted if wanted in found else found[0]](True)
        chosen.check_size(name)
        rows = _rows(book.get_sheet_by_name(sheet, load_merged_cells=chosen.merged is None), chosen)
    return lay_out(rows.__iter__, Origin(name, "row"), source, object, list(chosen.notes(name)))


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, Sheets]]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, XmlError, ZipError

    limits.check_size(source.size, source.name)
    try:
        details = zipped_sheets(source) if archive.recognises(source) else None
        with CalamineWorkbook.from_filelike(io.BytesIO(source.read(source.size))) as book:
            yield book, _xls_sheets(source, book) if details is None else details
    except (MalformedError, *archive.DAMAGE) as error:
        raise _refusal(source) from error
    except CalamineError as error:
        if type(error) not in (CalamineError, PasswordError, XmlError, ZipError):
            raise  # Its other errors are about how it was called, and say nothing of the file.
        raise _refusal(source) from error


def _refusal(source: Source) -> OwlError:
    return OwlError(
        f"{source.name} is damaged, locked with a password, or not a workbook. "
        "Open it in a spreadsheet, and save it as “Excel Workbook (.xlsx)” or “CSV UTF-8”."
    )


def _xls_sheets(source: Source, book: Any) -> Sheets:
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return {sheet.name: partial(xls_sheet, source, sheet.name, sheet.height) for sheet in sheets}


def _filled_sheets(book: Any, details: Sheets) -> list[str]:
    from python_calamine import SheetVisibleEnum

    visible = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
    return [name for name in visible if name in details and details[name](False).size]


def _rows(sheet: Any, details: Details) -> list[Row]:
    """Return a sheet's rows as text.

    A merged cell's value is repeated downwards, but not across, where it would turn a title into a header.
    """
    from python_calamine import CellError

    top, left = sheet.start or (0, 0)
    grid = {}
    for row, values in enumerate(sheet.to_python(preserve_errors=True), start=top):
        cells = {(row, column): value for column, value in enumerate(values, start=left)}
        details.errors |= {at: value.value for at, value in cells.items() if isinstance(value, CellError)}
        grid[row] = [
            details.errors.get(at) or _shown(details.exact.get(at, value), details.formats.get(at, ""))
            for at, value in cells.items()
        ]
    for (first, column), (last, _) in sheet.merged_cell_ranges if details.merged is None else details.merged:
        if first in grid and 0 <= column - left < sheet.width:
            for row in range(first + 1, min(last + 1, top + len(grid))):
                grid[row][column - left] = grid[first][column - left]
    return [Row(row + 1, cells if any(cells) else []) for row, cells in grid.items()]


def _shown(value: object, format: str) -> str:
    """Return a value as text. A number gets the zeros that its format shows, but is never rounded by it."""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, format)
        case date():  # A spreadsheet has no other way to hold a day than as its midnight.
            return Moment(value.isoformat().removesuffix("T00:00:00"))
        case time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return _ESCAPED_EMOJI.sub(lambda halves: bytes.fromhex(halves[1] + halves[2]).decode("utf-16-be"), str(value))


def _number(value: int | float, format: str) -> str:
    # Excel shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
    is_whole = isinstance(value, int) or (value.is_integer() and abs(value) < 2**53)
    digits = str(int(value)) if is_whole else f"{Decimal(f'{value:.15g}'):f}"
    if decimals := _DECIMALS.fullmatch(format):
        whole, _, fraction = digits.partition(".")
        return Number(f"{whole}.{fraction.ljust(len(decimals[1]), '0')}")
    if digits.isdigit() and _MASK.fullmatch(format) and (code := _masked(digits, format)).strip() != digits:
        return code
    return Number(digits)


def _masked(digits: str, mask: str) -> str:
    """Format digits with a mask of zeros: 7 with `000` gives `007`, and 123456 with `00000-0000` gives `00012-3456`."""
    parts = _MASK_PART.findall(mask)
    places = sum(1 for zero, *_ in parts if zero)
    if places == 1 or len(digits) > places:  # One place and a unit, as in `0 "kg"`, is an amount.
        return digits
    remaining = iter(digits.zfill(places))
    return "".join(next(remaining) if zero else "".join(literal) for zero, *literal in parts)
