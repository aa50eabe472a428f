"""A table → a CSV file, for a spreadsheet or for another program."""

import re
from pathlib import Path

import pandas as pd

from owl_core._atomic import write_whole

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?\s*")


def to_csv(table: pd.DataFrame, for_spreadsheet: bool) -> bytes:
    """Return the table as UTF-8, with the line ends of RFC 4180.

    For a spreadsheet, a byte order mark keeps the accents, and an apostrophe keeps a text from running as a formula.
    Otherwise every cell is exact.
    """
    if for_spreadsheet:
        table = table.map(_guarded).rename(columns=_guarded)
    return table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig" if for_spreadsheet else "utf-8")


def write_csv(table: pd.DataFrame, path: Path, verbatim: bool = False) -> None:
    """Write the whole file or nothing: for a spreadsheet, unless `verbatim`."""
    write_whole(path, to_csv(table, for_spreadsheet=not verbatim))


def _guarded(cell: object) -> object:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
