"""Classifying and adding a class in workspaces that fit themselves, against sentence-transformers' encoding alone."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
from sentence_transformers import SentenceTransformer

from benchmarks.common import machine, rows_of, seconds, splits, with_class
from owl_core import Classifier

ROUNDS = 3
PEER = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
BANKING = splits("banking77")
SHORT_TEXTS = list(BANKING["validation"]["text"][:600])
FIRST_ANSWER = "import sys, owl_core; owl_core.Classifier.open(sys.argv[1]).predict(['Where is my card?'])"


def classifying(classifier: Classifier, queries: list[str]) -> str:
    classifier.predict(queries[::10])
    rounds = ([seconds(work, queries) for work in (PEER.encode, classifier.predict)] for _ in range(ROUNDS))
    theirs, ours = map(median, zip(*rounds, strict=True))
    return f"predict is {theirs / ours:.1f}× as fast"


def adding(classifier: Classifier) -> str:
    ours, theirs = [], []
    for _, (_, rows) in zip(range(ROUNDS), splits("clinc150")["train"].groupby("label"), strict=False):
        theirs.append(seconds(PEER.encode, SHORT_TEXTS) / len(SHORT_TEXTS))
        ours.append(
            seconds(classifier.add, rows["text"][:20], rows["label"][:20]) + seconds(classifier.predict, ["Hi"])
        )
    return (
        f"adding a class and answering takes {median(ours):.2f} s, or {median(ours) / median(theirs):.0f} short texts"
    )


def starting(path: Path) -> str:
    command = [sys.executable, "-c", FIRST_ANSWER, str(path)]
    took = median(seconds(subprocess.check_call, command) for _ in range(ROUNDS))
    return f"a new process answers in {took:.2f} s"


def measure(name: str, examples: pd.DataFrame, queries: "pd.Series[str] | None" = None) -> None:
    with tempfile.TemporaryDirectory() as folder, Classifier.open(path := Path(folder) / "fit.owl") as classifier:
        stored = classifier.add(examples["text"], examples["label"]).total
        found = [] if queries is None else [classifying(classifier, list(queries))]
        print(f"{name}, {stored:,} examples:", "; ".join([*found, starting(path), adding(classifier)]), flush=True)


if __name__ == "__main__":
    print(machine())
    PEER.encode(SHORT_TEXTS)
    names = "airline_complaints", "it_tickets", "patient_comments", "congress_bills"
    complaints, tickets, *others = (with_class(rows_of(name)) for name in names)
    measure("banking77", BANKING["train"], BANKING["test"]["text"][:3000])
    measure("it_tickets", tickets[:2000], tickets["text"][-1500:])
    measure("airline_complaints", complaints[:2000])
    measure("four exports", pd.concat([complaints, tickets, *others])[:22_500])
