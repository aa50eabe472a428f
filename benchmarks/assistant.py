"""What the assistant's labels do to answers and shares, starting from the classes' names. Figures are percentages.

Each file has the columns `text` and `label`, where `oos` marks a text of no class. No language model is called.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.calibration import calibration_error
from benchmarks.common import NO_CLASS, rows_of, with_class
from owl_core import Classifier, KeptFile
from owl_core.tables import read_table

TEST_ROWS, ROWS, LABELS, DECISIONS, AT_ONCE = 1500, 2000, 300, 150, 25
Figures = dict[str, float]


def pool_of(name: str, run: int) -> pd.DataFrame:
    """Return the rows of the file to code. They follow those that the other benchmarks test on."""
    rows = rows_of(name, run)
    return rows[min(TEST_ROWS, len(rows) // 3) :][:ROWS].reset_index(drop=True)


def started(pool: pd.DataFrame, texts: Sequence[str] = (), labels: Sequence[str] = ()) -> tuple[Classifier, KeptFile]:
    """Return a workspace with the frame, the assistant's labels and the kept file."""
    classifier = Classifier()
    for name in sorted(set(with_class(pool)["label"])):
        classifier.describe_class(name)
    classifier.add(texts, [label if label in classifier.classes else [] for label in labels], proposed="assistant")
    return classifier, classifier.keep(pool[["text"]], "pool")


def share_right(file: KeptFile, rows: pd.DataFrame) -> float:
    known = with_class(rows)
    return float(np.mean(file.answers()["best_class"].astype(str).to_numpy()[known.index] == known["label"]))


def replay(name: str, folder: Path) -> Figures:
    """Store a language model's recorded labels of the first rows of run 0, and check nothing."""
    pool, recorded = pool_of(name, 0), read_table(folder / f"{Path(name).stem}.csv")
    if list(recorded["text"]) != list(pool["text"][: len(recorded)]):
        raise SystemExit(f"The recorded labels of {name} aren't those of its first rows in run 0.")
    classifier, file = started(pool, list(recorded["text"]), list(recorded["label"]))
    others, shares = pool[len(recorded) :], classifier.shares(pool["text"])
    true = {label: np.mean(pool["label"] == (label or NO_CLASS)) for label in shares}
    return {
        "other rows: right": share_right(file, others),
        "the same without repeats of its texts": share_right(file, others[~others["text"].isin(recorded["text"])]),
        "other rows: calibration error": calibration_error(classifier.predict(others["text"]), list(others["label"]))
        / 100,
        "true shares inside their interval": float(np.mean([s.low <= true[k] <= s.high for k, s in shares.items()])),
        "width of the intervals": float(np.mean([share.high - share.low for share in shares.values()])),
        "error of the shares": sum(abs(share.estimate - true[label]) for label, share in shares.items()) / 2,
    }


def decided(classifier: Classifier, file: KeptFile, pool: pd.DataFrame, at_random: bool, run: int) -> float:
    """Decide some rows truly, and return the share of the others that are then right."""
    for _ in range(1 if at_random else DECISIONS // AT_ONCE):
        free = pool.drop(list(file.decisions))
        rows = (
            free.sample(DECISIONS, random_state=run)
            if at_random
            else free.iloc[classifier.suggest(free["text"], AT_ONCE)]
        )
        file.note(rows.index, [None if label == NO_CLASS else label for label in rows["label"]], sampled=at_random)
    return share_right(file, pool.drop(list(file.decisions)))


def useless(name: str, run: int) -> Figures:
    """Compare decisions alone with the same number after an assistant that answers at random."""
    pool, figures = pool_of(name, run), Figures()
    labels = np.random.default_rng(run).choice(sorted(set(pool["label"])), LABELS).tolist()
    for kind in "suggested", "random":
        alone, assisted = started(pool), started(pool, list(pool["text"][:LABELS]), labels)
        figures[f"{kind} decisions alone: right"] = decided(*alone, pool, kind == "random", run)
        figures[f"{kind} decisions after it: right"] = decided(*assisted, pool, kind == "random", run)
        if agreement := assisted[0].assistant_agreement():
            figures[f"{kind} decisions: its weight"] = agreement.weight
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="names, or files")
    parser.add_argument("--labels", type=Path, help="a folder of recorded labels; without it, they are drawn at random")
    parser.add_argument("--run", type=int, default=0, help="the seed, for labels that are drawn at random")
    asked = parser.parse_args()
    runs = {name: replay(name, asked.labels) if asked.labels else useless(name, asked.run) for name in asked.data}
    table = 100 * pd.DataFrame(runs).rename(columns=lambda name: Path(name).stem)
    print(table.assign(mean=table.mean(axis="columns")).round(1).to_string())
