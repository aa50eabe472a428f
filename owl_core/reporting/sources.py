"""Reading the kept files and tables of a report as one table, and choosing its base: the rows that it counts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.reporting.breakdown import EMPTY, MOST_VALUES
from owl_core.reporting.census import Census
from owl_core.reporting.counting import census_of, census_of_ranking
from owl_core.reporting.values import is_unanswered, tidied
from owl_core.results import Sentiment
from owl_core.review.answers import Answers
from owl_core.review.kept_file import KeptFile
from owl_core.tables.cells import as_string, as_text
from owl_core.tables.choosing import choose_texts
from owl_core.tables.columns import distinct, joined, listed
from owl_core.tables.dates import UNITS, DateColumn, read_dates
from owl_core.tables.parsing import read_numbers
from owl_core.tables.reading import Document
from owl_core.tables.source import Places
from owl_core.utils.text import as_texts, digests, folded, spelling
from owl_core.utils.types import Dates, Flags, Floats, Ints, Progress

if TYPE_CHECKING:
    from owl_core.classifier import Classifier

File = KeptFile | pd.DataFrame | Document
Files = KeptFile | pd.DataFrame | Sequence[KeptFile] | Mapping[str, File]

Value = str | int | float
Where = Mapping[str, Value | Sequence[Value]]
"""A filter. It maps a column to the value that a row must have there, or to several of which it must have one."""


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    columns: Sequence[str]
    text_columns: Sequence[str]
    table: Callable[[], pd.DataFrame]
    texts: list[str]
    vectors: Callable[[], Floats]
    census: Census
    answers: pd.DataFrame
    """The result columns and `checked`, as in the coded file."""
    is_erased: Flags
    """Whether each row has been forgotten."""
    sentiments: Callable[[list[list[str]], Progress | None], list[dict[str, Sentiment]]]
    """Returns each row's sentiments for the classes that are given for it."""
    unit: str | None = None
    """The word for what the table's index counts in its file, such as "line". None if it wasn't read from one."""

    @classmethod
    def of_kept(cls, classifier: "Classifier", name: str, file: KeptFile, progress: Progress | None) -> Self:
        census = census_of(file, progress=progress)
        table, vectors = cache(file.table), lambda: file.vectors(classifier.encoder)
        rows = file.texts(), vectors, census, file.answers(), file.is_erased

        def sentiments(labels: list[list[str]], progress: Progress | None) -> list[dict[str, Sentiment]]:
            return file.sentiments(labels=labels, progress=progress)

        return cls(name, file.columns, file.text_columns, table, *rows, sentiments)

    @classmethod
    def of_table(
        cls,
        classifier: "Classifier",
        name: str,
        file: pd.DataFrame | Document,
        text_column: str | Sequence[str],
        progress: Progress | None,
    ) -> Self:
        given, unit = (file.table, file.file.origin.unit) if isinstance(file, Document) else (file, None)
        if given.empty:
            raise OwlError(f"“{name}” has no rows, so there is nothing to report. Choose another file.")
        table = as_text(given.set_axis(distinct(map(str, given.columns)), axis="columns"))
        columns = choose_texts(table, text_column, classifier.files.store).columns
        texts = as_texts(joined(table, columns))
        vectors = classifier.encoder.encode(texts, progress)
        state = classifier.files.store.snapshot()
        found = Answers.of(state, texts, vectors, progress)
        census = census_of_ranking(Judge.of(state), digests(texts), vectors.__getitem__, found.ranking, {}, progress)
        answers = found.table(state.settings.threshold, {})
        rows = texts, lambda: vectors, census, answers, np.zeros(len(texts), bool)

        def sentiments(labels: list[list[str]], progress: Progress | None) -> list[dict[str, Sentiment]]:
            return classifier.sentiments(texts, labels, progress=progress)

        return cls(name, list(table.columns), columns, lambda: table, *rows, sentiments, unit)

    def places(self, rows: Ints) -> str:
        """Return `lines 2, 5-9 of “March”`. A report is handed over, so it never shows a file's path."""
        numbers = self.table().index[rows] if self.unit else rows + 1
        places = f"{Places(numbers).in_words(self.unit or 'row')} of “{self.name}”"
        return places if self.unit else f"{places} (not counting its header)"

    def column_called(self, name: str) -> str | None:
        alike = (column for column in self.columns if folded(column) == folded(name))
        return name if name in self.columns else next(alike, None)


