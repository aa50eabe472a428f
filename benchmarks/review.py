"""Measure reviewing: what suggestions gain, whether the estimate of accuracy holds, and how long a person waits.

Each file has the columns `text` and `label`. The label `oos` marks a text of no class. `speed` needs no file.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd

from benchmarks.common import NO_CLASS, machine, rows_of, seconds, with_class
from benchmarks.scale import DIMENSION, apart
from owl_core import Classifier
from owl_core.classifier import inbox_of
from owl_core.decision.judge import Judge
from owl_core.decision.scorer import Fit
from owl_core.discovery import inbox
from owl_core.results import Decision
from owl_core.review.reviewing import Reviewer, is_right
from owl_core.utils.types import Floats

POOL, NEW_ROWS, LABELS, LABELS_AT_ONCE = 2000, 1500, 200, 20
FILE_ROWS, EARLIER_ROWS, CHECKS, REFRESHES = 1200, 300, 100, 2
EXAMPLES, CLASSES, SIZES, ROUNDS, KEYS = 2000, 20, (10_000, 100_000), 3, 60
Figures = dict[str, float]


def teach(classifier: Classifier, rows: pd.DataFrame) -> Classifier:
    if len(known := with_class(rows)):
        classifier.add(known["text"], known["label"])
    if len(known) < len(rows):
        classifier.add_counter_examples(rows["text"].drop(known.index))
    return classifier


def labelling(name: str, run: int) -> Figures:
    """Label suggested rows or random ones in an empty workspace, and return the accuracy on other rows for each."""
    rows, classifier = rows_of(name, run), Classifier()
    cut = min(NEW_ROWS, len(rows) // 3)
    new, pool = with_class(rows[:cut]), rows[cut : cut + POOL]
    queries, vectors = classifier.encoder.encode(new["text"]), classifier.encoder.encode(pool["text"])
    left = np.arange(len(pool))
    for _ in range(LABELS // LABELS_AT_ONCE):
        asked = classifier.suggest(pool["text"].iloc[left], LABELS_AT_ONCE, vectors[left])
        teach(classifier, pool.iloc[left[asked]])
        left = np.delete(left, asked)
    at_random = {f"{size} at random": teach(Classifier(), with_class(pool[:size])) for size in (LABELS, 2 * LABELS)}
    return {
        way: (new["label"] == [answer.best_label for answer in taught.predict(new["text"], queries)]).mean()
        for way, taught in {f"{LABELS} suggested": classifier, **at_random}.items()
    }


def estimate(name: str, run: int) -> Figures:
    """Simulate a review, and compare its estimate of accuracy with the truth. Even runs start with no classes."""
    rows = rows_of(name, run)
    table, classifier = rows[:FILE_ROWS], teach(Classifier(), rows[FILE_ROWS:][: EARLIER_ROWS * (run % 2)])
    labels = [() if label == NO_CLASS else (label,) for label in table["label"]]
    file = classifier.keep(table, "Simulated", "text")
    review, reviewer, sampled = file.review, Reviewer(file.review), 0
    for stage in range(1, REFRESHES + 1):
        while sampled < CHECKS * stage // REFRESHES and (question := reviewer.question()):
            reviewer.decide(question, labels[question.row])
            sampled += question.sampled
        review.refresh()
    answers, decided = classifier.predict(table["text"], file.vectors(classifier.encoder)), file.decisions
    truth = mean(row in decided or is_right(answers[row], Decision(labels[row], file.time)) for row in range(len(file)))
    if (right := review.tally().right) is None:
        raise SystemExit(f"{name} has too few distinct texts for {CHECKS} random checks.")
    return {
        "truly right": truth,
        "estimate less truth": right.estimate - truth,
        "interval holds the truth": right.low <= truth <= right.high,
        "width": right.high - right.low,
    }


def generated(count: int) -> tuple[list[str], list[str], Floats]:
    """Return texts, labels and vectors of classes that overlap. Each count gives other texts of the same classes."""
    centres, random = np.random.default_rng(0).standard_normal((CLASSES, DIMENSION)), np.random.default_rng(count)
    classes = random.integers(CLASSES, size=count)
    vectors = centres[classes].astype(np.float32) + 2 * random.standard_normal((count, DIMENSION), dtype=np.float32)
    labels = np.where(random.random(count) < 0.3, random.integers(CLASSES, size=count), classes)
    texts = [" ".join(f"word{number}" for number in row) for row in random.integers(3000, size=(count, 15)).tolist()]
    return texts, list(map(str, labels.tolist())), vectors


def build(path: Path, size: int) -> float:
    """Make a workspace with a kept file, and return how long a fit takes in it."""
    with Classifier.open(path) as classifier:
        classifier.add(*generated(EXAMPLES))
        texts, _, vectors = generated(size)
        file = classifier.keep(pd.DataFrame({"text": texts}), "Generated", "text", vectors)
        file.refresh()
        judge = Judge.of(file.store.snapshot())
        assert judge.scorer.fit.correction, "The classes must overlap, or nothing is fitted."
        return median(seconds(Fit.of, judge.scorer) for _ in range(ROUNDS))


def use(path: Path, pause: float = 0) -> tuple[float, list[float]]:
    """Return the time to open the file as its pages do, and that from each key to the next text."""
    Classifier()  # Loads the encoder.

    def opening() -> None:
        file.answers(fresh=False)
        inbox_of(classifier, inbox.SAMPLE, fresh=False)
        reviewer.question()
        review.tally(fresh=False)

    def key() -> None:
        question = reviewer.question()
        assert question
        reviewer.decide(question, next(iter(question.likeliest)))
        reviewer.question()
        review.tally(fresh=False)
        review.refresh_soon()

    classifier = Classifier.open(path)  # It stays open, since the refresh goes on until the process ends.
    file = classifier.files["Generated"]
    review, reviewer = file.review, Reviewer(file.review)
    opened, keys = seconds(opening), []
    for _ in range(KEYS):
        keys.append(seconds(key))
        time.sleep(pause)
    return opened, keys


def speed() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        paths, costs = [Path(folder) / f"{size}.owl" for size in SIZES], []
        fit = min(map(build, paths, SIZES))
        for path, size in zip(paths, SIZES, strict=True):
            openings, keys = zip(*(apart(use, path) for _ in range(ROUNDS)), strict=True)
            costs.append([median(openings), median(map(mean, keys))])
            print(f"{size:,} rows: opening takes {costs[-1][0]:.2f} s, and a decision {1000 * costs[-1][1]:.1f} ms")
        print("Ratios: opening {:.1f}, a decision {:.1f}".format(*np.divide(costs[1], costs[0])))
        # These keys come slowly enough that decisions are learned and fitted in the background meanwhile.
        shares = np.divide(apart(use, paths[0], 0.2)[1], fit)
        print(
            f"From a key to the next text, as a share of a fit's {fit:.2f} s: mean {shares.mean():.3f}, "
            f"median {np.median(shares):.3f}, longest {shares.max():.3f}"
        )


def compare(measure: Callable[[str, int], Figures], names: list[str], runs: int) -> None:
    means = {name: pd.DataFrame(measure(name, run) for run in range(runs)).mean() for name in names}
    figures = 100 * pd.DataFrame(means)
    print(figures.assign(mean=figures.mean(axis="columns")).round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["labelling", "estimate", "speed"])
    parser.add_argument("data", nargs="*", help="names, or files")
    parser.add_argument("--runs", type=int, help="for each file: 2 for labelling, and 10 for the estimate")
    asked = parser.parse_args()
    if asked.measure == "speed":
        speed()
    elif not asked.data:
        parser.error("Name at least one data set or file.")
    elif asked.measure == "labelling":
        compare(labelling, asked.data, asked.runs or 2)
    else:
        compare(estimate, asked.data, asked.runs or 10)
