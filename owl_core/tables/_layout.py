"""Rows → a table: the header, the data below it, and a note on anything that was left out or assumed."""

import re
from collections.abc import Sequence

import pandas as pd

from owl_core._text import counted, has_letter
from owl_core.errors import OwlError
from owl_core.tables._names import distinct, listed
from owl_core.tables._rows import Row, is_header, top_row

_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")


def lay_out(rows: Sequence[Row], name: str) -> tuple[pd.DataFrame, list[str]]:
    """Return the table in `rows`, and the notes."""
    filled = [row for row in rows if row.filled]
    if not filled:
        raise OwlError(f"{name} is empty. It needs a line of column names, and then one text a row.")
    top = top_row(filled)
    one_column = len(top.cells) == 1  # Then an empty row is an empty text, and keeps its place.
    last = next(row for row in reversed(rows) if row.filled or (one_column and row.cells))
    below = [row for row in rows if top.line < row.line <= last.line]
    body = [row for row in below if row.filled or one_column]

    notes = []
    if titles := [row for row in filled if row.line < top.line]:
        notes.append(f"Left out the title above the table in {name} ({_lines(titles)}).")
    if len(body) < len(below):
        empty = [row for row in below if not row.filled]
        notes.append(f"Left out {counted(len(empty), 'empty row')} of {name} ({_lines(empty)}).")

    names = top.cells
    if not is_header(top, body):
        names, body = [""] * len(top.cells), [top, *body]
        notes.append(f"{name} seems to have no column names, so line {top.line} was read as data.")
    elif not top.has_familiar_name and not _stands_over_numbers(top, body):
        notes.append(f"Line {top.line} of {name} was read as the column names: {listed(names)}.")
    if not body:
        raise OwlError(f"{name} has column names ({listed(names)}) but no rows. Add one text a row below them.")
    _check_widths(top, body, name)
    return _table(names, body), notes


def _stands_over_numbers(top: Row, body: Sequence[Row]) -> bool:
    """A word above a column of numbers is surely its name."""
    columns = zip(top.cells, *(row.cells for row in body[:20]), strict=False)
    return any(has_letter(name) and all(map(_NUMBER.fullmatch, cells)) for name, *cells in columns if len(cells) > 1)


def _check_widths(top: Row, body: Sequence[Row], name: str) -> None:
    """Refuse ragged rows, in which cells may have slipped into the wrong column."""
    width = len(top.cells)
    ragged = [row for row in body if len(row.cells) != width and row.filled]
    if not ragged or _differs_by_trailing_delimiters(top, body):
        return
    first = ragged[0]
    others = f" The same goes for {_lines(ragged[1:])}." if ragged[1:] else ""
    remedy = (
        "Put quotes around any text that holds the separator"
        if len(first.cells) > width
        else "Add the missing cells, or put quotes around any text that holds a line break"
    )
    raise OwlError(
        f"Line {first.line} of {name} has {counted(len(first.cells), 'cell')}, but line {top.line} has {width}."
        f"{others} {remedy}."
    )


def _differs_by_trailing_delimiters(top: Row, body: Sequence[Row]) -> bool:
    """Tell whether the header, or else every row alike, merely ends in empty cells."""
    shared = min(len(top.cells), len(body[0].cells))
    rows_alike = len({len(row.cells) for row in body}) == 1
    return rows_alike and not any(cell.strip() for row in (top, *body) for cell in row.cells[shared:])


def _table(names: Sequence[str], body: Sequence[Row]) -> pd.DataFrame:
    """Name the unnamed columns by their place, and leave out those that hold nothing either."""
    columns = []
    for position, name in enumerate(names):
        cells = [row.cells[position] if position < len(row.cells) else "" for row in body]
        if name.strip() or any(cells):
            columns.append((name if name.strip() else f"column {position + 1}", cells))
    headers, contents = zip(*columns, strict=True)
    return pd.DataFrame(dict(zip(distinct(headers), contents, strict=True)), dtype=str)


def _lines(rows: Sequence[Row], most: int = 5) -> str:
    numbers = ", ".join(str(row.line) for row in rows[:most])
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"line {numbers}" if len(rows) == 1 else f"lines {numbers}{more}"
