"""One JSON document, in any of the shapes that programs give a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables import bounds
from owl_core.tables.cells import as_cell
from owl_core.tables.decoding import encoding_of, opening
from owl_core.tables.formats import jsonl
from owl_core.tables.formats.base import Format, TableFile, laid_out
from owl_core.tables.formats.records import Record, decoded, lines_of, table_of
from owl_core.tables.names import LABEL_NAMES, best_named, distinct, is_familiar, listed
from owl_core.tables.places import Origin
from owl_core.tables.rows import Row
from owl_core.tables.source import Source

_START = re.compile(r'\s*(\[\s*(\[\s*)?)?(\{\s*"([^"\\]|\\.)*"\s*:)|\s*\[\s*(\[\s*)?"([^"\\]|\\.)*"\s*[,\]]')
_REMEDY = 'It needs a list of objects, as in [{"text": "Where is my parcel?"}], or a list of texts for each class.'
_VALUE_BYTES = 64  # About what Python takes for the smallest value, which the file spells in two.


def _read(source: Source) -> TableFile:
    if jsonl.FORMAT.recognises(source):
        return jsonl.FORMAT.read(source)
    bounds.check_size(source.size, source.name)
    values = sum(block.count(mark) for block in source.blocks() for mark in b",[{")
    bounds.check_unpacked(values * _VALUE_BYTES, source.name)
    text = source.read(source.size).decode(encoding_of(source, "UTF-8"))
    if not text.strip():
        raise OwlError(f"{source.name} is empty. {_REMEDY}")
    items, notes = _items(decoded(text, source.name, _REMEDY), source.name)
    origin = Origin(source.name, "item")
    bounds.check_rows(len(items), source.name)
    if items and all(isinstance(item, list) for item in items):
        rows = [Row(number, list(map(as_cell, item))) for number, item in enumerate(items, start=1)]
        file = laid_out(rows.__iter__, origin, source, dtype=object)
    else:
        records = _records(items, origin)
        file = table_of(lambda: enumerate(records, start=1), origin, source, _REMEDY)
    return replace(file, notes=(*notes, *file.notes))


def _items(document: Any, name: str) -> tuple[list[Any], list[str]]:
    """Return the document's rows, and a note on whatever stands beside them."""
    match document:
        case list():
            return document, []
        case {"columns": [*columns], "data": [list(), *_] as rows} if all(_is_row(row, columns) for row in rows):
            bounds.check_columns(len(columns), name)
            names = distinct(map(as_cell, columns))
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
    has_numbers = any(type(cell) is not str for cells in lists.values() for cell in cells[:1] if not _is_object(cell))
    are_columns = has_numbers or best_named(names, ("text", "id", *LABEL_NAMES))
    if are_columns and all(len(cells) == len(first) for cells in lists.values()):
        return [dict(zip(names, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [
        _keyed(key, item) if _is_object(item) else {"text": item, "label": key}
        for key, items in lists.items()
        for item in items
    ]


def _keyed(key: str, record: Record) -> Record:
    return {distinct(["key"], reserved=record)[0]: key, **record}


def _is_object(value: object) -> bool:
    return isinstance(value, dict)


def _is_row(value: object, columns: Sequence[object]) -> bool:
    return isinstance(value, list) and len(value) == len(columns)


def _records(items: list[Any], origin: Origin) -> list[Record]:
    if not any(isinstance(item, dict | list) for item in items):
        return [{"text": item} for item in items]
    for number, item in enumerate(items, start=1):
        if not _is_object(item):
            raise OwlError(f"There is no object at {origin.at(number)}. {_REMEDY}")
    return items


def _write(chunks: Iterable[pd.DataFrame], for_spreadsheet: bool) -> Iterator[bytes]:
    yield b"[\n"
    separator = b""
    for table in chunks:
        if len(table):
            yield separator + b",\n".join(lines_of(table))
            separator = b",\n"
    yield b"\n]\n"


FORMAT = Format((".json",), lambda source: bool(_START.match(opening(source))), _read, _write)
