"""Refusing a table that is past one of the limits, as early as that can be known."""

from owl_core.errors import OwlError
from owl_core.utils import limits

CELL_BYTES = 8
"""The memory that one cell of a table takes, even if it is empty."""
SHEET_CELL_BYTES = 32
"""The memory that one cell of a sheet takes in calamine, which holds the sheet as a full grid."""
ROW_CHARACTERS = 10 * limits.TEXT_CHARACTERS
"""The most characters in one line or cell of a text file. Each is held in memory whole, even while streaming."""


def check_size(size: int, name: str) -> None:
    if size > limits.FILE_BYTES:
        raise OwlError(f"{name} is larger than {limits.FILE_BYTES >> 20:,} MB, the limit for a table. Split it.")


def check_unpacked(size: float, name: str) -> None:
    if size > limits.UNPACKED_BYTES:
        raise OwlError(
            f"{name} would unpack to more than {limits.UNPACKED_BYTES >> 20:,} MB, the limit for a table. "
            "Split it, or leave out the columns that you don't need."
        )


def check_rows(count: int, name: str) -> None:
    if count > limits.ROWS:
        raise OwlError(f"{name} has more than {limits.ROWS:,} rows, the limit for a table. Split it.")


def check_columns(count: int, name: str) -> None:
    if count > limits.COLUMNS:
        raise OwlError(
            f"{name} has more than {limits.COLUMNS:,} columns, the limit for a table. "
            "Delete those that you don't need, and any stray cell far to the right."
        )
