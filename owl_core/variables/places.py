"""Where a table's rows came from, so that a message can point to one. It travels in the table's `attrs`."""

from collections.abc import Hashable

import pandas as pd

from owl_core.tables.reading import Document


def from_file(document: Document) -> pd.DataFrame:
    """Return a file's table, whose index has each row's place in the file."""
    return _with_attrs(document.table, origin=document.file.origin)


def in_role(table: pd.DataFrame, role: str) -> pd.DataFrame:
    return _with_attrs(table, role=role)


def place(table: pd.DataFrame, row: Hashable) -> str:
    """Name a row, as in `line 7 of new.csv`, or `index 5 of the evaluation rows` for a table that has no file."""
    if origin := table.attrs.get("origin"):
        return str(origin.at(row))
    return f"index {row} of the {table.attrs.get('role', 'given')} rows"


def _with_attrs(table: pd.DataFrame, **attrs: object) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        return table  # A later check says what is wrong with it.
    table = table.copy(deep=False)
    table.attrs.update(attrs.items())
    return table
