"""Open-world trials: which classes are seen, which examples are stored, and which rows are asked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import splits
from benchmarks.peers.protocol import SETFIT_STEPS, Task

OUT_OF_SCOPE = "oos"


@dataclass(frozen=True)
class Settings:
    """A cap of 0, on rows or on steps, means no cap."""

    shots: int = 10
    share: float = 0.5
    validation_rows: int = 500
    test_rows: int = 1500
    setfit_steps: int = SETFIT_STEPS


@dataclass(frozen=True)
class Trial:
    """The task's queries are the validation rows and then the test rows, and these are their true labels."""

    task: Task
    validation_labels: list[str]
    test_labels: list[str]


def trial(name: str, seed: int, settings: Settings) -> Trial:
    """Draw a trial from a benchmark file. The rows that are asked are the same for every seed."""
    parts = splits(name)
    stored = _examples(parts["train"].sort_index(), seed, settings)
    validation = parts["validation"].iloc[: settings.validation_rows or None]
    test = parts["test"].iloc[: settings.test_rows or None]
    queries = [*validation["text"], *test["text"]]
    task = Task(list(stored["text"]), list(stored["label"]), queries, seed, settings.setfit_steps)
    return Trial(task, list(validation["label"]), list(test["label"]))


def _examples(train: pd.DataFrame, seed: int, settings: Settings) -> pd.DataFrame:
    # OWL's other accuracy figures use these same draws, in this order, on rows in the file's order.
    random = np.random.default_rng(seed)
    classes = random.permutation(sorted(set(train["label"]) - {OUT_OF_SCOPE}))
    seen = (np.flatnonzero(train["label"] == label) for label in classes[: round(len(classes) * settings.share)])
    return train.take(np.concatenate([random.permutation(rows)[: settings.shots] for rows in seen]))
