"""Writing a table, whole or in chunks, for a spreadsheet or another program, and the columns that results add."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import Prediction
from owl_core.tables.columns import ANSWERS, CLASS_COLUMN, FIRST_PREDICTION, distinct
from owl_core.tables.formats import FormatName, named, suffix_format
from owl_core.tables.labels import as_cell, names_in
from owl_core.utils.files import write_pieces


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: str | Path,
    format: FormatName | None = None,
    verbatim: bool = False,
) -> None:
    """Write a table, or its chunks, whole or not at all: in `format`, or else the suffix's, or else CSV.

    CSV gets a byte order mark, which keeps its accents in Excel, and an apostrophe before a text that would run as a
    formula. With `verbatim` it gets neither. `read_table` gives back the same cells from both.
    """
    write_pieces(Path(path), to_pieces(table, format or suffix_format(path) or "csv", verbatim))


def to_bytes(table: pd.DataFrame, format: FormatName, verbatim: bool = False) -> bytes:
    """Return what `write_table` would write."""
    return b"".join(to_pieces(table, format, verbatim))


def to_pieces(table: pd.DataFrame | Iterable[pd.DataFrame], format: FormatName, verbatim: bool) -> Iterator[bytes]:
    """Yield a file's bytes as its chunks arrive. There must be at least one, and all must have the same columns."""
    if (write := named(format).write) is None:
        raise OwlError(f"A table can't be written as “{format}”. Choose “csv” or “xlsx”.")
    return write([table] if isinstance(table, pd.DataFrame) else table, not verbatim)


def with_predictions(
    table: pd.DataFrame, predictions: Sequence[Prediction], *, parents: bool = False, multi_label: bool = False
) -> pd.DataFrame:
    """Return the input columns, then `prediction`, `best_class`, `probability`, `rejected` and `outcome`.

    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    `parents` adds `parent_class`, for classes in two levels. With `multi_label`, `prediction` has all of a text's
    classes, and `first_prediction` a copy.
    """
    if len(predictions) != len(table):
        raise OwlError(f"Got {len(table):,} rows but {len(predictions):,} predictions. Give one prediction a row.")
    more = {"parent_class": pd.array([each.parent for each in predictions], dtype="str")} if parents else {}
    cells = [each.label for each in predictions]
    if multi_label or any(each.others for each in predictions):
        cells = [as_cell(each.labels) or None for each in predictions]
        more[FIRST_PREDICTION] = pd.array(cells, dtype="str")
    return table.set_axis(distinct(table.columns, reserved=[*ANSWERS, *more]), axis="columns").assign(
        prediction=pd.array(cells, dtype="str"),
        best_class=pd.array([prediction.best_label for prediction in predictions], dtype="str"),
        probability=[round(prediction.probability, 4) for prediction in predictions],
        rejected=[prediction.rejected for prediction in predictions],
        outcome=pd.array([prediction.outcome for prediction in predictions], dtype="str"),
        **more,
    )


def with_class_columns(results: pd.DataFrame, classes: Iterable[str]) -> pd.DataFrame:
    """Replace `prediction` with a column of 0 and 1 for each class, called `prediction: NAME`.

    An input column that is named so becomes `input prediction: NAME`.
    """
    classes = list(classes)
    cells = results["prediction"].fillna("")
    names = {cell: names_in(cell, classes) for cell in cells.unique()}
    marks = {
        CLASS_COLUMN + label: cells.isin([cell for cell in names if label in names[cell]]).astype("int64")
        for label in classes
    }
    others = results.drop(columns="prediction")
    renamed = (f"input {name}" if str(name).startswith(CLASS_COLUMN) else name for name in others.columns)
    others = others.set_axis(distinct(renamed), axis="columns")
    return pd.concat([others, pd.DataFrame(marks, index=results.index)], axis="columns")
