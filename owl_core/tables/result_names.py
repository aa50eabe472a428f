"""The names of the columns that OWL adds to a file, and finding them in one that comes back."""

import re

import pandas as pd

ANSWERS = ("prediction", "best_class", "probability", "rejected", "outcome")
FIRST_PREDICTION = "first_prediction"
"""In multi-label results, a copy of `prediction` by which corrections are told."""
FIRST_BEST_CLASS = "first_best_class"
"""In a kept file's results, the same for `best_class`."""
ROW = "owl_row"
"""The column that numbers a download's rows from 1, so that they may be sorted and filtered."""
RESULTS = (*ANSWERS, "parent_class", FIRST_PREDICTION, FIRST_BEST_CLASS, "checked", "checked_by", "checked_at", ROW)
CLASS_COLUMN = "prediction: "
"""What the name of a class's 0/1 column starts with."""

_RESULT = re.compile(rf"({'|'.join(RESULTS)}|{CLASS_COLUMN}(?s:.+))( \(\d+\))?")


def result_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that OWL added to a file, also those of an earlier run, such as `best_class (2)`."""
    found = [match for name in table.columns if (match := _RESULT.fullmatch(str(name)))]
    runs = {match[2] for match in found if match[1] == "best_class"}
    if "prediction" in table and ("rejected" in table or "outcome" in table):
        runs.add(None)
    if ROW not in table:  # Then a column called `checked` is the user's own.
        found = [match for match in found if not match[1].startswith("checked")]
    return [match[0] for match in found if match[2] in runs]
