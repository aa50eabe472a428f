"""Rows of cells, as any format gives them, and which of them names the columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from owl_core.tables._names import is_familiar

_MOST_TITLES = 10
_WORDS_IN_A_SENTENCE = 4


@dataclass(frozen=True, slots=True)
class Row:
    """The cells of one row, and the line of the file that it starts on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that aren't blank."""
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def has_familiar_name(self) -> bool:
        return any(map(is_familiar, self.cells))


def top_row(rows: Sequence[Row]) -> Row:
    """Return the row that the table starts with, below any titles. `rows` are those that aren't empty."""
    first = rows[0]
    if first.has_familiar_name:
        return first
    for position, row in enumerate(rows[1 : _MOST_TITLES + 1], start=1):
        below_titles = all(above.filled < row.filled for above in rows[:position])
        if below_titles and (row.has_familiar_name or (first.filled == 1 and _is_grid(rows[position:]))):
            return row
        after_a_gap = row.line > rows[position - 1].line + 1
        if after_a_gap and len(row.cells) == 1 and row.has_familiar_name:
            return row
    return first


def is_header(top: Row, below: Sequence[Row]) -> bool:
    """Tell names from data: a name doesn't come again in its column, and the only column isn't named by a sentence."""
    if top.cells == ["text", "label"]:  # OWL's own header, whatever its texts and classes are called.
        return True
    rows = [row.cells for row in below if row.cells != top.cells]
    recurring = {name for cells in rows for name, cell in zip(top.cells, cells, strict=False) if name == cell != ""}
    if any(is_familiar(name) for name in top.cells if name not in recurring):
        return True
    if len(top.cells) == 1 and len(top.cells[0].split()) >= _WORDS_IN_A_SENTENCE:
        return False
    return not any(map(str.strip, recurring)) and len(rows) == len(below)


def _is_grid(rows: Sequence[Row]) -> bool:
    """Tell a table from sentences that were split at their commas, which a space follows."""
    width = len(rows[0].cells)
    return len(rows) > 2 and all(
        len(row.cells) == width and not any(cell.startswith(" ") for cell in row.cells[1:]) for row in rows
    )
