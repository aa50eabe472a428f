"""Run an experiment as independent pieces of work, called cells, on this machine or on Dask workers."""

import hashlib
import json
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

import pandas as pd

from owl_core.errors import OwlError
from owl_core.tables import write_table
from owl_core.training.run import Monitor, Report
from owl_core.utils import environment
from owl_core.utils.files import read_whole, write_whole

if TYPE_CHECKING:
    from owl_core.experiments.resources import Resources

RESULTS_FILE = "results.csv"

Rows = Sequence[Sequence[Any]]
"""Rows of results. Each holds the values of the key columns, and then the weighted and the macro F1."""

_training = Lock()  # torch has one seed for a whole process, so a worker's threads take turns.


class Folder:
    """An experiment's output folder. Its saved work is reused only by an experiment with the same `identity`."""

    def __init__(self, path: Path, identity: str) -> None:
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


@dataclass(frozen=True)
class Cell:
    """One network to train and score. It gives one or more rows of the results."""

    name: str
    """The name of the cell's checkpoint and result files."""
    work: Callable[["Resources", str, Monitor], Rows]
    """Computes the cell's rows from the resources, its name and a monitor. It must be picklable, for a cluster."""
    monitor: Monitor

    def run(self, resources: "Resources") -> tuple[str, Rows]:
        return self.name, self.work(resources, self.name, self.monitor)


def tabulate(resources: "Resources", cells: Sequence[Cell], keys: list[str], scheduler: str | None) -> pd.DataFrame:
    """Run the unfinished cells, and return all the results. The results file is rewritten after each cell."""
    folder = resources.folder
    assert folder
    found = {cell.name: folder.rows(cell.name) for cell in cells}
    monitors, share = {cell.name: cell.monitor for cell in cells}, cells[0].monitor.start

    def publish() -> pd.DataFrame:
        return folder.publish([row for rows in found.values() for row in rows], keys)

    def report(name: str) -> None:
        nonlocal share  # Cells may finish in any order, and the share must still only grow.
        replace(monitors[name], start=share).progress(1, 1)
        share += monitors[name].length

    results, left = publish(), [cell for cell in cells if not found[cell.name]]
    for name in filter(found.get, found):
        report(name)
    outcomes = (
        (cell.run(resources) for cell in left) if scheduler is None or not left else _remote(resources, left, scheduler)
    )
    with closing(outcomes):
        for name, rows in outcomes:
            folder.keep(name, rows)
            found[name] = rows
            results = publish()
            report(name)
    return results


def _remote(resources: "Resources", cells: Sequence[Cell], scheduler: str) -> Generator[tuple[str, Rows], None, None]:
    environment.require("cluster", "Working on a cluster")
    from owl_core.cluster.session import connected

    with connected(scheduler) as session:  # First, since a wrong address shouldn't wait for the encoder's training.
        unwatched = [replace(cell, monitor=Monitor()) for cell in cells]
        yield from session.as_finished(partial(_on_worker, resources.portable()), unwatched)


def _on_worker(resources: "Resources", abandoned: Event) -> Callable[[Cell], tuple[str, Rows]]:
    def stop_if_abandoned(report: Report) -> None:
        if abandoned.is_set():
            raise OwlError("The experiment was stopped.")

    def run(cell: Cell) -> tuple[str, Rows]:
        with _training:
            return replace(cell, monitor=Monitor(stop_if_abandoned)).run(resources)

    return run
