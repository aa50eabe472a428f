"""A coded file with masks in place of personal details, and the way back from it to the kept rows."""

import pandas as pd

from owl_core.preparation import mask
from owl_core.preparation.excerpts import masked_cell
from owl_core.preparation.masking import is_name_cell
from owl_core.review.stored_file import StoredFile
from owl_core.tables.columns import RESULTS, ROW, distinct


def masked(table: pd.DataFrame) -> pd.DataFrame:
    """Mask every cell and every column name of a table of texts."""
    columns = [_masked_cells(cells, str(name)) for name, cells in table.items()]
    return pd.concat(columns, axis="columns").set_axis(distinct(map(mask, table.columns)), axis="columns")


def unmasked(sheet: pd.DataFrame, file: StoredFile) -> pd.DataFrame:
    """Put the kept file's own column names, texts and labels back where a download of it has their masked forms.

    Rows are matched by their numbers. A cell that was edited stays as it is, and so does a table without masks.
    """
    if not isinstance(sheet, pd.DataFrame) or ROW not in sheet or not sheet.columns.is_unique:
        return sheet
    names = distinct(file.columns, reserved=RESULTS)
    masked_names = distinct(distinct(map(mask, file.columns)), reserved=RESULTS)
    renamed = {shown: name for shown, name in zip(masked_names, names, strict=True) if name not in sheet}
    restored = sheet.rename(columns=renamed).reset_index(drop=True)
    numbers = pd.to_numeric(restored[ROW], errors="coerce")
    rows = numbers[numbers.between(1, len(file))].astype(int) - 1
    for column, name in zip(file.columns, names, strict=True):
        if name in restored and column in (*file.text_columns, "label"):
            cells = restored[name][rows.index].astype("str")
            if len(cells := cells[cells.str.contains("[", regex=False, na=False)]):
                kept = file.table(rows[cells.index].tolist())[column].set_axis(cells.index)
                kept = kept[_masked_cells(kept, column).str.split().str.join(" ") == cells.str.split().str.join(" ")]
                restored.loc[kept.index, name] = kept
    return restored


def _masked_cells(cells: "pd.Series[str]", column: str) -> "pd.Series[str]":
    values = pd.Series(cells.unique())
    shown = values.map(
        lambda cell: "[name]" if is_name_cell(cell, column, any_role=True) else masked_cell(cell, column)
    )
    return cells.map(shown.set_axis(values)).astype("str")
