"""Open-world macro-F1 at default settings: some classes are seen, and the test rows of all others should be rejected.

With no data named, it runs on the sets that `owl datasets` downloads.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.common import splits, with_class
from owl_core import Classifier
from owl_core.experiments.datasets import PUBLIC


def measure(name: str, shots: list[int], shares: list[float], runs: int, preset: str) -> pd.DataFrame:
    """Return a row for each number of examples a class, where 0 is all of them, and a column for each share seen."""
    parts, encoder = splits(name), Classifier(preset).encoder
    train, test = with_class(parts["train"]).reset_index(drop=True), parts["test"]
    stored, queries = encoder.encode(train["text"]), encoder.encode(test["text"])
    classes, results = sorted(set(train["label"])), []
    for most, share, run in product(shots, shares, range(runs)):
        seen = np.random.default_rng(run).permutation(classes)[: max(1, round(share * len(classes)))]
        rows = train[train["label"].isin(seen)].sample(frac=1, random_state=run)
        rows = rows.groupby("label").head(most or len(rows))
        with Classifier(preset) as classifier:
            classifier.add(rows["text"], rows["label"], stored[rows.index])
            results.append((most or "all", share, classifier.evaluate(test["text"], test["label"], queries).f1.macro))
    table = pd.DataFrame(results, columns=["examples", "seen", "f1"])
    return table.pivot_table("f1", "examples", "seen", sort=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=list(PUBLIC), help="names, or files with `text` and `label`")
    parser.add_argument("--shots", nargs="+", type=int, default=[0, 10, 1], help="examples a class; 0 is all")
    parser.add_argument("--seen", nargs="+", type=float, default=[0.25, 0.5, 0.75], help="shares of the classes")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--encoder", default="fast")
    asked = parser.parse_args()
    tables = {name: measure(name, asked.shots, asked.seen, asked.runs, asked.encoder) for name in asked.data}
    figures = pd.concat(tables, axis="columns")
    figures["mean", ""] = figures.mean(axis="columns")
    print(figures.round(1).to_string())
