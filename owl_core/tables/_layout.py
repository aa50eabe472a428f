"""Rows → a table's layout: the header, the data below it, and a note on anything that was left out or assumed.

Each decision weighs the whole file. It does so in passes that keep only counts, so that any length will do.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

import pandas as pd

from owl_core._text import counted, has_letter
from owl_core.errors import OwlError
from owl_core.tables._names import distinct, listed
from owl_core.tables._rows import Row, Rows, is_header, top_row

_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")
_ROWS_QUOTED = 5


@dataclass(frozen=True, slots=True)
class Layout:
    columns: dict[str, int]
    """Each column's name, and its place in a row."""
    body: Rows
    size: int
    notes: tuple[str, ...]

    def table(self, rows: Sequence[Row]) -> pd.DataFrame:
        cells = {
            name: [row.cells[place] if place < len(row.cells) else "" for row in rows]
            for name, place in self.columns.items()
        }
        return pd.DataFrame(cells, dtype=str)


def lay_out(rows: Rows, name: str) -> Layout:
    """Find the table in `rows`."""
    last_filled = last_with_cells = 0
    for row in rows():
        last_filled = last_filled if row.is_empty else row.line
        last_with_cells = row.line if row.cells else last_with_cells
    if not last_filled:
        raise OwlError(f"{name} is empty. It needs a line of column names, and then one text a row.")
    top = top_row(lambda: (row for row in rows() if not row.is_empty))
    one_column = len(top.cells) == 1  # Then an empty row is an empty text, and keeps its place.
    last = last_with_cells if one_column else last_filled

    def below() -> Iterator[Row]:
        return (row for row in rows() if top.line < row.line <= last)

    def data() -> Iterator[Row]:
        return (row for row in below() if one_column or not row.is_empty)

    has_header = is_header(top, data())
    names, first = (top.cells, []) if has_header else ([""] * len(top.cells), [top])
    survey = _Survey(top, unused={place for place, name in enumerate(names) if not name.strip()})
    for row in chain(first, below()):
        survey.add(row)

    notes = []
    if titles := [row for row in takewhile(lambda row: row.line < top.line, rows()) if not row.is_empty]:
        notes.append(f"Left out the title above the table in {name} ({_lines(titles, len(titles))}).")
    if empty := survey.empty.count:
        notes.append(f"Left out {counted(empty, 'empty row')} of {name} ({_lines(survey.empty.first, empty)}).")
    if not has_header:
        notes.append(f"{name} seems to have no column names, so line {top.line} was read as data.")
    elif not top.has_familiar_name and not _stands_over_numbers(top, data()):
        notes.append(f"Line {top.line} of {name} was read as the column names: {listed(names)}.")
    if not survey.size:
        raise OwlError(f"{name} has column names ({listed(names)}) but no rows. Add one text a row below them.")
    _check_widths(survey, name)
    return Layout(_columns(names, survey.unused), lambda: chain(first, data()), survey.size, tuple(notes))


@dataclass(slots=True)
class _Tally:
    """A count of rows, with enough of the first ones for a message."""

    count: int = 0
    first: list[Row] = field(default_factory=list)

    def add(self, row: Row) -> None:
        self.count += 1
        if len(self.first) <= _ROWS_QUOTED:
            self.first.append(row)


@dataclass(slots=True)
class _Survey:
    """What one pass over the body finds."""

    top: Row
    unused: set[int]
    """The places of the columns that have neither a name nor, so far, a cell."""
    size: int = 0
    widths: set[int] = field(default_factory=set)
    overflows: bool = False
    """Whether a row has something beyond the header's last column."""
    empty: _Tally = field(default_factory=_Tally)
    ragged: _Tally = field(default_factory=_Tally)

    def add(self, row: Row) -> None:
        width = len(self.top.cells)
        if width > 1 and row.is_empty:
            self.empty.add(row)
            return
        self.size += 1
        self.widths.add(len(row.cells))
        if self.unused:
            self.unused -= {place for place, cell in enumerate(row.cells) if cell}
        if len(row.cells) != width and not row.is_empty:
            self.ragged.add(row)
            self.overflows |= any(map(str.strip, row.cells[width:]))

    @property
    def differs_by_trailing_delimiters(self) -> bool:
        """Whether the header, or else every row alike, merely ends in empty cells."""
        unmet_names = self.top.cells[min(self.widths) :]
        return len(self.widths) == 1 and not self.overflows and not any(map(str.strip, unmet_names))


def _stands_over_numbers(top: Row, body: Iterable[Row]) -> bool:
    """A word above a column of numbers is surely its name."""
    columns = zip(top.cells, *(row.cells for row in islice(body, 20)), strict=False)
    return any(has_letter(name) and all(map(_NUMBER.fullmatch, cells)) for name, *cells in columns if len(cells) > 1)


def _check_widths(survey: _Survey, name: str) -> None:
    """Refuse ragged rows, in which cells may have slipped into the wrong column."""
    if not survey.ragged.count or survey.differs_by_trailing_delimiters:
        return
    top, width, (first, *more) = survey.top, len(survey.top.cells), survey.ragged.first
    others = f" The same goes for {_lines(more, survey.ragged.count - 1)}." if more else ""
    remedy = (
        "Put quotes around any text that holds the separator"
        if len(first.cells) > width
        else "Add the missing cells, or put quotes around any text that holds a line break"
    )
    raise OwlError(
        f"Line {first.line} of {name} has {counted(len(first.cells), 'cell')}, but line {top.line} has {width}."
        f"{others} {remedy}."
    )


def _columns(names: Sequence[str], unused: set[int]) -> dict[str, int]:
    """Name the unnamed columns by their place, and leave out those that hold nothing either."""
    places = [place for place in range(len(names)) if place not in unused]
    headers = distinct(names[place] if names[place].strip() else f"column {place + 1}" for place in places)
    return dict(zip(headers, places, strict=True))


def _lines(first: Sequence[Row], count: int) -> str:
    numbers = ", ".join(str(row.line) for row in first[:_ROWS_QUOTED])
    more = f" and {count - _ROWS_QUOTED:,} more" if count > _ROWS_QUOTED else ""
    return f"line {numbers}" if count == 1 else f"lines {numbers}{more}"
