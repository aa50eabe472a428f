"""Open a file, an upload or a stream, and read it in chunks or as one table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, TypedDict, Unpack

import pandas as pd

from owl_core.tables.cells import as_text
from owl_core.tables.columns import check_lengths, joined
from owl_core.tables.formats import SUFFIXES, FormatName, TableFile, archive, read_file, workbook
from owl_core.tables.source import Options, Source, opened
from owl_core.utils import limits

Readable = str | Path | bytes | IO[bytes]


class Reading(TypedDict, total=False):
    """The keyword arguments that say how to read a file, for functions that pass them on."""

    format: FormatName | None
    sheet: str | None
    encoding: str | None
    header: bool | None


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """A file read whole."""

    table: pd.DataFrame
    """Every cell is a string, and the index has each row's line in the file."""
    file: TableFile
    file_name: PurePath

    def texts(self, columns: Sequence[str]) -> "pd.Series[str]":
        """Return these columns joined, or refuse the first text that is too long."""
        texts = joined(self.table, columns)
        check_lengths(texts, self.file.origin)
        return texts.reset_index(drop=True)


@contextmanager
def open_table(
    source: Readable,
    name: str | None = None,
    format: FormatName | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> Iterator[TableFile]:
    """Open a file of any length, to read it in chunks. `name` is what error messages call it.

    The other arguments override what would be detected from the file. A text file is scanned first, so one that can't
    be read with certainty raises its `OwlError` here, before any work is done on its rows.
    """
    with _contents(source, name, Options(sheet, encoding, header), whole=False) as contents:
        yield read_file(contents, format)


def read_table(
    source: Readable,
    name: str | None = None,
    format: FormatName | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """Read a whole file as a table in which every cell is a string, exactly as written.

    There is one exception. In a CSV file for a spreadsheet, which is known by its byte order mark, the apostrophes that
    guard against formulas are removed. Show the table's `reading_notes` to the user.
    """
    document = read_document(source, name, format=format, sheet=sheet, encoding=encoding, header=header)
    table = document.table.reset_index(drop=True)
    table.attrs["notes"] = document.file.notes
    return table


def reading_notes(table: pd.DataFrame) -> list[str]:
    """Return what `read_table` left out or assumed, as sentences of plain text. A clean file has none."""
    return list(table.attrs.get("notes", ()))


def read_document(source: Readable, name: str | None = None, **reading: Unpack[Reading]) -> Document:
    options = Options(reading.get("sheet"), reading.get("encoding"), reading.get("header"))
    with _contents(source, name, options, whole=True) as contents:
        file, tables, size = read_file(contents, reading.get("format")), [], 0
        limits.check_rows(file.rows, contents.name)
        for chunk in file.chunks():
            limits.check_unpacked(file.rows * len(chunk.columns) * limits.CELL_BYTES, contents.name)
            tables.append(as_text(chunk))
            limits.check_unpacked(size := size + tables[-1].memory_usage().sum(), contents.name)
    return Document(pd.concat(tables), file, contents.file_name)


def sheet_names(source: Readable, name: str | None = None) -> list[str]:
    """Return the sheets that a workbook offers. Any other file has none."""
    with _contents(source, name, Options(), whole=True) as contents:
        return workbook.sheets_in(contents) if workbook.recognises(contents) else []


@contextmanager
def _contents(source: Readable, name: str | None, options: Options, *, whole: bool) -> Iterator[Source]:
    with opened(source, name, options, whole=whole) as file, archive.unpacked(file, SUFFIXES) as table:
        yield table
