"""Rows of cells, as any format gives them, and which of them names the columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from owl_core.tables.names import is_familiar

_MOST_TITLES = 10
_WORDS_IN_A_SENTENCE = 4


@dataclass(slots=True)
class Row:
    """The cells of one row, and the line of the file that it starts on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that aren't blank."""
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()

    @property
    def has_familiar_name(self) -> bool:
        return any(map(is_familiar, self.cells))


Rows = Callable[[], Iterator[Row]]
"""A file's rows. Each call starts a new pass from the top."""


def top_row(rows: Rows) -> Row:
    """Return the row that the table starts with, below any titles. `rows` are those that aren't empty."""
    head = list(islice(rows(), _MOST_TITLES + 1))
    first = head[0]
    if first.has_familiar_name:  # A title may be a usual name too, such as "Feedback", but it stands alone.
        below = next((row for row in head if row.filled > 1), first)
        return below if first.filled == 1 and sum(map(is_familiar, below.cells)) > 1 else first
    for position, row in enumerate(head[1:], start=1):
        below_titles = all(above.filled < row.filled for above in head[:position])
        if below_titles and (row.has_familiar_name or (first.filled == 1 and is_grid(islice(rows(), position, None)))):
            return row
        after_a_gap = row.line > head[position - 1].line + 1
        if after_a_gap and len(row.cells) == 1 and row.has_familiar_name:
            return row
    return first


def is_header(top: Row, below: Iterable[Row]) -> bool:
    """Tell names from data: a name doesn't come again in its column, and the only column isn't named by a sentence."""
    if top.cells == ["text", "label"]:  # OWL's own header, whatever its texts and classes are called.
        return True
    recurring: set[str] = set()
    repeated = False
    for row in below:
        if row.cells == top.cells:
            repeated = True
        else:
            recurring.update([name for name, cell in zip(top.cells, row.cells, strict=False) if name == cell != ""])
    if any(is_familiar(name) for name in top.cells if name not in recurring):
        return True
    if len(top.cells) == 1 and len(top.cells[0].split()) >= _WORDS_IN_A_SENTENCE:
        return False
    return not any(map(str.strip, recurring)) and not repeated


def is_grid(rows: Iterable[Row]) -> bool:
    """Tell a table from sentences that were split at their commas, which a space follows."""
    count, widths = 0, set()
    for row in rows:
        count += 1
        widths.add(len(row.cells))
        if len(widths) > 1 or any(cell.startswith(" ") for cell in row.cells[1:]):
            return False
    return count > 2
