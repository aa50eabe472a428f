"""Run an experiment as independent pieces of work, called cells, on this machine or on Dask workers."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Lock

import pandas as pd

from owl_core.errors import OwlError
from owl_core.experiments.folder import Rows
from owl_core.experiments.resources import Resources
from owl_core.training.monitor import Monitor, Report
from owl_core.utils import environment

_training = Lock()  # torch has one seed for a whole process, so a worker's threads take turns.


@dataclass(frozen=True)
class Cell:
    name: str
    """The name of the cell's checkpoint and result files."""
    work: Callable[[Resources, str, Monitor], Rows]
    """Computes the cell's rows from the resources, its name and a monitor. It must be picklable, for a cluster."""
    monitor: Monitor

    def run(self, resources: Resources) -> tuple[str, Rows]:
        return self.name, self.work(resources, self.name, self.monitor)


def tabulate(resources: Resources, cells: Sequence[Cell], keys: list[str], scheduler: str | None) -> pd.DataFrame:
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


def _remote(resources: Resources, cells: Sequence[Cell], scheduler: str) -> Generator[tuple[str, Rows], None, None]:
    environment.require("cluster", "Working on a cluster")
    from owl_core.cluster.session import connected

    with connected(scheduler) as session:  # First, since a wrong address shouldn't wait for the encoder's training.
        unwatched = [replace(cell, monitor=Monitor()) for cell in cells]
        yield from session.as_finished(partial(_on_worker, resources.portable()), unwatched)


def _on_worker(resources: Resources, abandoned: Event) -> Callable[[Cell], tuple[str, Rows]]:
    def stop_if_abandoned(report: Report) -> None:
        if abandoned.is_set():
            raise OwlError("The experiment was stopped.")

    def run(cell: Cell) -> tuple[str, Rows]:
        with _training:
            return replace(cell, monitor=Monitor(stop_if_abandoned)).run(resources)

    return run
