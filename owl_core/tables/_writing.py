"""A table → a CSV file, for a spreadsheet or for another program."""

from pathlib import Path

import pandas as pd

from owl_core._atomic import write_whole
from owl_core.tables._guard import guarded


def to_csv(table: pd.DataFrame, for_spreadsheet: bool) -> bytes:
    """Return the table as UTF-8, with the line ends of RFC 4180.

    For a spreadsheet, a byte order mark keeps the accents, and an apostrophe keeps a text from running as a formula.
    Otherwise every cell is exact. `read_table` gives back the same cells from either.
    """
    if for_spreadsheet:
        table = table.map(guarded).rename(columns=guarded)
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig" if for_spreadsheet else "utf-8")


def write_csv(table: pd.DataFrame, path: Path, verbatim: bool = False) -> None:
    """Write the whole file or nothing: for a spreadsheet, unless `verbatim`."""
    write_whole(path, to_csv(table, for_spreadsheet=not verbatim))
