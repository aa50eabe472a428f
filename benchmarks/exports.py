"""Answers on labelled exports as they come, at default settings, beside logistic regression. Figures are percentages.

Each file has the columns `text` and `label`. The label `oos` marks a text of no class.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.calibration import calibration_error
from benchmarks.common import NO_CLASS, rows_of, with_class
from owl_core import Classifier

NEW_ROWS, NEW_CLASS_EXAMPLES, PRECISION = 1500, 10, 0.9
Figures = dict[str, float]


def taught(rows: pd.DataFrame) -> Classifier:
    classifier, known = Classifier(), with_class(rows)
    classifier.add(known["text"], known["label"])
    return classifier


def answers(history: pd.DataFrame, new: pd.DataFrame) -> Figures:
    classifier, known = taught(history), with_class(history)
    vectors, has_class = classifier.encoder.encode(new["text"]), new["label"].isin(classifier.classes).to_numpy()
    evaluation = classifier.evaluate(new["text"], new["label"], vectors)
    given = list(evaluation.predictions)
    right = (new["label"] == [answer.best_label for answer in given]).to_numpy()
    surest_first = right[np.argsort([-answer.probability for answer in given], kind="stable")]
    enough = np.flatnonzero(surest_first.cumsum() >= PRECISION * np.arange(1, len(new) + 1))
    peer = LogisticRegression(C=10, max_iter=300).fit(classifier.encoder.encode(known["text"]), known["label"])
    classifier.add_counter_examples(history["text"][history["label"] == NO_CLASS])
    classifier.threshold = classifier.threshold_for(PRECISION)
    promised = classifier.evaluate(new["text"], new["label"], vectors)
    return {
        "likeliest class is right": right[has_class].mean(),
        "the same for logistic regression": peer.score(vectors[has_class], new["label"][has_class]),
        "rejected, of rows with a class": np.mean([answer.rejected for answer in given], where=has_class),
        "calibration error": calibration_error(given, list(new["label"])) / 100,
        "most that are 90% right": (enough.max(initial=-1) + 1) / len(new),
        "macro-F1": evaluation.f1.macro / 100,
        "threshold for 90%: right": np.nan if promised.errors is None else 1 - promised.errors,
        "threshold for 90%: accepted": promised.coverage or 0,
    }


def new_class(earlier: pd.DataFrame, size: int, new: pd.DataFrame, rank: int) -> Figures:
    """Keep the class of this rank in size out of the history, and then add a few of its examples."""
    sizes = with_class(earlier).groupby("label").size().sort_values(ascending=False, kind="stable")
    label = sizes.index[min(rank, len(sizes) - 1)]
    classifier = taught(earlier[earlier["label"] != label][:size])
    new = new[new["label"].isin([label, *classifier.classes])]
    vectors, is_new = classifier.encoder.encode(new["text"]), new["label"] == label
    before = classifier.predict(new["text"], vectors)
    examples = earlier[earlier["label"] == label][:NEW_CLASS_EXAMPLES]
    classifier.add(examples["text"], examples["label"])
    after = classifier.predict(new["text"], vectors)
    return {
        "class left out: ROC area": roc_auc_score(is_new, [answer.unknown_probability for answer in before]),
        "class added: F1 of likeliest": f1_score(is_new, [answer.best_label == label for answer in after]),
        "class added: F1 of label": f1_score(is_new, [answer.label == label for answer in after]),
    }


def measure(name: str, size: int, run: int) -> Figures:
    rows = rows_of(name, run)
    cut = min(NEW_ROWS, len(rows) // 3)
    new, earlier = rows[:cut], rows[cut:]
    return answers(earlier[:size], new) | new_class(earlier, size, new, rank=3 + run % 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="names, or files")
    parser.add_argument("--history", type=int, default=2000, help="labelled rows to learn from")
    parser.add_argument("--runs", type=int, default=2)
    asked = parser.parse_args()
    runs = {name: pd.DataFrame(measure(name, asked.history, run) for run in range(asked.runs)) for name in asked.data}
    figures = 100 * pd.DataFrame({name: table.mean() for name, table in runs.items()})
    print(figures.assign(mean=figures.mean(axis="columns")).round(1).to_string())
