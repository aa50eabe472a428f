"""A workbook → the rows of one sheet, as its owner sees them.

This uses the two parsers beneath `openpyxl.load_workbook`, which itself would misread escaped characters, fill in
every cell up to a stray one far away, and not tell a formula without a saved value from an empty cell.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from owl_core.errors import OwlError
from owl_core.tables import bounds
from owl_core.tables.cells import Moment, Number
from owl_core.tables.formats.layout import Row
from owl_core.tables.source import Places, Source
from owl_core.utils.text import counted

_SMALL_PART_BYTES = 1 << 22
_MOST_COMPRESSION = 500  # Real sheets shrink about tenfold, and one tag repeated without end a thousandfold.

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_DECIMALS = re.compile(r"0\.(0+)")
_MASK = re.compile(r'(0|\\.|"[^"]*"|[-/() ])+')
_MASK_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|(.)')


class Workbook:
    def __init__(self, source: Source) -> None:
        bounds.check_size(source.size, source.name)
        self._name = source.name
        with self._refusing_damage():
            reader = ExcelReader(source.file, read_only=True, keep_links=False)
            self._archive = reader.archive
            self._check_parts()
            reader.read_manifest()
            reader.read_workbook()
            self._book = reader.wb
            apply_stylesheet(self._archive, self._book)
            self._formats = [self._format(style.numFmtId) for style in self._book._cell_styles]
            self._strings = self._shared_strings(reader.package.find(SHARED_STRINGS))
            found = [(sheet, link) for sheet, link in reader.parser.find_sheets() if link.Type.endswith("/worksheet")]
            if not found:
                raise ValueError("No sheet is in a known namespace.")
        self.sheets: dict[str, str] = {sheet.name: link.target for sheet, link in found}
        """Each sheet's name, and its part of the archive."""
        self._hidden = {sheet.name for sheet, _ in found if sheet.state != "visible"}

    def filled_sheets(self) -> list[str]:
        with self._refusing_damage():
            return [name for name in self.sheets if name not in self._hidden and any(self._rows(self._parser(name)))]

    def read(self, sheet: str) -> tuple[list[Row], tuple[str, ...]]:
        """Return the rows, all as wide, from the first column in use to the last row in use. Then any notes."""
        filled: dict[int, dict[int, str]] = {}
        size = 0
        with self._refusing_damage():
            parser = self._parser(sheet)
            for number, cells in self._rows(parser):
                filled.setdefault(number, {}).update(cells)
                size += sum(map(len, cells.values())) + bounds.CELL_BYTES * len(cells)
                bounds.check_rows(number, self._name)
                bounds.check_unpacked(size, self._name)
        used = {column for cells in filled.values() for column in cells} or {1}
        columns, numbers = range(min(used), max(used) + 1), sorted(filled)
        bounds.check_columns(len(columns), self._name)
        bounds.check_unpacked(size + bounds.CELL_BYTES * len(columns) * max(numbers, default=0), self._name)
        rows = []
        for above, number in pairwise([0, *numbers]):
            rows += [Row(empty, []) for empty in range(above + 1, number)]
            cells = filled.pop(number)
            rows.append(Row(number, [cells.get(column, "") for column in columns]))
        return rows, tuple(parser.notes(self._name))

    def _parser(self, sheet: str) -> "_SheetParser":
        book = self._book
        xml = self._archive.open(self.sheets[sheet])
        return _SheetParser(xml, self._strings, True, book.epoch, book._date_formats, book._timedelta_formats)

    def _rows(self, parser: "_SheetParser") -> Iterator[tuple[int, dict[int, str]]]:
        """Yield each row that has something in it: its number, and its cells by their columns."""
        formats = dict(enumerate(self._formats))
        for read, (number, cells) in enumerate(parser.parse()):
            bounds.check_rows(read, self._name)
            if filled := {
                cell["column"]: _shown(cell["value"], formats.get(cell["style_id"], "General"))
                for cell in cells
                if cell["value"] not in (None, "")
            }:
                yield number, filled

    def _check_parts(self) -> None:
        """`zipfile` unpacks no more than a part declares, so these sizes can be trusted."""
        parts = self._archive.infolist()
        bounds.check_unpacked(sum(part.file_size for part in parts), self._name)
        if any(part.file_size > max(_SMALL_PART_BYTES, _MOST_COMPRESSION * part.compress_size) for part in parts):
            raise OwlError(f"{self._name} would unpack to far more than any real workbook does. Save it as CSV.")

    def _format(self, number: int) -> str:
        if number < BUILTIN_FORMATS_MAX_SIZE:
            return str(BUILTIN_FORMATS.get(number, "General"))
        return str(self._book._number_formats[number - BUILTIN_FORMATS_MAX_SIZE])

    def _shared_strings(self, part: Any) -> list[str]:
        if part is None or part.PartName[1:] not in self._archive.namelist():
            return []
        strings = []
        for _, node in iterparse(self._archive.open(part.PartName[1:])):
            if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                strings.append(Text.from_tree(node).content)
                node.clear()
        return strings

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles and extensions.
                yield
        except OwlError:
            raise
        except Exception as error:  # A damaged part raises whatever the code that met it happened to.
            raise OwlError(
                f"{self._name} is damaged, locked with a password, or not an xlsx workbook. "
                "Open it in a spreadsheet, and save it as “Excel Workbook (.xlsx)” or “CSV UTF-8”."
            ) from error


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """Also keeps count of the cells that have no value to read."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self._unsaved, self._errors = Places(), Places()

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if cell["data_type"] == "e":
            self._errors.add(cell["row"])
        elif cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            self._unsaved.add(cell["row"])
        return cell

    def notes(self, name: str) -> Iterator[str]:
        if count := self._errors.count:
            yield f"{name} has {counted(count, 'error')} such as #N/A, read as text ({self._errors.in_words('row')})."
        if count := self._unsaved.count:
            yield (
                f"{name} has {counted(count, 'formula')} with no saved value, read as empty "
                f"({self._unsaved.in_words('row')}). To fill them in, open it in a spreadsheet and save it."
            )


def _shown(value: object, format: str) -> str:
    """Return a value as text. A number gets the zeros that its format shows, but is never rounded by it."""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, format)
        case datetime() if value.time() == time() and "h" not in format.lower():
            return Moment(value.date().isoformat())
        case date():
            return Moment(value.isoformat())
        case time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return _unescaped(str(value))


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
    """Write a code, such as 7 under `000`, or 123456 under `00000-0000`."""
    parts = _MASK_PART.findall(mask)
    places = sum(1 for zero, *_ in parts if zero)
    if places == 1 or len(digits) > places:  # One place and a unit, as in `0 "kg"`, is an amount.
        return digits
    remaining = iter(digits.zfill(places))
    return "".join(next(remaining) if zero else "".join(literal) for zero, *literal in parts)


def _unescaped(text: str) -> str:
    """XML can't hold control characters, so Excel writes `_x000D_`. Some writers do so for each half of an emoji."""
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
