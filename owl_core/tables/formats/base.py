"""What a format must provide."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import pandas as pd

from owl_core.tables.source import Origin, Source

CHUNK_ROWS = 1024
"""Enough to keep the encoder busy and to guess the columns from, yet so few that memory levels off at once."""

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
    """The line of the column names, if they might be data."""


@dataclass(frozen=True, slots=True)
class Format:
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], TableFile]
    write: Callable[[Iterable[pd.DataFrame], bool], Iterator[bytes]] | None
    """From one or more chunks, and whether they are for a spreadsheet, to the pieces of a file."""


def chunked(items: Iterable[_Item], expected: int, source: Source) -> Iterator[list[_Item]]:
    """Group a source's rows, and make sure that they are as many as when they were counted."""
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        expected -= len(chunk)
        yield chunk
    if expected:
        raise source.changed()
