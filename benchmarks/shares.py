"""Shares of the classes in labelled exports, and the differences that a breakdown marks. Figures are percentages.

Each file has the columns `text` and `label`. The label `oos` marks a text of no class.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.common import NO_CLASS, rows_of, with_class
from benchmarks.exports import NEW_ROWS, Figures, taught
from owl_core.reporting.breakdown import breakdown
from owl_core.reporting.census import Census

HISTORY, TRIALS, GROUPS, GROUP_ROWS, USUAL_SHARE = 2000, 40, 5, 500, 0.1


def odd_week(census: Census, labels: pd.Series, thinned: list[str]) -> Figures:
    """Measure the shares on rows whose mix has shifted: two classes keep only a third of their rows."""
    rows = np.flatnonzero(~labels.isin(thinned) | (np.arange(len(labels)) % 3 == 0))
    truth = labels.iloc[rows].where(labels.isin(census.labels), NO_CLASS).value_counts(normalize=True)
    pairs = [(share, truth.get(label or NO_CLASS, 0)) for label, share in census.part(rows).shares().items()]
    return {
        "error": sum(abs(share.estimate - real) for share, real in pairs) / 2,
        "inside": float(np.mean([share.low <= real <= share.high for share, real in pairs])),
        "width": float(np.mean([share.high - share.low for share, _ in pairs])),
    }


def marks(census: Census, labels: pd.Series, random: np.random.Generator) -> Figures:
    """Measure a breakdown's marks, first on random groups and then on groups that really differ.

    One of the latter has twice as much of the class whose share is nearest to 10%.
    """
    dealt = breakdown(census, pd.Series(random.integers(GROUPS, size=len(census))))
    label = str((labels[labels != NO_CLASS].value_counts() / len(labels) - USUAL_SHARE).abs().idxmin())
    inside, outside = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
    counts = random.binomial(GROUP_ROWS, USUAL_SHARE * np.array([2] + [1] * (GROUPS - 1)))
    rows = [np.append(random.choice(inside, count), random.choice(outside, GROUP_ROWS - count)) for count in counts]
    doubled = breakdown(census.part(np.concatenate(rows)), pd.Series(np.repeat(range(GROUPS), GROUP_ROWS)))
    return {
        "random groups marked": any(part.marked for part in dealt),
        "doubled class marked": doubled[0].marked.get(label) == "higher",
    }


def measure(name: str, run: int, missing: int) -> Figures:
    rows, random = rows_of(name, run), np.random.default_rng(run)
    cut = min(NEW_ROWS, len(rows) // 3)
    new, history = rows[:cut], rows[cut : cut + HISTORY]
    by_size = with_class(history)["label"].value_counts().index
    history = history[~history["label"].isin(by_size[1 : 1 + missing])]
    classifier = taught(history)
    classifier.add_counter_examples(history["text"][history["label"] == NO_CLASS])
    census, largest = classifier.census(new["text"]), list(by_size[:2])
    if missing:
        return odd_week(census, new["label"], thinned=[])
    marked = pd.DataFrame(marks(census, new["label"], random) for _ in range(TRIALS)).mean()
    return odd_week(census, new["label"], largest) | {str(name): share for name, share in marked.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="names, or files")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--missing", type=int, default=0, help="How many classes after the largest have no examples.")
    asked = parser.parse_args()
    runs = {name: pd.DataFrame(measure(name, run, asked.missing) for run in range(asked.runs)) for name in asked.data}
    figures = 100 * pd.DataFrame({name: table.mean() for name, table in runs.items()})
    print(figures.assign(mean=figures.mean(axis="columns")).round(1).to_string())
