"""The evaluation rows and their result → the table of results."""

import pandas as pd

from owl_core.tables.names import distinct, listed
from owl_core.utils.text import counted
from owl_core.variables.result import Incorporation


def results_table(evaluation: pd.DataFrame, result: Incorporation) -> pd.DataFrame:
    """Return the evaluation rows as they were, then `prediction` and `baseline_prediction`.

    A classification goes on with `probability_<class>` for each class, and then `baseline_probability_<class>`.
    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    """
    sides = {"": result.predictions, "baseline_": result.baseline_predictions}
    if result.task == "regression":
        added = {f"{side}prediction": values.iloc[:, 0] for side, values in sides.items()}
    else:
        added = {f"{side}prediction": chances.idxmax(axis="columns") for side, chances in sides.items()}
        added |= {
            f"{side}probability_{name}": chances[name].round(4) for side, chances in sides.items() for name in chances
        }
    inputs = evaluation.set_axis(distinct(map(str, evaluation.columns), reserved=added), axis="columns")
    return pd.concat([inputs, pd.DataFrame(added)], axis="columns")


def results_summary(result: Incorporation) -> str:
    """Say in plain text what was predicted, and with which new columns."""
    names = result.new_variables
    used = f"{counted(len(names), 'new column')}: {listed(names)}" if names else "no new column"
    return f"A {result.task} of {counted(len(result.predictions), 'row')}, with {used}."
