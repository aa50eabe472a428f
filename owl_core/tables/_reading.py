"""The one way in: a file or an upload → bytes → rows → a table."""

import codecs
from pathlib import Path

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables._decoding import decode
from owl_core.tables._delimited import split_rows
from owl_core.tables._guard import unguarded
from owl_core.tables._layout import lay_out


def read_table(source: Path | bytes, name: str | None = None) -> pd.DataFrame:
    """Read a CSV or TSV file, with every cell a string exactly as written. `name` is what messages call the file.

    The one exception is a file for a spreadsheet, known by its byte order mark, which loses its guard against formulas.
    A file that can't be read with certainty raises an `OwlError`. Show the user the table's `reading_notes`.
    """
    name = name or (str(source) if isinstance(source, Path) else "“upload”")
    data = _contents(source.expanduser(), name) if isinstance(source, Path) else source
    table, notes = lay_out(split_rows(decode(data, name), name), name)
    if data.startswith(codecs.BOM_UTF8):
        table = table.map(unguarded).rename(columns=unguarded)
    table.attrs["notes"] = tuple(notes)
    return table


def reading_notes(table: pd.DataFrame) -> list[str]:
    """Return what `read_table` left out or assumed, as sentences of plain text. A clean file has none."""
    return list(table.attrs.get("notes", ()))


def _contents(path: Path, name: str) -> bytes:
    try:
        if path.is_dir():
            raise OwlError(f"{name} is a folder. Name a CSV file in it.")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise OwlError(f"There is no file {name}. Check its name and its folder.") from error
    except OSError as error:
        raise OwlError(f"{name} can't be read: {error.strerror}. Check that you may open it.") from error
