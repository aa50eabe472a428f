"""Measure how well `discover` finds the subjects of a file, starting from no classes.

If no data is named, it measures time and memory instead.
Each file has the columns `text` and `label`. The label `oos` marks a text of no class.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.common import NO_CLASS, figures_or_cost, peak_memory, rows_of, seconds, splits
from owl_core import Classifier

ROWS, GROUPS = 2000, 20


def topics(name: str, run: int) -> dict[str, float]:
    """Return the adjusted mutual information between groups and labels. Texts in no group count as one group."""
    rows, classifier = rows_of(name, run)[-ROWS:], Classifier()
    vectors, has_class = classifier.encoder.encode(rows["text"]), (rows["label"] != NO_CLASS).to_numpy()
    found = {f"k-means, {GROUPS} groups": KMeans(GROUPS, n_init=3, random_state=run).fit_predict(vectors)}
    for way, groups in (("as it comes", None), (f"{GROUPS} groups", GROUPS)):
        found[way] = np.full(len(rows), -1)
        for number, proposal in enumerate(classifier.discover(rows["text"], vectors, groups=groups)):
            found[way][list(proposal.indices)] = number
    return {way: adjusted_mutual_info_score(rows["label"][has_class], each[has_class]) for way, each in found.items()}


def cost() -> str:
    """Time 5,000 and 50,000 distinct texts from the public sets, with their vectors at hand."""
    parts = [part for name in ("banking77", "clinc150", "stackoverflow20") for part in splits(name).values()]
    examples, texts = parts[1].groupby("label").head(20), pd.concat(parts)["text"].drop_duplicates()
    texts = texts.sample(50_000, random_state=0)
    classifier = Classifier()
    classifier.add(examples["text"], examples["label"])
    vectors = classifier.encoder.encode(texts)
    _, small, large = (seconds(classifier.discover, texts[:size], vectors[:size]) for size in (100, 5000, 50_000))
    peak = peak_memory() / 1e9
    return f"5,000 items: {small:.1f} s; 50,000: {large:.1f} s, {large / small:.1f} times as long; peak {peak:.1f} GB"


if __name__ == "__main__":
    figures_or_cost(__doc__, topics, cost)
