"""A table and its predictions → the table of results."""

from collections.abc import Sequence

import pandas as pd

from owl_core.errors import OwlError
from owl_core.results import Prediction
from owl_core.tables.names import distinct

_RESULT_COLUMNS = ("prediction", "best_class", "probability", "rejected", "outcome")


def with_predictions(table: pd.DataFrame, predictions: Sequence[Prediction]) -> pd.DataFrame:
    """Return the input columns, then `prediction`, `best_class`, `probability`, `rejected` and `outcome`.

    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    """
    if len(predictions) != len(table):
        raise OwlError(f"Got {len(table):,} rows but {len(predictions):,} predictions. Give one prediction a row.")
    return table.set_axis(distinct(table.columns, reserved=_RESULT_COLUMNS), axis="columns").assign(
        prediction=pd.array([prediction.label for prediction in predictions], dtype="str"),
        best_class=pd.array([prediction.best_label for prediction in predictions], dtype="str"),
        probability=[round(prediction.probability, 4) for prediction in predictions],
        rejected=[prediction.rejected for prediction in predictions],
        outcome=pd.array([prediction.outcome for prediction in predictions], dtype="str"),
    )
