"""Whether 1,234 is more than a thousand, and whether 01/02/2024 is in January."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.variables.parsing import Convention, Parser, filled_cells, parsers_for

Decimal = Literal["point", "comma"]
Dates = Literal["month-first", "day-first"]

_READ_AS = {
    "point": Message("It was read with a decimal point. If that is wrong, set ", Option.DECIMAL_COMMA, "."),
    "month-first": Message("It was read with the month first. If that is wrong, set ", Option.DAY_FIRST, "."),
}


class _Spelled(NamedTuple):
    """A column's distinct cells, and a parser for each convention by which all of them can be read."""

    name: Hashable
    cells: "pd.Series[str]"
    readings: dict[Convention, Parser]


def settle(
    train: pd.DataFrame, evaluation: pd.DataFrame, decimal: Decimal | None, dates: Dates | None
) -> tuple[frozenset[Convention], list[str]]:
    """Return the conventions for columns that can be read two ways, and a note on each that had to be guessed.

    What the user hasn't said is told from the columns that can be read only one way.
    """
    names = dict.fromkeys([*train.columns, *evaluation.columns])
    columns = [column for name in names for column in _spelled(name, train, evaluation)]
    certain = {convention for column in columns if len(column.readings) == 1 for convention in column.readings}
    settled, notes = set(), []
    for option, given, (usual, other) in (("decimal", decimal, get_args(Decimal)), ("dates", dates, get_args(Dates))):
        if given not in (None, usual, other):
            raise OwlError(f"`{option}` must be “{usual}” or “{other}”, not “{given}”.")
        evidence = {given} if given else certain & {usual, other}
        settled.add(other if evidence == {other} else usual)
        for name, cells, found in columns:
            if len(evidence) != 1 and {usual, other} <= found.keys():
                doubtful = cells[found[usual](cells) != found[other](cells)]
                if not evidence:  # With no decimal comma anywhere, nobody takes 1.234 for a thousand.
                    doubtful = doubtful[doubtful.astype(str).str.contains(r",|\d[/-]\d")]
                notes += [
                    Message(f"The column “{name}” can be read two ways, as in “{cell}”. ", _READ_AS[usual])
                    for cell in doubtful[:1]
                ]
    return frozenset(settled), notes


def _spelled(name: Hashable, *tables: pd.DataFrame) -> Iterator[_Spelled]:
    """Yield a column of all the tables as one, or each table's part if no one spelling fits them all."""
    if not (parts := [table[name] for table in tables if _has_text(table, name)]):
        return
    cells = filled_cells(pd.concat(parts))
    if (parsers := list(parsers_for(cells))) or len(tables) == 1:
        yield _Spelled(name, cells, {convention: parser for convention, parser in parsers if convention})
    else:
        for table in tables:
            yield from _spelled(name, table)


def _has_text(table: pd.DataFrame, name: Hashable) -> bool:
    return name in table and pd.api.types.is_string_dtype(table[name].dtype) and bool(np.any(table[name].notna()))
