"""Run as a program, this does the job in the given folder. One thread works, and another saves its progress."""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from owl_core import experiments
from owl_core.errors import OwlError
from owl_core.experiments import Monitor, Report, ReproduceSettings, SweepSettings, TrainSettings
from owl_core.experiments.jobs import records
from owl_core.experiments.jobs.job import Job
from owl_core.experiments.jobs.records import Progress, Request, Status

_TICK = 0.5  # seconds
_SHARE_TO_JUDGE_BY = 0.03


def work(folder: Path) -> None:
    """Run the job in a folder, until it ends, is cancelled, or the folder is deleted."""
    job = Job(folder, Request.load(folder))
    tracker = Tracker(job.progress.share)
    experiment = threading.Thread(target=lambda: _attempt(job, Monitor(tracker.hear)).save(folder), daemon=True)
    experiment.start()
    while experiment.is_alive() and folder.exists() and not (folder / records.CANCEL).exists():
        experiment.join(_TICK)
        with suppress(OwlError):  # A missed report must not end the run. The next one makes up for it.
            tracker.progress().save(folder)


class Tracker:
    """Keeps an experiment's latest progress report, and estimates the time left."""

    def __init__(self, done_before: float) -> None:
        self._done_before, self._began = done_before, time.monotonic()
        self._latest = Report("Starting", done_before)

    def hear(self, report: Report) -> None:
        self._latest = report

    def progress(self) -> Progress:
        """Return the progress. The time left is estimated only from the work done since this process started."""
        report, elapsed = self._latest, time.monotonic() - self._began
        share = min(report.share, 1.0)
        gained = share - self._done_before
        left = elapsed * (1 - share) / gained if gained >= _SHARE_TO_JUDGE_BY else None
        return Progress(report.stage, share, left, report.curve)


def _attempt(job: Job, monitor: Monitor) -> Status:
    try:
        dataset = job.dataset()
        match settings := job.request.settings:
            case TrainSettings():
                return Status("done", training=experiments.train(dataset, settings, job.folder, monitor, job.rival))
            case SweepSettings():
                experiments.sweep(dataset, settings, job.folder, monitor)
            case ReproduceSettings():
                experiments.reproduce(dataset, settings, job.folder, monitor)
    except OwlError as error:
        return Status("failed", str(error))
    except MemoryError:
        return Status("failed", "The memory ran out. Close other programs, or use less data or a smaller k and n.")
    except Exception as error:
        traceback.print_exc()
        return Status("failed", f"OWL met an unexpected error: {error}. The details are in {job.folder / records.LOG}.")
    return Status("done")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    try:
        with FileLock(folder / records.LOCK, timeout=2):  # A reader holds it for an instant.
            if sys.platform != "win32":  # There, the priority is set when the process is made.
                os.nice(5)
            work(folder)
            # A cancelled experiment is still going in its thread. It is built to be killed at any point.
            os._exit(0)
    except Timeout:
        sys.exit("This job is running already.")
