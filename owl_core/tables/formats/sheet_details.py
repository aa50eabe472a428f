"""What calamine doesn't tell of a sheet: number formats, errors, and the size, before it fills memory with it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product, zip_longest
from typing import IO, Any
from zipfile import ZipFile

from owl_core.errors import OwlError
from owl_core.tables import bounds
from owl_core.tables.source import Places, Source
from owl_core.utils.text import counted

_BLOCK_BYTES = 1 << 20
_MOST_COMPRESSION = 500  # Real sheets shrink about tenfold, and one tag repeated without end a thousandfold.
_MOST_COLUMNS = 16_384
_ROW_TAG, _CELL_TAG = re.compile(rb"<(?:\w+:)?row\b"), re.compile(rb"<(?:\w+:)?c\b")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

_Place = tuple[int, int]
"""A row and a column, from 0."""


@dataclass(slots=True)
class Details:
    size: int = 0
    height: int = 0
    width: int = 0
    formats: dict[_Place, str] = field(default_factory=dict)
    exact: dict[_Place, str | int] = field(default_factory=dict)
    """Errors, which calamine leaves empty, and whole numbers that it would round."""
    merged: list[tuple[_Place, _Place]] = field(default_factory=list)
    errors: Places = field(default_factory=Places)
    unsaved: Places = field(default_factory=Places)

    def add(self, rows: int, columns: int, size: int) -> None:
        self.height, self.width, self.size = rows, max(self.width, columns), self.size + size

    def check_size(self, name: str) -> None:
        bounds.check_rows(self.height, name)
        bounds.check_columns(self.width, name)
        bounds.check_unpacked(self.size + bounds.SHEET_CELL_BYTES * self.height * self.width, name)

    def notes(self, name: str) -> Iterator[str]:
        if count := self.errors.count:
            yield f"{name} has {counted(count, 'error')} such as #N/A, read as text ({self.errors.in_words('row')})."
        if count := self.unsaved.count:
            yield (
                f"{name} has {counted(count, 'formula')} with no saved value, read as empty "
                f"({self.unsaved.in_words('row')}). To fill them in, open it in a spreadsheet and save it."
            )


Sheets = dict[str, Callable[[bool], Details]]
"""Each sheet's details by its name: of all of it, or else of enough to tell whether it is empty."""


def known(details: Details) -> Callable[[bool], Details]:
    return lambda whole: details


def details_of(source: Source) -> Sheets:
    """An xls file gives none."""
    from openpyxl import load_workbook

    bounds.check_size(source.size, name := source.name)
    if source.read(2) != b"PK":
        return {}
    with ZipFile(source.file) as archive:
        parts = archive.infolist()  # `zipfile` unpacks no more than a part declares, so their sizes can be trusted.
        bounds.check_unpacked(sum(part.file_size for part in parts), name)
        if any(part.file_size > max(4 * _BLOCK_BYTES, _MOST_COMPRESSION * part.compress_size) for part in parts):
            raise OwlError(f"{name} would unpack to far more than any real workbook does. Save it as CSV.")
        if "content.xml" in archive.namelist():
            return {sheet: known(details) for sheet, details in _ods_sheets(archive.open("content.xml"), name)}
        formulas = [_scan(archive.open(part), name) for part in parts if "worksheets/" in part.filename]
    load = partial(load_workbook, source.file, read_only=True, keep_links=False)
    written = load().worksheets if any(formulas) else []
    sheets = zip_longest(load(data_only=True).worksheets, written)
    return {saved.title: partial(_xlsx_sheet, saved, written, name) for saved, written in sheets}


def _scan(xml: IO[bytes], name: str) -> bool:
    """Refuse a row too long for any spreadsheet, which openpyxl would hold whole. Tell whether there are formulas."""
    cells, has_formulas = 0, False
    while block := xml.read(_BLOCK_BYTES):
        first, *rows = _ROW_TAG.split(block)
        if (cells := cells + len(_CELL_TAG.findall(first))) > _MOST_COLUMNS:
            bounds.check_columns(cells, name)
        cells = len(_CELL_TAG.findall(rows[-1])) if rows else cells
        has_formulas |= b"f>" in block
    return has_formulas


def _xlsx_sheet(saved: Any, written: Any, name: str, whole: bool) -> Details:
    """`saved` has the values of the formulas, and `written`, if there are any, the formulas themselves."""
    details = Details()
    for sheet in filter(None, (saved, written)):
        sheet.reset_dimensions()  # Many programs state wrong ones.
    for row, (cells, formulas) in enumerate(zip_longest(saved.rows, written.rows if written else (), fillvalue=())):
        if details.size and not whole:
            break
        bounds.check_rows(row, name)
        for column, (cell, formula) in enumerate(zip_longest(cells, formulas)):
            if (value := cell.value) is None and cell.data_type == "n":
                if formula and formula.data_type == "f":
                    details.unsaved.add(row + 1)
                continue
            details.add(row + 1, column + 1, len(value) if isinstance(value, str) else int(value is not None))
            if cell.data_type == "e":
                details.errors.add(row + 1)
            if cell.data_type == "e" or (isinstance(value, int) and abs(value) >= 2**53):
                details.exact[row, column] = value or ""
            if cell.data_type == "n" and cell.number_format != "General":
                details.formats[row, column] = cell.number_format
    return details


def _ods_sheets(xml: IO[bytes], name: str) -> Iterator[tuple[str, Details]]:
    """A cell here has its text as it is shown, from which its format follows: `007` has `000`."""
    from defusedxml.ElementTree import iterparse

    details, row = Details(), 0
    for _, node in iterparse(xml):
        if node.tag == f"{_ODS}table-row":
            rows, column = int(node.get(f"{_ODS}number-rows-repeated", 1)), 0
            for cell in node:
                columns = int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if (shown := "".join(cell.itertext())) or any(key.endswith("}value-type") for key in cell.attrib):
                    details.add(row + rows, column + columns, (1 + len(shown)) * rows * columns)
                    details.check_size(name)  # calamine loads all the sheets of this format at once.
                if re.fullmatch(r"0[\d-]+|-?\d+\.\d*0", shown):
                    places = product(range(row, row + rows), range(column, column + columns))
                    details.formats |= dict.fromkeys(places, re.sub(r"\d", "0", shown.lstrip("-")))
                if (spanned := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    details.merged.append(((row, column), (row + spanned - 1, column)))
                column += columns
            row += rows
            node.clear()
        elif node.tag == f"{_ODS}table":
            yield node.get(f"{_ODS}name"), details
            details, row = Details(), 0
