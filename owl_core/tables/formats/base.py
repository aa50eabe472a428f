"""What a format must provide."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables import bounds
from owl_core.tables.cells import ABSENT
from owl_core.tables.source import Origin, Source

CHUNK_ROWS = 1024
"""Enough to keep the encoder busy and to guess the columns from, yet so few that memory levels off at once."""

Record = dict[str, Any]
_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class TableFile:
    """A file that has been looked through, and whose rows can now be read in constant memory."""

    rows: int
    chunks: Callable[[], Iterator[pd.DataFrame]]
    """Reads from the start. Every chunk has the same columns, and its cells have the types that the file gives them.
    Its index has each row's line in the file."""
    origin: Origin
    notes: tuple[str, ...] = ()
    """What is left out or assumed, as sentences of plain text."""
    doubtful_header: int | None = None
    """The line of column names that might be data. The last note says so."""


@dataclass(frozen=True, slots=True)
class Format:
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], TableFile]
    write: Callable[[Iterable[pd.DataFrame], bool], Iterator[bytes]] | None = None
    """From one or more chunks, and whether they are for a spreadsheet, to the pieces of a file."""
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
        bounds.check_columns(len(keys), source.name)
    if not keys:
        raise OwlError(f"{source.name} is empty. {remedy}")

    def chunks() -> Iterator[pd.DataFrame]:
        for chunk in chunked(records(), rows, source):
            cells = {key: pd.Series([record.get(key, ABSENT) for _, record in chunk], dtype=object) for key in keys}
            yield pd.DataFrame(cells).set_axis([number for number, _ in chunk])

    return TableFile(rows, chunks, origin)


def chunked(items: Iterable[_Item], expected: int, source: Source) -> Iterator[list[_Item]]:
    """Group a source's rows, and make sure that they are as many as when they were counted."""
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        expected -= len(chunk)
        yield chunk
    if expected:
        raise OwlError(f"{source.name} changed while it was being read. Try again once it is complete.")
