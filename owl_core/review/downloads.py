"""A kept file as a spreadsheet: the forms in which it is handed out, and matching one that returns to the file.

By then its columns may be masked, renamed or laid out differently, and its rows sorted, dropped or forgotten.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.preparation import mask
from owl_core.preparation.masking import masked_cell
from owl_core.preparation.masking.names import is_name_cell
from owl_core.review.stored_file import StoredFile
from owl_core.review.suggestions import suggest
from owl_core.tables.cells import as_text
from owl_core.tables.columns import (
    CLASS_COLUMN,
    FIRST_BEST_CLASS,
    FIRST_SENTIMENT,
    RESULTS,
    ROW,
    SENTIMENT,
    SENTIMENT_CHECKED,
    distinct,
    joined,
    listed,
    sentiment_columns,
    words,
)
from owl_core.tables.labels import as_cell
from owl_core.tables.multi_label import marked, stray_marks
from owl_core.tables.source import Origin
from owl_core.utils.text import canonical, digests
from owl_core.utils.types import Floats, Progress
from owl_core.workspace.kept import stand_in

File = TypeVar("File", bound=StoredFile)

ORIGIN = Origin("the corrections", "row")
_ROWS_COMPARED = 100


def worksheet(file: StoredFile, count: int, progress: Progress | None = None) -> pd.DataFrame:
    """Return the unchecked texts that are most worth labelling, each once, with an empty `label` to fill in."""
    file.refresh(progress)
    distinct_digests, first = np.unique(file.digests, return_index=True)
    is_open = ~file.is_blank[first] & ~np.isin(distinct_digests, file.digests[list(file.decisions)])
    rows: list[int] = sorted(first[is_open].tolist())
    if rows:
        judge = Judge.of(file.store.snapshot())
        rows = [rows[at] for at in suggest(judge, file.texts(rows), file.vectors(judge.model.encoder, rows), count)]
    table = file.table(rows).set_axis(list(downloaded_names(file).values()), axis="columns")
    return table[text_columns_in(file, [ROW])].assign(
        best_class=file.answers()["best_class"][rows].astype("str"), label="", **{ROW: [row + 1 for row in rows]}
    )


def masked(table: pd.DataFrame) -> pd.DataFrame:
    """Mask every cell and every column name of a table of texts."""
    columns = [_masked_cells(cells, str(name)) for name, cells in table.items()]
    return pd.concat(columns, axis="columns").set_axis(distinct(map(mask, table.columns)), axis="columns")


def _masked_cells(cells: "pd.Series[str]", column: str) -> "pd.Series[str]":
    values = pd.Series(cells.unique())
    shown = values.map(
        lambda cell: "[name]" if is_name_cell(cell, column, any_role=True) else masked_cell(cell, column)
    )
    return cells.map(shown.set_axis(values)).astype("str")


def downloaded_from(table: pd.DataFrame, files: Iterable[File]) -> File | None:
    """Return the kept file that a download came from, going by its first texts and their row numbers."""
    rows = _positions(first := table.head(_ROWS_COMPARED))
    for file in reversed(list(files)):
        if set(columns := text_columns_in(file, first.columns)) <= set(first.columns):
            is_erased = np.isin(rows, np.flatnonzero(file.is_erased))
            within = (rows >= 0) & (rows < len(file)) & ~is_erased
            same = digests(joined(first, columns))[within] == file.digests[rows[within].astype(int)]
            if same.sum() > (len(first) - is_erased.sum()) / 2:
                return file
    return None


class Restored(NamedTuple):
    """A spreadsheet's cells as text, with the columns named as in a download and the rows numbered as it shows them."""

    table: pd.DataFrame
    sentiments: pd.DataFrame
    """The columns of sentiments, which `table` lacks."""
    erased: list[int]
    """The lines that were left out, because their rows have been forgotten since the download."""


def restored(table: pd.DataFrame, file: StoredFile) -> Restored:
    """Bring a spreadsheet back to the plain form of a download, whichever form it was handed out in."""
    table = _unmasked(table, file)
    is_blank = file.is_blank  # Reading the file also brings its names up to date.
    of_sentiments = [SENTIMENT, SENTIMENT_CHECKED, FIRST_SENTIMENT]
    table = _tidied(table, [*RESULTS, *of_sentiments, "label", *file.columns, *downloaded_names(file).values()])
    sentiments = table[sentiment_columns(table)]
    table = _without(table, sentiments.columns, file)
    table = _with_stand_ins(table, file)
    table, text_columns = _with_prediction(table, file), text_columns_in(file, table.columns)
    if missing := [name for name in text_columns if name not in table]:
        raise OwlError(f"The corrections lack the column {listed(missing)}, which tells the rows apart. Keep it in.")
    erased = _erased_lines(table, file) if is_blank.any() else []
    table = table.drop(index=erased)
    if "checked" in file.columns and not {ROW, FIRST_BEST_CLASS} & {*table.columns}:
        table = table.drop(columns="checked", errors="ignore")  # In the results of `owl predict`, it is the file's own.
    return Restored(table, sentiments.drop(index=erased), erased)


def rows_in_file(table: pd.DataFrame, file: StoredFile) -> list[list[int]]:
    """Find each table row in the kept file: by its number if the text there agrees, and otherwise by its text."""
    by_text = defaultdict(list)
    for row, text in enumerate(file.texts()):
        by_text[canonical(text)].append(row)
    found = []
    for line, text, number in zip(table.index, texts_in(table, file), _positions(table), strict=True):
        if not (rows := by_text.get(canonical(text))):
            raise OwlError(
                f"Row {line} of the corrections has a text that this file lacks: {listed([text])}. "
                "Nothing was changed. Check that it is the right file, and leave the texts as they were."
            )
        found.append([int(number)] if number in rows else rows)
    return found