class Sources:
    """All the files of a report. Rows are positions among all their rows, file after file."""

    def __init__(
        self, classifier: "Classifier", files: Files, text_column: str | Sequence[str], progress: Progress | None
    ) -> None:
        self.files = [
            Source.of_kept(classifier, name, each, progress)
            if isinstance(each, KeptFile)
            else Source.of_table(classifier, name, each, text_column, progress)
            for name, each in _named(files).items()
        ]
        self.texts = [text for file in self.files for text in file.texts]
        self.questions = tuple(dict.fromkeys(column for file in self.files for column in file.text_columns))

    def census(self) -> Census:
        return Census.joined([file.census for file in self.files])

    def answers(self) -> pd.DataFrame:
        return pd.concat([file.answers for file in self.files], ignore_index=True)

    def vectors(self) -> Floats:
        return np.concatenate([file.vectors() for file in self.files])

    def sentiments(self, wanted: Mapping[int, list[str]], progress: Progress | None) -> list[dict[str, Sentiment]]:
        """Return the sentiments of some rows, for the classes that are wanted of each."""
        found: list[dict[str, Sentiment]] = []
        for file in self.files:
            found += file.sentiments([wanted.get(len(found) + at, []) for at in range(len(file.texts))], progress)
        return [found[row] for row in wanted]

    def file_numbers(self) -> Ints:
        return np.repeat(np.arange(len(self.files)), [len(file.texts) for file in self.files])

    def column(self, name: str) -> pd.Series:
        return pd.concat(self.cells(name), ignore_index=True)

    def dates(self, name: str, dates: Dates | None, progress: Progress | None) -> DateColumn:
        """Parse a column of dates. Each file is parsed separately, since each may have its own date format."""
        columns = []
        for file, cells in zip(self.files, self.cells(name), strict=True):
            try:
                columns.append(read_dates(cells, dates, progress=progress))
            except OwlError as error:
                if len(self.files) == 1:
                    raise
                raise OwlError(f"The dates of “{file.name}” can't be used. ", error.message) from error
        moments = pd.concat([column.moments for column in columns], ignore_index=True)
        if moments.isna().all():
            raise OwlError(f"The column “{name}” has no dates with a year. Choose another.")
        unusable = pd.concat([column.unusable for column in columns], ignore_index=True)
        return DateColumn(moments, unusable, max((column.precision for column in columns), key=UNITS.index))

    def places(self, is_chosen: Flags) -> str:
        """Name the chosen rows and their files, for a message."""
        numbers = self.file_numbers()
        rows = (np.flatnonzero(is_chosen[numbers == number]) for number in range(len(self.files)))
        return ", and in ".join(file.places(each) for file, each in zip(self.files, rows, strict=True) if len(each))

    def cells(self, name: str) -> list[pd.Series]:
        """Return a column's cells in each file. They are empty for a file that lacks the column."""
        found = [(file, file.column_called(name)) for file in self.files]
        if all(column is None for _, column in found):
            columns = dict.fromkeys(column for file in self.files for column in file.columns)
            raise OwlError(f"There is no column “{name}”. Choose one of {listed(columns)}.")
        if any(column in file.text_columns for file, column in found):
            raise OwlError(
                f"The column “{name}” holds the texts, so it can't group, filter, weight or rate them. Choose another."
            )
        return [
            pd.Series([""] * len(file.texts), dtype=str, name=name) if column is None else file.table()[column]
            for file, column in found
        ]


def _named(files: Files) -> Mapping[str, File]:
    if isinstance(files, KeptFile):
        return {files.name: files}
    if isinstance(files, pd.DataFrame):
        return {"the table": files}
    given = list(files.values() if isinstance(files, Mapping) else files)
    allowed = File if isinstance(files, Mapping) else KeptFile
    if not given or not all(isinstance(each, allowed) for each in given):
        raise OwlError("A report needs a kept file or a DataFrame, a list of kept files, or a dict of either by name.")
    return files if isinstance(files, Mapping) else {file.name: file for file in files}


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
