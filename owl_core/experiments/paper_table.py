"""Results in the shape of the L2AC paper's Table 2, and the figures that the paper gives there."""

from typing import Literal

import pandas as pd

Measure = Literal["weighted_f1", "macro_f1"]
MEASURES: dict[Measure, str] = {"weighted_f1": "Weighted F1", "macro_f1": "Macro F1"}

# Table 2, over 10 runs on Amazon products. At 25, 50 and 75 seen classes of 100: the mean and deviation of weighted F1,
# then those of macro F1.
_PUBLISHED = {
    "DOC-CNN": ((53.25, 1.00, 55.04, 0.39), (70.57, 0.46, 76.91, 0.27), (81.16, 0.47, 86.96, 0.20)),
    "DOC-LSTM": ((57.87, 1.26, 57.60, 1.18), (69.49, 1.58, 75.68, 0.78), (77.74, 0.48, 84.48, 0.33)),
    "DOC-Enc": ((82.92, 0.37, 75.09, 0.33), (82.53, 0.25, 84.34, 0.23), (83.84, 0.36, 88.33, 0.19)),
    "DOC-CNN-Gaus": ((85.72, 0.43, 76.79, 0.41), (83.33, 0.31, 83.75, 0.26), (84.21, 0.12, 87.86, 0.21)),
    "DOC-LSTM-Gaus": ((80.31, 1.73, 70.49, 1.55), (77.49, 0.74, 79.45, 0.59), (80.65, 0.51, 85.46, 0.25)),
    "DOC-Enc-Gaus": ((88.54, 0.22, 80.77, 0.22), (84.75, 0.21, 85.26, 0.20), (83.85, 0.37, 87.92, 0.22)),
    "L2AC-n9-NoVote": ((91.10, 0.17, 82.51, 0.39), (84.91, 0.16, 83.71, 0.29), (81.41, 0.54, 85.03, 0.62)),
    "L2AC-n9-Vote3": ((91.54, 0.55, 82.42, 1.29), (84.57, 0.61, 82.70, 0.95), (80.18, 1.03, 83.52, 1.14)),
    "L2AC-k5-n9-AbsSub": ((92.37, 0.28, 84.80, 0.54), (85.61, 0.36, 84.54, 0.42), (83.18, 0.38, 86.38, 0.36)),
    "L2AC-k5-n9-Sum": ((83.95, 0.52, 70.85, 0.91), (76.09, 0.36, 75.25, 0.42), (74.12, 0.51, 78.75, 0.57)),
    "L2AC-k5-n9": ((93.07, 0.33, 86.48, 0.54), (86.50, 0.46, 85.99, 0.33), (84.68, 0.27, 88.05, 0.18)),
    "L2AC-k5-n14": ((93.19, 0.19, 86.91, 0.33), (86.63, 0.28, 86.42, 0.20), (85.32, 0.35, 88.72, 0.23)),
    "L2AC-k5-n19": ((93.15, 0.24, 86.90, 0.45), (86.62, 0.49, 86.48, 0.43), (85.36, 0.66, 88.79, 0.52)),
}
METHODS = (*_PUBLISHED, "OWL-default", "OWL-default-NoNames")


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Return a row per `(method, seen)` and a column per `(measure, "mean" or "std")`. One run has no deviation."""
    scores = results.astype(dict.fromkeys(MEASURES, float)).groupby(["method", "seen"])[list(MEASURES)]
    return scores.agg(["mean", "std"])


def published_summary() -> pd.DataFrame:
    """Return the paper's published figures, in the form that `summary` returns."""
    rows = pd.MultiIndex.from_product([list(_PUBLISHED), [25, 50, 75]], names=["method", "seen"])
    columns = pd.MultiIndex.from_product([list(MEASURES), ["mean", "std"]])
    return pd.DataFrame([figures for method in _PUBLISHED.values() for figures in method], rows, columns)


def table_2(results: pd.DataFrame) -> pd.DataFrame:
    """Format results as the paper's Table 2: a row for each method, and "mean (deviation)" in each cell."""
    return _formatted(summary(results))


def published_table_2() -> pd.DataFrame:
    """Return the paper's published figures, in the form that `table_2` returns."""
    return _formatted(published_summary())


def beside_the_paper(results: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """Return one measure of `table_2`, each column followed by the paper's for the same share of seen classes."""
    prefix = f"{MEASURES[measure]}, "
    ours, theirs = (table.filter(like=prefix) for table in (table_2(results), published_table_2()))
    columns = {}
    for our, their in zip(ours.columns, theirs.columns, strict=False):
        columns[f"This run, {our.removeprefix(prefix)}"] = ours[our]
        columns[f"The paper, {their.removeprefix(prefix)}"] = theirs[their]
    return pd.DataFrame(columns, ours.index).fillna("")


def _formatted(figures: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for seen, rows in figures.groupby(level="seen"):
        for measure, name in MEASURES.items():
            cells = map(_cell, rows[measure, "mean"], rows[measure, "std"])
            columns[f"{name}, {seen} seen"] = dict(zip(rows.index.get_level_values("method"), cells, strict=True))
    methods = pd.Index([method for method in METHODS if method in figures.index.unique("method")], name="Method")
    return pd.DataFrame(columns, methods).fillna("")


def _cell(mean: float, deviation: float) -> str:
    return f"{mean:.2f}" if pd.isna(deviation) else f"{mean:.2f} ({deviation:.2f})"
