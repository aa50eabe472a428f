"""Read and write JSON Lines, and JSON documents in the shapes that programs commonly give a table.

The columns are all the objects' keys, in the order in which they first appear.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.cells import ABSENT, Number, as_json, as_string, values
from owl_core.tables.columns import LABEL_NAMES, distinct, ending_in, is_familiar, listed
from owl_core.tables.formats.base import Format, Record, TableFile, table_of
from owl_core.tables.formats.layout import Row, lay_out
from owl_core.tables.formats.training_data import from_doccano, from_label_studio
from owl_core.tables.source import Origin, Source
from owl_core.utils import limits

_START = re.compile(r'\s*(\[\s*(\[\s*)?)?(\{\s*"([^"\\]|\\.)*"\s*:)|\s*\[\s*(\[\s*)?"([^"\\]|\\.)*"\s*[,\]]')
_REMEDY = 'It needs a list of objects, as in [{"text": "Where is my parcel?"}], or a list of texts for each class.'
_VALUE_BYTES = 64  # About what Python takes for the smallest value, which the file writes in two.

# In one JSON document, a comma would stand between the first object and the next.
_LINES_START = re.compile(r'\s*\{\s*("[^\r\n]*)?\}[ \t]*[\r\n]\s*\{')
_LINES_REMEDY = (
    'JSON Lines needs one whole object on each line, as in {"text": "Where is my parcel?"}. '
    "Other JSON needs a name that ends in .json."
)


def _read(source: Source) -> TableFile:
    if _is_lines(source):
        return _read_lines(source)
    limits.check_size(source.size, source.name)
    marks = sum(block.count(mark) for block in source.blocks() for mark in b",[{")
    limits.check_unpacked(marks * _VALUE_BYTES, source.name)
    text = "".join(source.lines(longest=source.size))
    if not text.strip():
        raise OwlError(f"{source.name} is empty. {_REMEDY}")
    items, notes = _items(_decoded(text, source.name, _REMEDY), source.name)
    origin = Origin(source.name, "item")
    limits.check_rows(len(items), source.name)
    if items and all(isinstance(item, list) for item in items):
        rows = [Row(number, list(map(as_string, item))) for number, item in enumerate(items, start=1)]
        file = lay_out(rows.__iter__, origin, source, dtype=object)
    else:
        records, votes = from_label_studio(list(map(from_doccano, _records(items, origin))), origin)
        notes += votes
        file = table_of(lambda: enumerate(records, start=1), origin, source, _REMEDY)
    return replace(file, notes=(*notes, *file.notes))


def _items(document: Any, name: str) -> tuple[list[Any], list[str]]:
    """Return the rows of a JSON document, and a note on any other keys that were left out."""
    match document:
        case list():
            return document, []
        case {"columns": [*columns], "data": [list(), *_] as rows} if _have_length(rows, len(columns)):
            limits.check_columns(len(columns), name)
            names = distinct(map(as_string, columns))
            return [dict(zip(names, row, strict=True)) for row in rows], []
        case dict() if document and all(isinstance(value, dict) for value in document.values()):
            return _from_objects(document), []
        case dict():
            lists = {key: value for key, value in document.items() if isinstance(value, list)}
            if isinstance(document.get("text"), str) or (not lists and any(map(is_familiar, document))):
                return [document], []
            if not lists:
                return [{"text": text, "label": label} for text, label in document.items()], []
            tables = {key: value for key, value in lists.items() if value and isinstance(value[0], dict)}
            used = tables if len(tables) == 1 else lists
            others = [key for key in document if key not in used]
            return _from_lists(used), [f"Left out {listed(others)}, beside the rows of {name}."] if others else []
    raise OwlError(f"{name} holds a single value. {_REMEDY}")


def _from_objects(objects: dict[str, Record]) -> list[Record]:
    """Read pandas' `{column: {row: cell}}`, or else `{row: {column: cell}}`."""
    first = next(iter(objects.values()))
    by_column = any(map(is_familiar, objects)) or all(map(str.isdigit, first))
    if by_column and all(column.keys() == first.keys() for column in objects.values()):
        return [{name: column[row] for name, column in objects.items()} for row in first]
    return [_keyed(key, record) for key, record in objects.items()]


