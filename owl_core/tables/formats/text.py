"""Plain text: one text a line, with no header and no quoting."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.columns import is_familiar
from owl_core.tables.formats.base import Format, TableFile, chunked
from owl_core.tables.formats.csv import looks_delimited
from owl_core.tables.source import Origin, Source

SUFFIX = ".txt"
"""The suffix of plain text. Spreadsheets also use it for delimited tables, so the contents decide the format."""


def _recognises(source: Source) -> bool:
    if source.file_name.suffix.lower() != SUFFIX or source.options.header:
        return False
    is_excels_one_column = source.encoding.name == "utf-16" and is_familiar(next(source.lines(), ""))
    return not is_excels_one_column and not looks_delimited(source.lines)


def _read(source: Source) -> TableFile:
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


FORMAT = Format((), _recognises, _read)
