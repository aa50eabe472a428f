"""A report's base: the rows that pass its filter and have an answer, with their weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.reporting.breakdown import EMPTY, MOST_VALUES
from owl_core.reporting.shares import Census
from owl_core.reporting.sources import Sources
from owl_core.reporting.values import is_unanswered, tidied
from owl_core.tables.cells import as_string
from owl_core.tables.columns import listed
from owl_core.tables.parsing import read_numbers
from owl_core.utils.text import spelling
from owl_core.utils.types import Flags, Floats, Ints

Value = str | int | float
Where = Mapping[str, Value | Sequence[Value]]
"""A filter. It maps a column to the value that a row must have there, or to several of which it must have one."""


@dataclass(frozen=True, eq=False)
class Base:
    """The texts of which a report gives shares. `rows` holds their positions among all the rows of the `sources`."""

    sources: Sources
    rows: Ints
    census: Census
    texts: list[str]
    vectors: Floats
    where: dict[str, tuple[str, ...]]
    unanswered: int

    @classmethod
    def of(cls, sources: Sources, where: Where, weight: str | None) -> Self:
        census, wanted = sources.census(), _validated(where)
        is_chosen = np.ones(len(census), bool)
        for name, values in wanted.items():
            is_chosen &= _has_one_of(sources.column(name), name, values)
        if not is_chosen.any():
            raise OwlError(f"No row has the values that the filter wants in all of {listed(wanted)}. Leave one out.")
        is_chosen &= ~np.concatenate([file.is_erased for file in sources.files])
        is_counted = is_chosen & ~is_unanswered(sources.texts)
        if not (rows := np.flatnonzero(is_counted)).size:
            raise OwlError(
                f"Every {'row that passes the filter' if wanted else 'row'} is empty or a missing-value code under "
                f"{listed(sources.questions)}, so there is nothing to report. Choose other rows or another column."
            )
        census = census if is_counted.all() else census.part(rows)
        if weight is not None:
            census = census.weighted(_weights(sources, weight, is_counted))
        texts, unanswered = [sources.texts[row] for row in rows], int(is_chosen.sum()) - len(rows)
        return cls(sources, rows, census, texts, sources.vectors()[rows], wanted, unanswered)

    def cut(self, column: pd.Series) -> pd.Series:
        """Keep the base's cells of a column that has one for every row of the files."""
        return column.iloc[self.rows].reset_index(drop=True)


def _validated(where: Where) -> dict[str, tuple[str, ...]]:
    if not isinstance(where, Mapping):
        raise OwlError('A filter must map columns to values, as in where={"region": ["North", "South"]}.')
    wanted = {}
    for name, given in where.items():
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        wanted[name] = tuple(as_string(value).strip() or EMPTY for value in values)
    if empty := [name for name, values in wanted.items() if not values]:
        raise OwlError(f"The filter gives no value for {listed(empty)}. Give one, or leave the column out.")
    return wanted


def _has_one_of(cells: pd.Series, name: str, values: Sequence[str]) -> Flags:
    """Tell which cells are one of the values, or are in a group of that name, such as a band of numbers."""
    written, groups = cells.str.strip(), tidied(cells, MOST_VALUES).fillna(EMPTY)
    known = {*written.unique(), *groups.unique()}
    matches: list[str] = []
    for value in values:
        if not (alike := [value] if value in known else [each for each in known if spelling(each) == spelling(value)]):
            choices = listed(groups.value_counts().index)
            raise OwlError(f"No row has “{value}” in the column “{name}”. Choose one of {choices}.")
        matches += alike
    return np.asarray(written.isin(matches) | groups.isin(matches))


def _weights(sources: Sources, name: str, is_counted: Flags) -> Floats:
    """Return the weights of the counted rows. Each file is parsed separately, since one may have decimal commas."""
    cells = sources.cells(name)
    if lacking := [file.name for file in sources.files if file.column_called(name) is None]:
        raise OwlError(
            f"There is no column of weights “{name}” in {listed(lacking)}. Add it, or report without weights."
        )
    written, weights = sources.column(name), np.concatenate([read_numbers(each) for each in cells])
    if (is_bad := is_counted & ~(weights >= 0)).any():
        found = [f"“{cell[:40]}”" if cell.strip() else "an empty cell" for cell in written[is_bad].unique()[:3]]
        raise OwlError(
            f"The column of weights “{name}” has {', '.join(found)} in {sources.places(is_bad)}. "
            "Give every row that has an answer a number of 0 or more."
        )
    if not weights[is_counted].any():
        raise OwlError(f"Every weight in the column “{name}” is 0, so nothing would count. Choose another column.")
    return weights[is_counted]
