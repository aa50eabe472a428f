"""Coding an export from its classes' names, and then from the rows that OWL suggests. Figures are percentages.

Each file has the columns `text` and `label`. The label `oos` marks a text of no class.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.calibration import calibration_error
from benchmarks.common import NO_CLASS, rows_of, with_class
from benchmarks.exports import NEW_ROWS
from owl_core import Classifier
from owl_core.tables import read_table

ROWS, DECISIONS, AT_ONCE = 2000, (0, 50, 150), 25
UNRELATED, OF_EACH = ("arxiv_abstracts", "bigbasket_types", "hwu64"), 50


def figures(classifier: Classifier, rows: pd.DataFrame, unrelated: list[str]) -> dict[str, float]:
    answers = classifier.predict(rows["text"], np.stack(rows["vector"].tolist()))
    has_class = (rows["label"] != NO_CLASS).to_numpy()
    return {
        "right": (rows["label"] == [answer.best_label for answer in answers])[has_class].mean(),
        "unknown": float(np.mean([answer.outcome == "unknown" for answer in answers], where=has_class)),
        "unrelated unknown": float(np.mean([answer.outcome == "unknown" for answer in classifier.predict(unrelated)])),
        "calibration error": calibration_error(answers, list(rows["label"])) / 100,
    }


def measure(name: str, run: int, descriptions: dict[str, str]) -> dict[tuple[str, int], float]:
    classifier, rows = Classifier(), rows_of(name, run)
    rows = rows[min(NEW_ROWS, len(rows) // 3) :][:ROWS].reset_index(drop=True)  # The labelled rows of `exports`.
    rows["vector"] = list(classifier.encoder.encode(rows["text"]))
    for label in sorted(set(with_class(rows)["label"])):
        classifier.describe_class(label, descriptions.get(label))
    file, found = classifier.keep(rows[["text"]], "export"), dict[tuple[str, int], float]()
    unrelated = [text for other in UNRELATED for text in rows_of(other, run)["text"][:OF_EACH]]
    for decisions in DECISIONS:
        while len(file.decisions) < decisions:
            chosen = rows.iloc[classifier.suggest(rows["text"], AT_ONCE)]
            file.label(list(chosen.index), [None if label == NO_CLASS else label for label in chosen["label"]])
            rows = rows.drop(chosen.index)
        found |= {(figure, decisions): value for figure, value in figures(classifier, rows, unrelated).items()}
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="names, or files")
    parser.add_argument("--frame", type=Path, help="a table with the columns `label` and `description`")
    parser.add_argument("--runs", type=int, default=2)
    asked = parser.parse_args()
    described = dict(read_table(asked.frame)[["label", "description"]].to_numpy()) if asked.frame else {}
    runs = {name: pd.DataFrame(measure(name, run, described) for run in range(asked.runs)) for name in asked.data}
    means = 100 * pd.DataFrame({name: table.mean() for name, table in runs.items()}).sort_index()
    print(means.assign(mean=means.mean(axis="columns")).round(1).to_string())
