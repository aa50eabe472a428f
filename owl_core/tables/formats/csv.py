"""Read and write CSV and TSV, and read plain text, which has one text a line, with no header and no quoting.

The delimiter is detected, stray quotes are allowed where they are harmless, and no text is written as a formula.
"""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Literal

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.cells import as_text
from owl_core.tables.columns import is_familiar
from owl_core.tables.formats.base import Format, TableFile, chunked
from owl_core.tables.formats.layout import Row, Rows, is_grid, lay_out, top_row
from owl_core.tables.source import Origin, Source
from owl_core.utils import limits

TEXT_SUFFIX = ".txt"
"""The suffix of plain text. Spreadsheets also use it for delimited tables, so the contents decide the format."""

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # Unicode keeps this code point out of texts, so each row stays in one piece.
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\r\n])"?[,;\t|]*(\r\n|\r|\n)', re.IGNORECASE)
_SAMPLE_ROWS = 200

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))  # The default is 131,072.

_Lines = Callable[[], Iterator[str]]
"""A file's lines. Each call starts from the top."""

# A text that merely looks guarded is guarded too, or reading it back would cost it an apostrophe of its own.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?\s*")


@dataclass(frozen=True, slots=True)
class _Dialect:
    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter, as in a typed `text, label`."""
    quoted: bool = True


def _split_rows(source: Source) -> tuple[Rows, tuple[str, ...]]:
    """Split a file into rows of cells, empty ones included. With them comes a note, if quotes were taken as text."""
    lines, name = source.lines, source.name
    if hint := _EXCEL_HINT.match(next(lines(), "")):
        # The empty line in the hint's place keeps the line numbers true.
        return lambda: _parse(chain(["\n"], islice(lines(), 1, None)), _Dialect(hint["delimiter"]), name), ()
    dialect, notes = _detect(lines), list[str]()
    if dialect.delimiter in ("\t", _NO_DELIMITER) and (line := _stray_quote(lines(), dialect, source)):
        dialect = replace(dialect, quoted=False)  # Database dumps and typed lists don't escape quotes.
        notes.append(f"Line {line} of {name} has a quote that encloses no cell, so all quotes were read as text.")
    return lambda: _parse(lines(), dialect, name), tuple(notes)


def _looks_delimited(lines: _Lines) -> bool:
    """Tell a table from lines of prose, which have commas too."""
    if _EXCEL_HINT.match(next(lines(), "")):
        return True
    dialect = _detect(lines)
    if dialect.delimiter == _NO_DELIMITER:
        return False
    sample = _sample(lines, dialect)
    top = top_row(sample.__iter__)
    below = [row for row in sample if row.line >= top.line]
    names = sum(map(is_familiar, top.cells))
    even = top.filled > 1 and sum(len(row.cells) == len(top.cells) for row in below) >= 0.9 * len(below)
    if names > 1 or (even and dialect.delimiter == "\t"):
        return True
    is_prose = dialect.padded or any(cell.startswith(" ") for cell in top.cells[1:])
    return not is_prose and (is_grid(below) or (even and names == 1))


def _detect(lines: _Lines) -> _Dialect:
    """Detect the delimiter from the header, since texts are full of commas. If none splits it, there is one column.

    `csv.Sniffer` counts characters in every line, and so takes commas or letters in prose for the delimiter.
    """
    fits: dict[_Dialect, tuple[bool, float, int]] = {}
    for delimiter in _DELIMITERS:
        sample = _sample(lines, _Dialect(delimiter))
        if not sample or len((top := top_row(sample.__iter__)).cells) == 1:
            continue
        telling = [top] if top.has_familiar_name else [row for row in sample if row.line >= top.line]
        padded = all(cell.startswith(" ") for row in telling for cell in row.cells[1:])
        share_as_wide = sum(len(row.cells) == len(top.cells) for row in sample) / len(sample)
        fits[_Dialect(delimiter, padded)] = (top.has_familiar_name, share_as_wide, len(top.cells))
    return max(fits, key=fits.__getitem__, default=_Dialect(_NO_DELIMITER))


def _sample(lines: _Lines, dialect: _Dialect) -> list[Row]:
    sample, size = [], 0
    with suppress(_BadQuote):  # If this dialect is chosen, the full reading reports the quote.
        for row in islice(_parse(lines(), dialect, strict=False), _SAMPLE_ROWS):
            sample.append(row)
            if (size := size + len(row.cells) + sum(map(len, row.cells))) > limits.ROW_CHARACTERS:
                break
    return [row for row in sample if not row.is_empty]


def _stray_quote(lines: Iterable[str], dialect: _Dialect, source: Source) -> int | None:
    """Return the first line with a quote that encloses no cell, or None."""
    try:
        for count, _ in enumerate(_parse(lines, dialect)):
            source.check_rows(count)
    except _BadQuote as error:
        return error.line
    return None


class _BadQuote(OwlError):
    def __init__(self, line: int, name: str) -> None:
        super().__init__(
            f"The row on line {line} of {name} opens a quote that isn't closed at the end of its cell. "
            'Put the whole cell in quotes and double each quote inside it, as in "She said ""no"" twice".'
        )
        self.line = line


def _parse(lines: Iterable[str], dialect: _Dialect, name: str = "", *, strict: bool = True) -> Iterator[Row]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, quoting=quoting, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadQuote(line, name) from error


def guarded(cell: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    """Remove the apostrophe that `guarded` added."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _read(source: Source) -> TableFile:
    rows, notes = _split_rows(source)
    file = lay_out(rows, Origin(source.name), source, notes=notes)
    if source.encoding.name != "utf-8-sig":
        return file
    return replace(file, chunks=lambda: (table.map(unguarded).rename(columns=unguarded) for table in file.chunks()))


def _write(delimiter: str, chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    for number, table in enumerate(map(as_text, chunks)):
        if for_spreadsheet:
            table = table.map(guarded).rename(columns=guarded)
        mark = codecs.BOM_UTF8 if for_spreadsheet and number == 0 else b""
        yield mark + table.to_csv(sep=delimiter, index=False, header=number == 0, lineterminator="\r\n").encode()


def _is_plain_text(source: Source) -> bool:
    if source.file_name.suffix.lower() != TEXT_SUFFIX or source.options.header:
        return False
    is_excels_one_column = source.encoding.name == "utf-16" and is_familiar(next(source.lines(), ""))
    return not is_excels_one_column and not _looks_delimited(source.lines)


def _read_plain_text(source: Source) -> TableFile:
    last = 0
    for number, line in enumerate(source.lines(), start=1):
        source.check_rows(number)
        last = last if line.isspace() else number
    skipped = int(bool(source.options.header))
    if last <= skipped:
        raise OwlError(f"{source.name} is empty. It needs one text a line.")

    def chunks() -> Iterator[pd.DataFrame]:
        numbered = islice(enumerate(source.lines(), start=1), skipped, last)
        for lines in chunked(numbered, last - skipped, source):
            yield pd.Series({number: line.rstrip("\r\n") for number, line in lines}, dtype=str).to_frame("text")

    notes = []
    if source.options.header is None and is_familiar(first := next(source.lines()).strip()):
        read = f"Line 1 of {source.name}, “{first}”, was read as a text."
        notes.append(Message(read, " If it names the column, use ", Option.HEADER, "."))
    return TableFile(last - skipped, chunks, Origin(source.name), tuple(notes))


FORMAT = Format((".csv",), lambda source: True, _read, partial(_write, ","))
TABS = replace(FORMAT, suffixes=(".tsv", ".tab"), write=partial(_write, "\t"))
PLAIN_TEXT = Format((), _is_plain_text, _read_plain_text)
