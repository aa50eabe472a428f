"""Read what the calamine library doesn't report about a sheet: its number formats, and its size before loading."""

import io
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import product
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from owl_core.errors import OwlError
from owl_core.tables.formats import archive
from owl_core.tables.source import Places, Source
from owl_core.utils import limits
from owl_core.utils.text import counted

_SMALL_PART_BYTES = 4 << 20
_MOST_COMPRESSION = 500  # Real sheets shrink about tenfold, and one tag repeated without end a thousandfold.
_MOST_COLUMNS = 16_384
_BUILT_IN_FORMATS = {"2": "0.00"}  # The only one that adds zeros to a plain number.
_REFERENCE = re.compile(r"([A-Z]{1,7})([0-9]+)")
_COUNT = re.compile(r"\s*[0-9]{1,20}\s*")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,300}")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LIBREOFFICE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"

Place = tuple[int, int]
"""A row and a column, from 0."""


class MalformedError(Exception):
    """A part of a workbook is missing, or breaks the rules of its format."""


@dataclass(slots=True)
class Details:
    """The size of one sheet, and what is needed to show its cells as a spreadsheet does."""

    size: int = 0
    height: int = 0
    width: int = 0
    formats: dict[Place, str] = field(default_factory=dict)
    has_formats: bool = True
    """False if the number formats couldn't be read."""
    exact: dict[Place, int] = field(default_factory=dict)
    """Whole numbers that calamine would round."""
    errors: dict[Place, str] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] | None = None
    """The first and last cell of each merged range. It is None except for ods, since calamine reports the others."""
    unsaved: Places = field(default_factory=Places)

    def add(self, rows: int, columns: int, size: int) -> None:
        self.height, self.width, self.size = max(self.height, rows), max(self.width, columns), self.size + size

    def check_size(self, name: str) -> None:
        limits.check_rows(self.height, name)
        limits.check_columns(self.width, name)
        limits.check_unpacked(self.size + limits.SHEET_CELL_BYTES * self.height * self.width, name)

    def notes(self, name: str) -> Iterator[str]:
        if self.errors:
            rows = Places(row + 1 for row, _ in sorted(self.errors)).in_words("row")
            yield f"{name} has {counted(len(self.errors), 'error')} such as #N/A, read as text ({rows})."
        if count := self.unsaved.count:
            yield (
                f"{name} has {counted(count, 'formula')} with no saved value, read as empty "
                f"({self.unsaved.in_words('row')}). To fill them in, open it in a spreadsheet and save it."
            )
        if not self.has_formats:
            yield (
                f"The number formats of {name} can't be read, so a code shown as 007 is read as 7. "
                "To keep such zeros, save it as “Excel Workbook (.xlsx)”."
            )


Sheets = dict[str, Callable[[bool], Details]]
"""Maps each sheet's name to a function that reads its details.

Given True, the function reads the whole sheet. Given False, it reads just enough to tell whether the sheet is empty.
"""


def zipped_sheets(source: Source) -> Sheets:
    package = _Package(archive.open_zip(source), source.name)
    if "content.xml" in package.parts:
        return dict(_ods_sheets(package))
    return _Xlsx(package).sheets()


def xls_sheet(source: Source, name: str, height: int, whole: bool) -> Details:
    """Return the details of a sheet in Excel's old format, which is too small to need a check of its size."""
    import xlrd

    details = Details(size=height)
    if not whole:
        return details
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    try:
        with xlrd.open_workbook(file_contents=source.read(source.size), logfile=io.StringIO(), **options) as book:
            formats = [book.format_map[style.format_key].format_str for style in book.xf_list]
            for row, cells in enumerate(book.sheet_by_name(name).get_rows()):
                for column, cell in enumerate(cells):
                    if cell.ctype == xlrd.XL_CELL_NUMBER and "0" in (format := formats[cell.xf_index] or ""):
                        details.formats[row, column] = format
    except Exception:  # xlrd fails in many ways on styles that Excel accepts. The values don't depend on it.
        return Details(size=height, has_formats=False)
    return details


class _Package:
    """The XML parts of a workbook, by their names in lower case."""

    def __init__(self, file: ZipFile, name: str) -> None:
        self._file, self.name, entries = file, name, file.infolist()
        limits.check_unpacked(sum(entry.file_size for entry in entries), name)
        if any(each.file_size > max(_SMALL_PART_BYTES, _MOST_COMPRESSION * each.compress_size) for each in entries):
            raise OwlError(f"{name} would unpack to far more than any real workbook does. Save it as CSV.")
        self.parts = {entry.filename.replace("\\", "/").lower(): entry for entry in entries}

    def elements(self, part: str) -> Iterator[tuple[str, Element]]:
        """Yield each element as it ends, with its tag less the namespace. The caller clears what it has read."""
        from defusedxml import DefusedXmlException
        from defusedxml.ElementTree import ParseError, iterparse

        if part not in self.parts:
            raise MalformedError(f"There is no {part}.")
        try:
            with self._file.open(self.parts[part]) as xml:
                for _, node in iterparse(xml):
                    yield node.tag.rpartition("}")[2], node
        except (ParseError, DefusedXmlException, LookupError) as error:  # The last is for an unknown encoding.
            raise MalformedError(f"{part}: {error}") from error


