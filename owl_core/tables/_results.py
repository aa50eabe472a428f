"""A table and its predictions → the table of results."""

from collections.abc import Sequence

import pandas as pd

from owl_core.results import Prediction
from owl_core.tables._names import distinct

RESULT_COLUMNS = ("prediction", "best_class", "probability", "rejected")


def with_predictions(table: pd.DataFrame, predictions: Sequence[Prediction]) -> pd.DataFrame:
    """Return the input columns, then `RESULT_COLUMNS`. Of these only `probability` is a number.

    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    """
    return table.set_axis(distinct(table.columns, reserved=RESULT_COLUMNS), axis="columns").assign(
        prediction=[prediction.label or "" for prediction in predictions],
        best_class=[prediction.best_label or "" for prediction in predictions],
        probability=[round(prediction.probability, 4) for prediction in predictions],
        rejected=["true" if prediction.rejected else "false" for prediction in predictions],
    )
