"""Read a table's columns as a matrix of numbers, in the same way in every table.

A table's `attrs` record where it came from, so that an error can point to a row.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd

from owl_core.errors import Message, Option, OwlError
from owl_core.tables.dates import DateFormat
from owl_core.tables.parsing import (
    Convention,
    Parser,
    Reading,
    as_categories,
    filled_cells,
    find_parser,
    is_gap,
    preferred,
    readings_of,
    reads_numbers,
)
from owl_core.tables.reading import Document
from owl_core.utils.text import folded
from owl_core.utils.types import Dates, Floats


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


_MOST_CATEGORIES = 250  # Gradient boosting takes no more. The rarest count as missing.

Decimal = Literal["point", "comma"]

_READ_AS = {
    "point": Message("It was read with a decimal point. If that is wrong, set ", Option.DECIMAL_COMMA, "."),
    "month-first": Message("It was read with the month first. If that is wrong, set ", Option.DAY_FIRST, "."),
}


@dataclass(frozen=True)
class Column:
    """How to read one column: numbers and dates with a `parser`, and categories by their position in `levels`.

    A category that isn't among the levels counts as missing.
    """

    name: Hashable
    parser: Parser | None
    levels: tuple[str, ...] = ()
    conventions: frozenset[Convention] = frozenset()
    """The conventions for finding another parser, if a table writes the column in a way that `parser` can't read."""

    def read(self, table: pd.DataFrame) -> Floats:
        if self.name not in table.columns:
            origin, role = table.attrs.get("origin"), table.attrs.get("role", "given")
            rows = f"The rows of {origin.name}" if origin else f"The {role} rows"
            raise OwlError(f"{rows} have no column “{self.name}”. Give them every column that was used before.")
        values = table[self.name]
        if self.parser is None:
            codes = pd.Index(self.levels).get_indexer(pd.Index(as_categories(values)))
            return np.where(codes < 0, np.nan, codes)
        numbers = self.parser(values)
        if np.isnan(numbers).any() and len(unread := values[np.isnan(numbers) & ~is_gap(values).to_numpy()]):
            other = find_parser(values, self.conventions)
            is_same_kind = reads_numbers(other) == reads_numbers(self.parser)
            if other and is_same_kind and len(unread) > len(values) / 2 and not np.isnan(other(unread)).any():
                return other(values)  # Another file may write all of its numbers or dates another way.
            kind = "numbers" if reads_numbers(self.parser) else "dates or times"
            raise OwlError(
                f"The column “{self.name}” holds {kind}, but {place(table, unread.index[0])} has “{unread.iloc[0]}”. "
                "Correct that cell, or leave it empty."
            )
        return numbers

    def flaw(self, table: pd.DataFrame, *, counters_too: bool) -> str | None:
        """Return why nothing can be learned from this column, or None. With `counters_too`, row numbers are a flaw."""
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


@dataclass(frozen=True)
class Formats:
    """How two tables write their numbers and dates: whether 1,234 is over a thousand, and 01/02/2024 in January."""

    conventions: frozenset[Convention]
    """The conventions to apply to the columns that can be read two ways."""
    parsers: dict[Hashable, Parser | None]
    """The parser of each text column that has the same format in both tables."""
    notes: list[str]
    """A note for each column whose convention or century had to be guessed."""

    @classmethod
    def of(cls, train: pd.DataFrame, evaluation: pd.DataFrame, decimal: Decimal | None, dates: Dates | None) -> Self:
        """Detect the formats. A convention that the user didn't give is inferred from the unambiguous columns."""
        names = dict.fromkeys([*train.columns, *evaluation.columns])
        columns = [column for name in names for column in _text_columns(name, train, evaluation)]
        ways = [{convention: parser for convention, parser in column.readings if convention} for column in columns]
        certain = {convention for found in ways if len(found) == 1 for convention in found}
        settled, notes = set(), list[str]()
        for option, given, kind in (("decimal", decimal, Decimal), ("dates", dates, Dates)):
            usual, other = get_args(kind)
            if given not in (None, usual, other):
                raise OwlError(f"`{option}` must be “{usual}” or “{other}”, not “{given}”.")
            evidence = {given} if given else certain & {usual, other}
            settled.add(other if evidence == {other} else usual)
            for (name, cells, *_), found in zip(columns, ways, strict=True):
                if len(evidence) != 1 and {usual, other} <= found.keys():
                    doubtful = cells[found[usual](cells) != found[other](cells)]
                    if not evidence:  # With no decimal comma anywhere, nobody takes 1.234 for a thousand.
                        doubtful = doubtful[doubtful.astype(str).str.contains(r",|\d[/-]\d")]
                    notes += [
                        Message(f"The column “{name}” can be read two ways, as in “{cell}”. ", _READ_AS[usual])
                        for cell in doubtful[:1]
                    ]
        parsers = {column.name: preferred(column.readings, settled) for column in columns if column.is_whole}
        for name, cells, readings, _ in columns:
            if isinstance(parser := preferred(readings, settled), DateFormat) and (
                doubt := parser.doubtful_year(cells)
            ):
                notes.append(
                    f"In the column “{name}”, “{doubt[0]}” was read as a date in {doubt[1]}. "
                    "If that is wrong, write the years with four digits."
                )
        return cls(frozenset(settled), parsers, notes)

    def column(self, values: "pd.Series[Any]", *others: "pd.Series[Any]") -> Column:
        """Decide how to read a column. Its levels come from `values`, and `others` only help to detect its format."""
        parser = None
        if not isinstance(values.dtype, pd.CategoricalDtype):
            if all(other.dtype == values.dtype for other in others):
                parser = self.parsers.get(values.name) or find_parser(pd.concat([values, *others]), self.conventions)
            parser = parser or find_parser(values, self.conventions)
        if parser:
            return Column(values.name, parser, conventions=self.conventions)
        return Column(values.name, None, tuple(sorted(as_categories(values).value_counts().index[:_MOST_CATEGORIES])))


class _TextColumn(NamedTuple):
    name: Hashable
    cells: "pd.Series[str]"
    readings: list[Reading]
    is_whole: bool


def _text_columns(name: Hashable, *tables: pd.DataFrame) -> Iterator[_TextColumn]:
    """Yield a text column's distinct cells from all tables together, or table by table if their formats differ."""
    parts = [table[name] for table in tables if name in table and pd.api.types.is_string_dtype(table[name].dtype)]
    if not (parts := [part for part in parts if part.notna().any()]):
        return
    cells = filled_cells(pd.concat(parts))
    if (readings := list(readings_of(cells))) or len(tables) == 1:
        yield _TextColumn(name, cells, readings, is_whole=len(tables) > 1)
    else:
        for table in tables:
            yield from _text_columns(name, table)


def named_like(table: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    """Rename the columns that differ from one of `names` only in letter case or spacing, where that is unambiguous."""
    if not isinstance(table, pd.DataFrame):
        return table  # A later check says what is wrong with it.
    names = list(names)
    lacking = {folded(str(name)): name for name in names if name not in table}
    others = {name: folded(str(name)) for name in table.columns if name not in names}
    counts = Counter(folded(str(name)) for name in table.columns if name in others)
    return table.rename(columns={name: lacking.get(form, name) for name, form in others.items() if counts[form] == 1})
