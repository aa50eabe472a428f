"""Classifying and adding a class, against sentence-transformers doing nothing but encode."""

import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
from sentence_transformers import SentenceTransformer

from benchmarks._shared import machine, seconds, splits
from owl_core import Classifier

ROUNDS = 3


def add_and_answer(classifier: Classifier, examples: pd.DataFrame, query: str) -> None:
    classifier.add(examples["text"], examples["label"])
    classifier.predict([query])


def compare(classifier: Classifier) -> None:
    banking, newcomers = splits("banking77"), splits("clinc150")["train"].groupby("label")
    queries = list(banking["test"]["text"][:3000])
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    classifier.add(banking["train"]["text"], banking["train"]["label"])
    warm_up = list(banking["validation"]["text"][:64])
    peer.encode(warm_up)
    classifier.predict(warm_up)

    rounds = []
    for query, (_, examples) in zip(queries[:ROUNDS], newcomers, strict=False):
        rounds.append(
            (
                seconds(peer.encode, queries),
                seconds(classifier.predict, queries),
                seconds(classifier.encoder.encode, queries),
                seconds(peer.encode, queries[:300]),
                seconds(add_and_answer, classifier, examples[:20], query),
            )
        )
        classifier.undo()
    peer_all, ours, encoder, peer_few, adding = map(median, zip(*rounds, strict=True))
    print(f"predict on 3,000 texts: {ours:.2f} s, {peer_all / ours:.1f}× as fast as the peer's {peer_all:.2f} s")
    print(f"predict runs at {encoder / ours:.0%} of our own encoder's rate")
    print(f"add a class and answer: {adding:.3f} s, {adding / peer_few:.2f} of the peer's time for 300 texts")


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as folder, Classifier.open(Path(folder) / "banking.owl") as workspace:
        compare(workspace)