def _from_lists(lists: dict[str, list[Any]]) -> list[Any]:
    """Read `{wrapper: [rows]}`, `{column: [cells]}` or `{class: [texts]}`."""
    names, first = list(lists), next(iter(lists.values()))
    if len(lists) == 1 and first and isinstance(first[0], dict | list):
        return first
    has_numbers = any(type(cell) not in (str, dict) for cells in lists.values() for cell in cells[:1])
    are_columns = has_numbers or ending_in(names, ("text", "id", *LABEL_NAMES))
    if are_columns and _have_length(lists.values(), len(first)):
        return [dict(zip(names, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [
        _keyed(key, item) if isinstance(item, dict) else {"text": item, "label": key}
        for key, items in lists.items()
        for item in items
    ]


def _have_length(rows: Iterable[object], length: int) -> bool:
    return all(isinstance(row, list) and len(row) == length for row in rows)


def _keyed(key: str, record: Record) -> Record:
    return {distinct(["key"], reserved=record)[0]: key, **record}


def _records(items: list[Any], origin: Origin) -> list[Record]:
    if not any(isinstance(item, dict | list) for item in items):
        return [{"text": item} for item in items]
    for number, item in enumerate(items, start=1):
        if not isinstance(item, dict):
            raise OwlError(f"There is no object at {origin.at(number)}. {_REMEDY}")
    return items


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    yield b"[\n"
    separator = b""
    for table in chunks:
        if len(table):
            yield separator + b",\n".join(_lines_of(table))
            separator = b",\n"
    yield b"\n]\n"


FORMAT = Format((".json",), lambda source: bool(_START.match(source.opening())), _read, _write)


def _is_lines(source: Source) -> bool:
    return bool(_LINES_START.match(source.opening()))


def _read_lines(source: Source) -> TableFile:
    def records() -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(source.lines(), start=1):
            if line.isspace():
                continue
            record = _decoded(line, source.name, _LINES_REMEDY, number)
            if not isinstance(record, dict):
                raise OwlError(f"Line {number} of {source.name} isn't an object. {_LINES_REMEDY}")
            yield number, from_doccano(record)

    return table_of(records, Origin(source.name), source, _LINES_REMEDY)


def _write_lines(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    return (b"".join(line + b"\n" for line in _lines_of(table)) for table in chunks)


LINES = Format((".jsonl", ".ndjson"), _is_lines, _read_lines, _write_lines)


def _decoded(text: str, name: str, remedy: str, line: int | None = None) -> Any:
    """Parse one `line` of a file, or else all of it."""
    place = f"Line {line} of {name}" if line else name
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        at = f"character {error.pos + 1}" if line else f"line {error.lineno}, character {error.colno}"
        raise OwlError(f"{place} isn't JSON at {at}. {remedy}") from error
    except (UnicodeError, RecursionError) as error:
        raise OwlError(f"{place} has a damaged key, or is nested too deeply. Mend it.") from error
    except KeyError as error:
        raise OwlError(f"{place} has the key “{error.args[0]}” twice. Rename one.") from error


def _lines_of(table: pd.DataFrame) -> Iterator[bytes]:
    """Yield each row as an object on one line."""
    keys = [str(name) for name in table.columns]
    for row in zip(*(values(column) for _, column in table.items()), strict=True):
        line = as_json({key: cell for key, cell in zip(keys, row, strict=True) if cell is not ABSENT})
        yield line.encode(errors="backslashreplace")  # A lone surrogate is written back as a JSON escape.


def _object(pairs: list[tuple[str, Any]]) -> Record:
    """Build a JSON object, and refuse repeated keys and keys that aren't valid Unicode.

    By default, `json` would silently keep the last value of a repeated key.
    """
    record = {}
    for key, value in pairs:
        if key in record:
            raise KeyError(key)
        key.encode()
        record[key] = value
    return record


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object)
