"""JSON objects as the rows of a table. The columns are all the keys, in the order in which they first appear."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables import bounds
from owl_core.tables.cells import ABSENT, Number, as_json, values
from owl_core.tables.formats.base import TableFile, chunked
from owl_core.tables.places import Origin
from owl_core.tables.source import Source

Record = dict[str, Any]


def decoded(text: str, name: str, remedy: str, line: int | None = None) -> Any:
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


def table_of(
    records: Callable[[], Iterable[tuple[int, Record]]], origin: Origin, source: Source, remedy: str
) -> TableFile:
    """Make a table of numbered records. Each call of `records` starts from the top."""
    keys: dict[str, None] = {}
    rows = 0
    for _, record in records():
        keys |= dict.fromkeys(record)
        rows += 1
        bounds.check_columns(len(keys), source.name)
    if not keys:
        raise OwlError(f"{source.name} is empty. {remedy}")

    def chunks() -> Iterator[pd.DataFrame]:
        for chunk in chunked(records(), rows, source):
            cells = {key: pd.Series([record.get(key, ABSENT) for _, record in chunk], dtype=object) for key in keys}
            yield pd.DataFrame(cells).set_axis([number for number, _ in chunk])

    return TableFile(rows, chunks, origin)


def lines_of(table: pd.DataFrame) -> Iterator[bytes]:
    """Yield each row as an object on one line."""
    keys = [str(name) for name in table.columns]
    for row in zip(*(values(column) for _, column in table.items()), strict=True):
        line = as_json({key: cell for key, cell in zip(keys, row, strict=True) if cell is not ABSENT})
        yield line.encode(errors="backslashreplace")  # Half an emoji becomes the JSON escape that it was.


def _object(pairs: list[tuple[str, Any]]) -> Record:
    """Refuse a repeated key, of which `json` would silently keep the last, and one that can't name a column."""
    record = {}
    for key, value in pairs:
        if key in record:
            raise KeyError(key)
        key.encode()
        record[key] = value
    return record


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object)
