"""JSON Lines: one object a line. The columns are all the keys, in the order in which they first appear."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables._cells import ABSENT, Number, as_json, values
from owl_core.tables._decoding import encoding_of, marked_encoding
from owl_core.tables._formats._base import Format, TableFile, chunked
from owl_core.tables._source import Source

_START = re.compile(r'\s*\{\s*("([^"\\]|\\.)*"\s*:|\})')
_START_BYTES = 4096
_REMEDY = 'JSON Lines needs one whole object on each line, as in {"text": "Where is my parcel?"}.'


def _recognises(source: Source) -> bool:
    return bool(_START.match(source.read(_START_BYTES).decode(marked_encoding(source) or "utf-8", errors="replace")))


def _read(source: Source) -> TableFile:
    encoding = encoding_of(source, "UTF-8")
    keys: dict[str, None] = {}
    rows = 0
    for record in _records(source, encoding):
        keys |= dict.fromkeys(record)
        rows += 1
    if not keys:
        raise OwlError(f"{source.name} is empty. {_REMEDY}")

    def chunks() -> Iterator[pd.DataFrame]:
        for records in chunked(_records(source, encoding), rows, source):
            yield pd.DataFrame(
                {key: pd.Series([record.get(key, ABSENT) for record in records], dtype=object) for key in keys}
            )

    return TableFile(rows, chunks)


def _records(source: Source, encoding: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object)
    for number, line in enumerate(source.lines(encoding), start=1):
        if line.isspace():
            continue
        try:
            record = decoder.decode(line)
        except json.JSONDecodeError as error:
            raise OwlError(
                f"Line {number} of {source.name} isn't JSON at character {error.pos + 1}. {_REMEDY}"
            ) from error
        except (UnicodeError, RecursionError) as error:
            raise OwlError(
                f"Line {number} of {source.name} has a damaged key, or is nested too deeply. Mend it."
            ) from error
        except KeyError as error:
            raise OwlError(
                f"Line {number} of {source.name} has the key “{error.args[0]}” twice. Rename one."
            ) from error
        if not isinstance(record, dict):
            raise OwlError(f"Line {number} of {source.name} isn't an object. {_REMEDY}")
        yield record


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, of which `json` would silently keep the last, and one that can't name a column."""
    record = {}
    for key, value in pairs:
        if key in record:
            raise KeyError(key)
        key.encode()
        record[key] = value
    return record


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    for table in chunks:
        keys = [str(name) for name in table.columns]
        lines = (
            as_json({key: cell for key, cell in zip(keys, row, strict=True) if cell is not ABSENT}) + "\n"
            for row in zip(*(values(column) for _, column in table.items()), strict=True)
        )
        yield "".join(lines).encode(errors="backslashreplace")  # Half an emoji becomes the JSON escape that it was.


FORMAT = Format((".jsonl", ".ndjson", ".json"), _recognises, _read, _write)
