"""A table and its predictions → the table of results."""

from collections.abc import Sequence

import pandas as pd

from owl_core.results import Prediction
from owl_core.tables._cells import texts
from owl_core.tables._names import distinct

RESULT_COLUMNS = ("prediction", "best_class", "probability", "rejected")


def with_predictions(table: pd.DataFrame, predictions: Sequence[Prediction]) -> pd.DataFrame:
    """Return the input columns, then `RESULT_COLUMNS`. Of these only `probability` is a number.

    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    """
    results = with_typed_predictions(table, predictions)
    return results.assign(**{name: texts(results[name]).fillna("") for name in RESULT_COLUMNS if name != "probability"})


def with_typed_predictions(table: pd.DataFrame, predictions: Sequence[Prediction]) -> pd.DataFrame:
    """Do as `with_predictions`, for formats with types: no class is a missing value, and `rejected` is a boolean."""
    return table.set_axis(distinct(table.columns, reserved=RESULT_COLUMNS), axis="columns").assign(
        prediction=pd.Series([prediction.label for prediction in predictions], table.index, dtype=str),
        best_class=pd.Series([prediction.best_label for prediction in predictions], table.index, dtype=str),
        probability=[round(prediction.probability, 4) for prediction in predictions],
        rejected=[prediction.rejected for prediction in predictions],
    )
