"""Classifying, starting and adding a class, against peers with the same MiniLM. banking77's examples are stored."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import machine, seconds, splits
from benchmarks.peers.protocol import Task
from benchmarks.peers.runner import timing
from owl_core import Classifier

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ROUNDS, SINGLE_TEXTS, PEERS_SHOTS, SETFIT_STEPS = 5, 100, 3, 150
BANKING = splits("banking77")


def batches(classifier: Classifier) -> None:
    """Time the classifying of batches against the peers.

    Nothing keeps an answer or a vector, so each round's queries are as new.
    """
    from sentence_transformers import SentenceTransformer

    peer, queries = SentenceTransformer(MODEL, device="cpu"), list(BANKING["test"]["text"][:3000])
    works = peer.encode, classifier.predict, classifier.encoder.encode
    for work in works:
        work(list(BANKING["validation"]["text"][:500]))
    theirs, ours, encoder = map(
        median, zip(*([seconds(w, queries) for w in works] for _ in range(ROUNDS)), strict=True)
    )
    print(f"predict on 3,000 texts: {ours:.2f} s, {theirs / ours:.1f}× as fast as encoding in {theirs:.2f} s")
    print(f"predict runs at {encoder / ours:.0%} of our own encoder's rate", flush=True)


def starting(path: Path) -> None:
    def process(script: str) -> float:
        command = [sys.executable, "-c", script, str(path)]
        return median(seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(3))

    ours = process("import sys, owl_core; owl_core.Classifier.open(sys.argv[1]).predict(['Where is my card?'])")
    theirs = process(
        f"import sentence_transformers as s; s.SentenceTransformer('{MODEL}', local_files_only=True).encode('a')"
    )
    print(f"a new process's first answer: {ours:.2f} s, {theirs / ours:.1f}× as fast as {theirs:.2f} s", flush=True)


def one_text_and_adding(classifier: Classifier) -> None:
    """Time one text, and the adding of a class, against the peers.

    The peers store only a few examples a class, and SetFit's training is cut short. Both are in their favour.
    """
    queries, few = list(BANKING["test"]["text"][-SINGLE_TEXTS:]), BANKING["train"].groupby("label").head(PEERS_SHOTS)
    task = Task(list(few["text"]), list(few["label"]), queries, setfit_steps=SETFIT_STEPS)
    peers = {name: timing(name, task) for name in ("semantic-router", "adaptive-classifier", "setfit")}
    ours = median(seconds(classifier.predict, [query]) for query in queries)
    for name, peer in peers.items():
        print(f"one text: {1000 * ours:.1f} ms, {peer.answer_seconds / ours:.1f}× as fast as {name}")
    newcomers = splits("clinc150")["train"].groupby("label").head(20).groupby("label")
    adding = median(
        seconds(classifier.add, examples["text"], examples["label"]) + seconds(classifier.predict, [query])
        for query, (_, examples) in zip(queries[:ROUNDS], newcomers, strict=False)
    )
    retraining = peers["setfit"].fit_seconds
    print(f"add a class and answer: {adding:.3f} s, {retraining / adding:.0f}× as fast as SetFit's {retraining:.0f} s")


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as folder, Classifier.open(Path(folder) / "banking.owl") as workspace:
        workspace.add(BANKING["train"]["text"], BANKING["train"]["label"])
        batches(workspace)
        starting(Path(folder) / "banking.owl")
        one_text_and_adding(workspace)
