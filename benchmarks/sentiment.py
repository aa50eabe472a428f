"""Praise and criticism: its accuracy, what people's labels gain, and its speed beside transformers' pipeline.

The file has the columns `text`, `label` and `sentiment`, the last two joined by `|`. The sentences in `plain_facts.txt`
are model-written, and the head isn't fitted to them.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import pandas as pd

from benchmarks.common import machine, rows_of
from owl_core import Classifier
from owl_core.encoders.presets import SENTIMENT
from owl_core.preparation import prepare
from owl_core.preparation.splitting import opinion_spans
from owl_core.reporting import build

EXAMPLES, LABELS, TIMED_TEXTS, LEAST_MENTIONS = 1000, 100, 60, 50
SIDES = ["positive", "negative"]


def mentions_of(rows: pd.DataFrame, classifier: Classifier) -> pd.DataFrame:
    """Return a row for each class of each text, with the true polarity and the one that is given."""
    split = rows.assign(label=rows["label"].str.split("|"), true=rows["sentiment"].str.split("|"))
    found = split.assign(divided=split["true"].map(set(SIDES).issubset)).explode(["label", "true"])
    found = found[found["label"].isin(classifier.classes)]
    answers = classifier.sentiments(found["text"].tolist(), found["label"].tolist())
    return found.assign(given=[each.polarity or "" for answer in answers for each in answer.values()])


def scores(mentions: pd.DataFrame) -> dict[str, float]:
    sided = mentions[mentions["true"].isin(SIDES)]
    right, divided = sided["given"] == sided["true"], sided["divided"]
    gaps = ((mentions["given"] == "negative") * 1 - (mentions["true"] == "negative")).groupby(mentions["label"])
    return {
        "right": (mentions["given"] == mentions["true"]).mean(),
        "balanced": right.groupby(sided["true"].to_numpy()).mean().mean(),
        "divided": right[divided].groupby(sided["true"][divided].to_numpy()).mean().mean(),
        "share": gaps.mean()[gaps.size() >= LEAST_MENTIONS].abs().mean(),
    }


def intervals(rows: pd.DataFrame, classifier: Classifier) -> dict[str, float]:
    """Measure a report's intervals for each class's shares of praise and of criticism."""
    classifier.use_sentiment(True)
    truth, lines = mentions_of(rows, classifier).groupby("label")["true"], build(classifier, rows[["text"]]).lines
    pairs = [
        (share, (truth.get_group(line.label) == side).mean())
        for line in lines
        if line.sentiment and line.label in truth.groups
        for side, share in zip(SIDES, (line.sentiment.praised, line.sentiment.faulted), strict=True)
    ]
    return {
        "inside": mean(float(share.low <= true <= share.high) for share, true in pairs),
        "width": mean(share.high - share.low for share, _ in pairs),
    }


def accuracy(name: str, seed: int) -> pd.DataFrame:
    rows = rows_of(name, seed)
    test, examples = rows[: len(rows) // 3], rows[len(rows) // 3 :][:EXAMPLES]
    classifier = Classifier(multi_label=True)
    classifier.add(examples["text"].tolist(), [cell.split("|") if cell else [] for cell in examples["label"]])
    found = {"no labels": scores(mentions_of(test, classifier)) | intervals(test, classifier)}
    seen = mentions_of(examples[: EXAMPLES // 2], classifier)
    for kind, pool in {"random checks": seen, "corrections": seen[seen["given"] != seen["true"]]}.items():
        some = pool.sample(min(LABELS, len(pool)), random_state=seed)
        polarities = [{label: true} for label, true in zip(some["label"], some["true"], strict=True)]
        classifier.label_sentiments(some["text"].tolist(), polarities)
        found[f"{len(some)} {kind}"] = scores(mentions_of(test, classifier))
        classifier.undo()
    return 100 * pd.DataFrame(found).T


def plain_facts() -> pd.Series:
    facts, classifier = Path(__file__).with_name("plain_facts.txt").read_text().splitlines(), Classifier()
    classifier.describe_class("Service")
    return pd.Series([each["Service"].polarity for each in classifier.sentiments(facts, ["Service"] * len(facts))])


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(name: str) -> None:
    """Time all of `sentiments`, and the pipeline on the clauses alone: as it comes, and in batches sorted by length."""
    from transformers import pipeline

    texts, classifier = rows_of(name)["text"][:TIMED_TEXTS].tolist(), Classifier()
    classifier.describe_class("Service")
    clauses = sorted((text[slice(*span)] for text in map(prepare, texts) for span in opinion_spans(text)), key=len)
    peer = pipeline("text-classification", SENTIMENT.weights.repository, revision=SENTIMENT.weights.revision, device=-1)
    classifier.sentiments(["This loads the model", "Esto carga el identificador de idiomas"], ["Service"] * 2)
    peer("A first call warms it up")
    ours = cpu_seconds(lambda: classifier.sentiments(texts, ["Service"] * len(texts)))
    print(f"{len(clauses) / ours:.0f} clauses per CPU second. {machine()}")
    for size in (1, 32):
        theirs = cpu_seconds(partial(peer, clauses, batch_size=size, truncation=True))
        print(f"{theirs / ours:.1f}× as fast as the pipeline with batches of {size}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="hotel_reviews")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    options = parser.parse_args()
    if options.only != "speed":
        tables = pd.concat([accuracy(options.name, seed) for seed in options.seeds])
        print(tables.groupby(level=0, sort=False).mean().round(1))
        print("Plain facts:", plain_facts().value_counts().to_dict())
    if options.only != "accuracy":
        speed(options.name)
