"""A table's columns as one matrix of numbers, read the same way in every table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from owl_core.errors import OwlError
from owl_core.utils.types import Floats
from owl_core.variables.parsing import Convention, Parser, as_categories, find_parser, is_gap, reads_numbers

_MOST_CATEGORIES = 250  # Gradient boosting takes no more. The rarest count as missing.


@dataclass(frozen=True)
class Column:
    """Numbers and dates have a parser. Categories have levels, and a category that isn't among them is missing."""

    name: Hashable
    parser: Parser | None
    levels: tuple[str, ...] = ()
    conventions: frozenset[Convention] = frozenset()
    """For a table that spells the column in a way that `parser` can't read."""

    @classmethod
    def of(cls, values: "pd.Series[Any]", conventions: frozenset[Convention], *others: "pd.Series[Any]") -> Self:
        """Learn the levels from `values` alone. The same column of `others` only helps to tell how it is spelled."""
        spelled = pd.concat([values, *others]) if all(other.dtype == values.dtype for other in others) else values
        if not isinstance(values.dtype, pd.CategoricalDtype) and (
            parser := find_parser(spelled, conventions) or find_parser(values, conventions)
        ):
            return cls(values.name, parser, conventions=conventions)
        return cls(values.name, None, tuple(sorted(as_categories(values).value_counts().index[:_MOST_CATEGORIES])))

    def read(self, table: pd.DataFrame) -> Floats:
        if self.name not in table.columns:
            raise OwlError(f"These rows have no column “{self.name}”. Give them every column that was used before.")
        values = table[self.name]
        if self.parser is None:
            codes = pd.Index(self.levels).get_indexer(pd.Index(as_categories(values)))
            return np.where(codes < 0, np.nan, codes)
        numbers = self.parser(values)
        if np.isnan(numbers).any() and len(unread := values[np.isnan(numbers) & ~is_gap(values).to_numpy()]):
            other = find_parser(values, self.conventions)
            is_same_kind = reads_numbers(other) == reads_numbers(self.parser)
            if other and is_same_kind and len(unread) > len(values) / 2 and not np.isnan(other(unread)).any():
                return other(values)  # Another file may spell all of its numbers or dates another way.
            kind = "numbers" if reads_numbers(self.parser) else "dates or times"
            raise OwlError(
                f"The column “{self.name}” holds {kind}, but one row has “{unread.iloc[0]}”. "
                "Correct that cell, or leave it empty."
            )
        return numbers

    def flaw(self, table: pd.DataFrame, *, counters_too: bool) -> str | None:
        """Say why nothing can be learned from this column, if so. `counters_too` also rules out row numbers."""
        numbers = self.read(table)
        known = numbers[~np.isnan(numbers)]
        distinct = np.unique(known)
        if len(distinct) < 2:
            return "is the same in every row" if len(distinct) else "is empty"
        names_rows = self.parser is None and as_categories(table[self.name]).nunique() > max(20, 0.9 * len(table))
        counts_rows = (
            len(distinct) == len(table) > 20 and bool((np.diff(distinct) == 1).all()) and reads_numbers(self.parser)
        )
        return "looks like an ID" if names_rows or (counters_too and counts_rows) else None


def matrix(columns: Sequence[Column], table: pd.DataFrame) -> Floats:
    return np.column_stack([column.read(table) for column in columns])


def categorical(columns: Sequence[Column]) -> list[bool]:
    return [column.parser is None for column in columns]
