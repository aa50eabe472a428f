"""A table, whole or in chunks → a file, for a spreadsheet or for another program."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from owl_core._atomic import write_pieces, write_whole
from owl_core.tables._formats import FormatName, named, suffix_format


def to_csv(table: pd.DataFrame, for_spreadsheet: bool) -> bytes:
    """Return the table as UTF-8, with the line ends of RFC 4180.

    For a spreadsheet, a byte order mark keeps the accents, and an apostrophe keeps a text from running as a formula.
    Otherwise every cell is exact. `read_table` gives back the same cells from either.
    """
    return b"".join(to_pieces([table], "csv", for_spreadsheet))


def write_csv(table: pd.DataFrame, path: Path, verbatim: bool = False) -> None:
    """Write the whole file or nothing: for a spreadsheet, unless `verbatim`."""
    write_whole(path, to_csv(table, for_spreadsheet=not verbatim))


def to_pieces(chunks: Iterable[pd.DataFrame], format: FormatName, for_spreadsheet: bool = False) -> Iterator[bytes]:
    """Yield a file's bytes as its chunks arrive. There must be at least one, and all must have the same columns."""
    return named(format).write(chunks, for_spreadsheet)


def write_table(
    chunks: Iterable[pd.DataFrame], path: Path, format: FormatName | None = None, verbatim: bool = False
) -> None:
    """Write every chunk or none: in `format`, or else the suffix's, or else CSV. `verbatim` is as for `write_csv`."""
    write_pieces(path, to_pieces(chunks, format or suffix_format(path) or "csv", for_spreadsheet=not verbatim))
