"""Measure what accepting proposals and adding counter-examples gain on banking77.

The workspace starts with half of the classes, and 20 examples of each.
With the argument `spare`, it measures on unused training rows instead of the test rows, for choosing settings.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.common import splits
from owl_core import Classifier

SEEDS, INCOMING, ACCEPTED = 5, 3000, 10


def answers(classifier: Classifier, rows: pd.DataFrame, meaning: dict[str, str] | None = None) -> "pd.Series[str]":
    """Return each row's class, or an empty string. `meaning` translates the names of proposals."""
    labels = [answer.label or "" for answer in classifier.predict(rows["text"], np.stack(rows["vector"].tolist()))]
    return pd.Series([(meaning or {}).get(label, label) for label in labels], index=rows.index)


def discovering(classifier: Classifier, incoming: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    seen, before = classifier.classes, answers(classifier, test)
    rejected = incoming[answers(classifier, incoming) == ""]
    meaning = {}
    for proposal in classifier.discover(rejected["text"], np.stack(rejected["vector"].tolist()))[:ACCEPTED]:
        members = rejected.iloc[list(proposal.indices)]
        classifier.add(members["text"], [proposal.name] * len(members), np.stack(members["vector"].tolist()))
        [(meaning[proposal.name], _)] = Counter(members["label"]).most_common(1)
    figures = {}
    for when, given in (("before", before), ("after", answers(classifier, test, meaning))):
        figures[f"right class, {when} discovery"] = float((given == test["label"]).mean())
        figures[f"old classes' macro-F1, {when} discovery"] = f1_score(
            test["label"], given, labels=seen, average="macro"
        )
    return figures


def countering(classifier: Classifier, validation: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    known, before = test["label"].isin(classifier.classes), answers(classifier, test)
    unseen = validation[~validation["label"].isin(classifier.classes)]
    classifier.add_counter_examples(unseen["text"][answers(classifier, unseen) != ""])
    figures = {}
    for when, given in (("before", before), ("after", answers(classifier, test))):
        figures[f"unseen classes' rows accepted, {when} counter-examples"] = float((given != "")[~known].mean())
        figures[f"seen classes' rows accepted, {when} counter-examples"] = float((given != "")[known].mean())
    return figures


def with_examples(stored: pd.DataFrame) -> Classifier:
    classifier = Classifier()
    classifier.add(stored["text"], stored["label"], np.stack(stored["vector"].tolist()))
    return classifier


def run(data: dict[str, pd.DataFrame], seed: int, spare: bool) -> dict[str, float]:
    train = data["train"].sample(frac=1, random_state=seed)
    classes = np.random.default_rng(seed).permutation(sorted(set(train["label"])))
    stored = train[train["label"].isin(classes[: len(classes) // 2])].groupby("label").head(20)
    unused = train.drop(stored.index)
    test = unused[INCOMING:].groupby("label").head(40) if spare else data["test"]
    discovered = discovering(with_examples(stored), unused[:INCOMING], test)
    return discovered | countering(with_examples(stored), data["validation"], test)


if __name__ == "__main__":
    encode = Classifier().encoder.encode
    banking = {name: rows.assign(vector=list(encode(rows["text"]))) for name, rows in splits("banking77").items()}
    runs = pd.DataFrame([run(banking, seed, "spare" in sys.argv) for seed in range(SEEDS)])
    print((100 * runs.mean()).sort_index().round(1).to_string())
