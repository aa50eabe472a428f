"""A table → a CSV file, for a spreadsheet or for another program."""

import re
import secrets
from pathlib import Path

import pandas as pd

from owl_core.errors import OwlError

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
    data = to_csv(table, for_spreadsheet=not verbatim)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device must not be replaced by a file.
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise OwlError(
            f"{path} can't be written: {error.strerror}. Close it if it is open elsewhere, or choose another place."
        ) from error


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".owl-{secrets.token_hex(8)}.tmp")
    try:
        draft.touch(mode=path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _guarded(cell: object) -> object:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
