"""The interface of a file format, and helpers that its reader uses to yield rows in chunks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables.cells import ABSENT
from owl_core.tables.source import Origin, Source
from owl_core.utils import limits

CHUNK_ROWS = 1024
"""The rows in a chunk: enough to keep the encoder busy and to guess the columns, and few enough to save memory."""

Record = dict[str, Any]
_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class TableFile:
    """A file that has been scanned and validated, and whose rows can now be read in constant memory."""

    rows: int
    chunks: Callable[[], Iterator[pd.DataFrame]]
    """Yields the rows in chunks, starting from the top at each call.

    Every chunk has the same columns, and its cells keep the types that they had in the file. The index holds each row's
    line number.
    """
    origin: Origin
    notes: tuple[str, ...] = ()
    """Sentences for the user that say what the reader left out or assumed."""
    doubtful_header: int | None = None
    """The number of the line that was read as the header, if it might be data instead. The last note then says so."""


@dataclass(frozen=True, slots=True)
class Format:
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], TableFile]
    write: Callable[[Iterable[pd.DataFrame], bool], Iterator[bytes]] | None = None
    """Takes one or more chunks, and whether the file is meant for a spreadsheet, and yields the file's bytes."""
    is_text: bool = True


def table_of(
    records: Callable[[], Iterable[tuple[int, Record]]], origin: Origin, source: Source, remedy: str
) -> TableFile:
    """Make a table of numbered records. Each call of `records` starts from the top."""
    keys: dict[str, None] = {}
    rows = 0
    for _, record in records():
        keys |= dict.fromkeys(record)
        source.check_rows(rows := rows + 1)
        limits.check_columns(len(keys), source.name)
    if not keys:
        raise OwlError(f"{source.name} is empty. {remedy}")

    def chunks() -> Iterator[pd.DataFrame]:
        for chunk in chunked(records(), rows, source):
            cells = {key: pd.Series([record.get(key, ABSENT) for _, record in chunk], dtype=object) for key in keys}
            yield pd.DataFrame(cells).set_axis([number for number, _ in chunk])

    return TableFile(rows, chunks, origin)


def chunked(items: Iterable[_Item], expected: int, source: Source) -> Iterator[list[_Item]]:
    """Group rows into chunks. Raise an error if their number is not the `expected` one, since the file has changed."""
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        expected -= len(chunk)
        yield chunk
    if expected:
        raise OwlError(f"{source.name} changed while it was being read. Try again once it is complete.")
