"""JSON Lines: one object a line."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.decoding import encoding_of, opening
from owl_core.tables.formats.base import Format, TableFile
from owl_core.tables.formats.records import Record, decoded, lines_of, table_of
from owl_core.tables.places import Origin
from owl_core.tables.source import Source

# In one JSON document, a comma would stand between the first object and the next.
_START = re.compile(r'\s*\{\s*("[^\r\n]*)?\}[ \t]*[\r\n]\s*\{')
_REMEDY = (
    'JSON Lines needs one whole object on each line, as in {"text": "Where is my parcel?"}. '
    "Other JSON needs a name that ends in .json."
)


def _read(source: Source) -> TableFile:
    encoding = encoding_of(source, "UTF-8")

    def records() -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(source.lines(encoding), start=1):
            source.check_rows(number)
            if line.isspace():
                continue
            record = decoded(line, source.name, _REMEDY, number)
            if not isinstance(record, dict):
                raise OwlError(f"Line {number} of {source.name} isn't an object. {_REMEDY}")
            yield number, record

    return table_of(records, Origin(source.name), source, _REMEDY)


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    return (b"".join(line + b"\n" for line in lines_of(table)) for table in chunks)


FORMAT = Format((".jsonl", ".ndjson"), lambda source: bool(_START.match(opening(source))), _read, _write)
