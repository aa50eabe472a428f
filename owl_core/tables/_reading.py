"""The one way in: a file, an upload or a stream → chunks of rows → a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from owl_core.tables._cells import as_text
from owl_core.tables._formats import FormatName, TableFile, format_of, named
from owl_core.tables._source import opened


@contextmanager
def open_table(
    source: Path | bytes | IO[bytes], name: str | None = None, format: FormatName | None = None
) -> Iterator[TableFile]:
    """Open a file of any length, to read it in chunks. `name` is what messages call it.

    With no `format`, the suffix decides, or else the contents. A text file is looked through first, so one that can't
    be read with certainty raises its `OwlError` here, before any work is done on its rows.
    """
    name = name or (str(source) if isinstance(source, Path) else "“upload”")
    with opened(source, name) as contents:
        file = source if isinstance(source, Path) else name.strip("“”")
        yield named(format or format_of(contents, file)).read(contents)


def read_table(
    source: Path | bytes | IO[bytes], name: str | None = None, format: FormatName | None = None
) -> pd.DataFrame:
    """Read all that `open_table` gives, with every cell a string exactly as written.

    The one exception is a file for a spreadsheet, known by its byte order mark, which loses its guard against formulas.
    Show the user the table's `reading_notes`.
    """
    with open_table(source, name, format) as file:
        table = pd.concat(map(as_text, file.chunks()), ignore_index=True)
    table.attrs["notes"] = file.notes
    return table


def reading_notes(table: pd.DataFrame) -> list[str]:
    """Return what `read_table` left out or assumed, as sentences of plain text. A clean file has none."""
    return list(table.attrs.get("notes", ()))
