"""An experiment's output folder, in which results and finished work are kept."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.evaluation.metrics import F1
from owl_core.tables import write_table
from owl_core.training.monitor import Epoch
from owl_core.utils.files import read_whole, write_whole

MODEL_FILE = "model.safetensors"
RESULTS_FILE = "results.csv"

Rows = Sequence[Sequence[Any]]
"""Rows of results. Each holds the values of the key columns, and then the weighted and the macro F1."""


@dataclass(frozen=True)
class Training:
    """The result of meta-training: the scores of the new matcher and of the current one.

    Both are tested on `test_classes` held-out classes, half of which are given as seen classes.
    """

    description: str
    curve: tuple[Epoch, ...]
    test_classes: int
    new: F1
    current: F1


class Folder:
    def __init__(self, path: Path, identity: str) -> None:
        """Open the folder. Saved work is reused only by an experiment with the same `identity`."""
        self._results = path / RESULTS_FILE
        self._kept = path / ".work" / hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.encoder = self._kept / "encoder.safetensors"
        try:
            self._kept.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OwlError(f"The folder {path} can't be used: {error.strerror}. Choose another.") from error

    def checkpoint(self, name: str) -> Path:
        return self._kept / f"{name}.checkpoint"

    def rows(self, name: str) -> Rows:
        """Return a cell's rows, or none if it isn't finished."""
        path = self._kept / f"{name}.json"
        return json.loads(read_whole(path)) if path.exists() else []

    def keep(self, name: str, rows: Rows) -> None:
        write_whole(self._kept / f"{name}.json", json.dumps(rows).encode())
        self.checkpoint(name).unlink(missing_ok=True)

    def publish(self, rows: Rows, keys: list[str]) -> pd.DataFrame:
        results = pd.DataFrame(rows, columns=[*keys, "weighted_f1", "macro_f1"]).round(2)
        write_table(results, self._results, verbatim=True)
        return results
