"""Limits on the size of inputs, and checks that refuse a table before it uses up time or memory.

docs/limits.md lists the limits for users.
"""

from owl_core.errors import OwlError

FILE_BYTES = 500 * 2**20
"""The largest file that is read whole. One that `owl predict` streams may have any length."""
UNPACKED_BYTES = 2**30
"""The largest size that a table may have once it is unpacked."""
ROWS = 2_000_000
"""The most rows in a table that is read whole."""
COLUMNS = 2_000
TEXT_CHARACTERS = 1_000_000
CLASS_NAME_CHARACTERS = 500
CLASSES = 50_000


CELL_BYTES = 8
"""The memory that one cell of a table takes, even if it is empty."""
SHEET_CELL_BYTES = 32
"""The memory that one cell of a sheet takes in calamine, which holds the sheet as a full grid."""
ROW_CHARACTERS = 10 * TEXT_CHARACTERS
"""The most characters in one line or cell of a text file. Each is held in memory whole, even while streaming."""


def check_size(size: int, name: str) -> None:
    if size > FILE_BYTES:
        raise OwlError(f"{name} is larger than {FILE_BYTES >> 20:,} MB, the limit for a table. Split it.")


def check_unpacked(size: float, name: str) -> None:
    if size > UNPACKED_BYTES:
        raise OwlError(
            f"{name} would unpack to more than {UNPACKED_BYTES >> 20:,} MB, the limit for a table. "
            "Split it, or leave out the columns that you don't need."
        )


def check_rows(count: int, name: str) -> None:
    if count > ROWS:
        raise OwlError(f"{name} has more than {ROWS:,} rows, the limit for a table. Split it.")


def check_columns(count: int, name: str) -> None:
    if count > COLUMNS:
        raise OwlError(
            f"{name} has more than {COLUMNS:,} columns, the limit for a table. "
            "Delete those that you don't need, and any stray cell far to the right."
        )