class _Xlsx:
    """Reads the details of xlsx sheets. It skips fonts, fills and colours, so a fault in those can't refuse a file."""

    def __init__(self, package: _Package) -> None:
        self._package = package

    def sheets(self) -> Sheets:
        targets = {
            node.get("Id"): posixpath.normpath(posixpath.join("/xl", node.get("Target", "").lower())).lstrip("/")
            for tag, node in self._package.elements("xl/_rels/workbook.xml.rels")
            if tag == "Relationship" and node.get("Type", "").endswith("/worksheet")
        }
        return {
            node.get("name", ""): partial(self._details, targets[value])
            for tag, node in self._package.elements("xl/workbook.xml")
            for key, value in node.items()
            if tag == "sheet" and key.endswith("}id") and value in targets
        }

    @cached_property
    def _formats(self) -> dict[str, str]:
        """The number format of each style, by the style's number as a cell writes it."""
        codes, styles = dict(_BUILT_IN_FORMATS), []
        for tag, node in self._optional("xl/styles.xml"):
            if tag == "numFmts":
                codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in node}
            elif tag == "cellXfs":
                styles = [each.get("numFmtId", "0") for each in node]
        return {str(number): codes[key] for number, key in enumerate(styles) if "0" in codes.get(key, "")}

    @cached_property
    def _string_lengths(self) -> list[int]:
        lengths = []
        for tag, node in self._optional("xl/sharedstrings.xml"):
            if tag == "si":
                lengths.append(sum(map(len, node.itertext())))
                node.clear()
        return lengths

    def _optional(self, part: str) -> Iterator[tuple[str, Element]]:
        return self._package.elements(part) if part in self._package.parts else iter(())

    def _details(self, part: str, whole: bool) -> Details:
        details = Details()
        for (row, column), cell in self._cells(part):
            children = {child.tag.rpartition("}")[2]: child for child in cell}
            saved = children.get("is", children.get("v"))
            kind, text = cell.get("t", "n"), "" if saved is None else "".join(saved.itertext())
            if "f" in children and not text and (saved is None or kind == "n"):
                details.unsaved.add(row + 1)
            if saved is None:
                continue
            details.add(row + 1, column + 1, self._shared_length(text) if kind == "s" and text else len(text))
            if details.size and not whole:
                break
            if kind == "n" and (format := self._formats.get(cell.get("s", "0"))):
                details.formats[row, column] = format
            if kind == "n" and _LONG_INTEGER.fullmatch(text):
                details.exact[row, column] = int(text)
        return details

    def _shared_length(self, number: str) -> int:
        if (index := _count(number)) >= len(self._string_lengths):
            raise MalformedError(f"There is no shared string {index}.")
        return self._string_lengths[index]

    def _cells(self, part: str) -> Iterator[tuple[Place, Element]]:
        """Yield each cell with its place. A row or a cell that states none follows the one before it."""
        row, name = 0, self._package.name
        cells: list[Element] = []
        for tag, node in self._package.elements(part):
            if tag == "c":
                cells.append(node)
                if len(cells) > _MOST_COLUMNS:  # No spreadsheet has such a row, and it would be held whole.
                    limits.check_columns(len(cells), name)
            elif tag == "row":
                row, column = _count(node.get("r", str(row + 1))), -1
                limits.check_rows(row, name)
                for cell in cells:
                    place = _place(reference) if (reference := cell.get("r")) else (row - 1, column + 1)
                    column = place[1]
                    yield place, cell
                cells.clear()
                node.clear()
        if cells:
            raise MalformedError(f"{part} has a cell outside its rows.")


def _place(reference: str) -> Place:
    """Convert a cell reference to a row and a column: `C2` gives (1, 2)."""
    if not (match := _REFERENCE.fullmatch(reference.upper())):
        raise MalformedError(f"{reference} names no cell.")
    return _count(match[2]) - 1, reduce(lambda number, letter: 26 * number + ord(letter) - 64, match[1], 0) - 1


def _count(text: str) -> int:
    if not _COUNT.fullmatch(text):
        raise MalformedError(f"{text} is no whole number.")
    return int(text)


def _ods_sheets(package: _Package) -> Iterator[tuple[str, Callable[[bool], Details]]]:
    """Yield the name and details of each sheet of an ods workbook.

    An ods cell stores its text as it is shown, so its number format is inferred from that: `007` has the format `000`.
    """
    details, row = Details(), 0
    merged: list[tuple[Place, Place]] = []
    for _, node in package.elements("content.xml"):
        if node.tag == f"{_ODS}table-row":
            rows, column = _count(node.get(f"{_ODS}number-rows-repeated", "1")), 0
            for cell in node:
                columns = _count(cell.get(f"{_ODS}number-columns-repeated", "1"))
                if (shown := "".join(cell.itertext())) or any(key.endswith("}value-type") for key in cell.attrib):
                    details.add(row + rows, column + columns, (1 + len(shown)) * rows * columns)
                    details.check_size(package.name)  # calamine loads all the sheets of this format at once.
                    places = product(range(row, row + rows), range(column, column + columns))
                    if cell.get(_LIBREOFFICE_TYPE) == "error":
                        details.errors |= dict.fromkeys(places, shown)
                    elif re.fullmatch(r"0[\d-]+|-?\d+\.\d*0", shown):
                        details.formats |= dict.fromkeys(places, re.sub(r"\d", "0", shown.lstrip("-")))
                if (spanned := _count(cell.get(f"{_ODS}number-rows-spanned", "1"))) > 1:
                    merged.append(((row, column), (row + spanned - 1, column)))
                column += columns
            row += rows
            node.clear()
        elif node.tag == f"{_ODS}table":
            details.merged = merged
            yield node.get(f"{_ODS}name", ""), _known(details)
            details, row, merged = Details(), 0, []


def _known(details: Details) -> Callable[[bool], Details]:
    return lambda whole: details
