"""Whether 1,234 is more than a thousand, and whether 01/02/2024 is in January."""

from collections.abc import Hashable
from typing import Literal, get_args

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.variables._parsing import Convention, Parser, filled_cells, parsers_for

Decimal = Literal["point", "comma"]
Dates = Literal["month-first", "day-first"]

_READ_AS = {"point": "a decimal point", "month-first": "the month first"}


def settle(
    train: pd.DataFrame, evaluation: pd.DataFrame, decimal: Decimal | None, dates: Dates | None
) -> tuple[frozenset[Convention], list[str]]:
    """Return the conventions for columns that can be read two ways, and a note on each that had to be guessed.

    What the user hasn't said is told from the columns that can be read only one way.
    """
    columns = {
        name: filled_cells(pd.concat([table[name] for table in (train, evaluation) if _has_text(table, name)]))
        for name in dict.fromkeys([*train.columns, *evaluation.columns])
        if _has_text(train, name) or _has_text(evaluation, name)
    }
    readings = {name: _readings(cells) for name, cells in columns.items()}
    certain = {convention for found in readings.values() if len(found) == 1 for convention in found}
    settled, notes = set(), []
    for option, given, (usual, other) in (("decimal", decimal, get_args(Decimal)), ("dates", dates, get_args(Dates))):
        if given not in (None, usual, other):
            raise OwlError(f"`{option}` must be “{usual}” or “{other}”, not “{given}”.")
        evidence = {given} if given else certain & {usual, other}
        settled.add(other if evidence == {other} else usual)
        for name, found in readings.items():
            cells = columns[name]
            if len(evidence) != 1 and {usual, other} <= found.keys():
                doubtful = cells[found[usual](cells) != found[other](cells)]
                if not evidence:  # With no decimal comma anywhere, nobody takes 1.234 for a thousand.
                    doubtful = doubtful[doubtful.astype(str).str.contains(r",|\d[/-]\d")]
                notes += [
                    f"The column “{name}” can be read two ways, as in “{cell}”. It was read with {_READ_AS[usual]}. "
                    f"If that is wrong, set {option} to “{other}” (--{option} {other})."
                    for cell in doubtful[:1]
                ]
    return frozenset(settled), notes


def _has_text(table: pd.DataFrame, name: Hashable) -> bool:
    return name in table and pd.api.types.is_string_dtype(table[name].dtype) and bool(np.any(table[name].notna()))


def _readings(cells: "pd.Series[str]") -> dict[Convention, Parser]:
    return {convention: parser for convention, parser in parsers_for(cells) if convention}