def downloaded_names(file: StoredFile) -> dict[str, str]:
    return dict(zip(file.columns, distinct(file.columns, reserved=RESULTS), strict=True))


def text_columns_in(file: StoredFile, header: Collection[str]) -> list[str]:
    """Return the names of the file's text columns in a download, where one called `outcome` is `outcome (2)`."""
    names = downloaded_names(file)
    return [names[name] if ROW in header or names[name] in header else name for name in file.text_columns]


def texts_in(table: pd.DataFrame, file: StoredFile) -> "pd.Series[str]":
    return joined(table, text_columns_in(file, table.columns))


def _unmasked(sheet: pd.DataFrame, file: StoredFile) -> pd.DataFrame:
    """Put the kept file's own column names, texts and labels back where a download of it has their masked forms.

    Rows are matched by their numbers. A cell that was edited stays as it is, and so does a table without masks.
    """
    if not isinstance(sheet, pd.DataFrame) or ROW not in sheet or not sheet.columns.is_unique:
        return sheet
    names = distinct(file.columns, reserved=RESULTS)
    masked_names = distinct(distinct(map(mask, file.columns)), reserved=RESULTS)
    renamed = {shown: name for shown, name in zip(masked_names, names, strict=True) if name not in sheet}
    table = sheet.rename(columns=renamed).reset_index(drop=True)
    numbers = pd.to_numeric(table[ROW], errors="coerce")
    rows = numbers[numbers.between(1, len(file))].astype(int) - 1
    for column, name in zip(file.columns, names, strict=True):
        if name in table and column in (*file.text_columns, "label"):
            cells = table[name][rows.index].astype("str")
            if len(cells := cells[cells.str.contains("[", regex=False, na=False)]):
                kept = file.table(rows[cells.index].tolist())[column].set_axis(cells.index)
                kept = kept[_masked_cells(kept, column).str.split().str.join(" ") == cells.str.split().str.join(" ")]
                table.loc[kept.index, name] = kept
    return table


def _tidied(table: pd.DataFrame, known: Sequence[str]) -> pd.DataFrame:
    """Return the cells as text, the `known` names as they were written, and the rows numbered as in a spreadsheet."""
    if not isinstance(table, pd.DataFrame):
        raise OwlError("The corrections must be a DataFrame. `tables.read_table` gives one.")
    written = {tuple(words(name)): name for name in known if name not in table}
    names = distinct(
        name if name in known else written.get(tuple(words(name)), name) for name in map(str, table.columns)
    )
    return as_text(table.set_axis(names, axis="columns").set_axis(range(2, len(table) + 2)))


def _without(table: pd.DataFrame, added: Collection[str], file: StoredFile) -> pd.DataFrame:
    """Drop columns that OWL added. One of the file's own that was numbered to make way for them gets its name back."""
    numbered = zip(distinct(file.columns, reserved=added), file.columns, strict=True)
    return table.drop(columns=list(added)).rename(columns=dict(numbered))


def _with_stand_ins(table: pd.DataFrame, file: StoredFile) -> pd.DataFrame:
    """Give a column whose name has been forgotten since the download the name that it has now, going by its place."""
    names = list(downloaded_names(file).values())
    if not set(RESULTS) & set(table.columns):
        return table
    if "prediction" not in table and "outcome" not in table:  # A worksheet has only the columns of texts.
        names = text_columns_in(file, [ROW])
    pairs, prefix = zip(table.columns, names, strict=False), stand_in("column", "")
    known = {*RESULTS, *names, "label"}
    renamed = {old: new for old, new in pairs if new.startswith(prefix) and new not in table and old not in known}
    return table.rename(columns=renamed)


def _erased_lines(table: pd.DataFrame, file: StoredFile) -> list[int]:
    """Return the lines that still have the text of a forgotten row.

    Without row numbers, they are those whose texts the file lacks, if no more texts are lacking than rows were erased.
    """
    erased, hashes = np.flatnonzero(file.is_erased), digests(texts_in(table, file))
    if ROW in table:
        is_erased = np.isin(_positions(table), erased)
    else:
        is_erased = ~np.isin(hashes, file.digests)
        is_erased &= len(np.unique(hashes[is_erased])) <= len(erased)
    return list(table.index[is_erased & (hashes != digests([""]))])


def _positions(table: pd.DataFrame) -> Floats:
    """Return the position in the kept file that each line's row number names, or NaN where it has none."""
    return np.asarray(pd.to_numeric(table.get(ROW, pd.Series("", table.index)), errors="coerce").to_numpy(float) - 1)


def _with_prediction(table: pd.DataFrame, file: StoredFile) -> pd.DataFrame:
    """Join a download's 0/1 column for each class, if it has that layout, into the one column `prediction`."""
    if "prediction" in table or not (marks := [name for name in table.columns if name.startswith(CLASS_COLUMN)]):
        return table
    if strays := stray_marks(table[marks], ORIGIN, share=0):
        raise OwlError(f"{strays[0]}. Nothing was changed. Put 1 or 0 there.")
    several = file.multi_label
    cells = [as_cell(names) if several or len(names) > 1 else "".join(names) for names in marked(table[marks])[0]]
    return table.drop(columns=marks).assign(prediction=pd.Series(cells, table.index, dtype=str))
