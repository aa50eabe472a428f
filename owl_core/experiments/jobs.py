"""Experiments that run in a process of their own, so that they outlive a page and never hold up classifying.

A job keeps its whole state in a folder, through which `Job` starts, watches and cancels it. Run as a program, this
module does the job in the given folder. Importing it needs neither torch nor Streamlit.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from filelock import FileLock, Timeout

from owl_core.errors import OwlError
from owl_core.evaluation.metrics import F1
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.datasets import Dataset
from owl_core.experiments.meta_training import MODEL_FILE, Training, sweep, train
from owl_core.experiments.reproduction import reproduce
from owl_core.experiments.settings import ReproduceSettings, Settings, SweepSettings, TrainSettings
from owl_core.experiments.splits import mean_score
from owl_core.model import model_file, read_model
from owl_core.training.corpus import Corpus
from owl_core.training.run import Epoch, Monitor, Report
from owl_core.utils import environment, types
from owl_core.utils.files import read_whole, retrying, write_whole

Kind = Literal["train", "sweep", "reproduce"]
State = Literal["running", "done", "failed", "cancelled", "interrupted"]

# The files in a job's folder.
_REQUEST = "request.json"
_DATA = "data.json"
_RIVAL = "rival.safetensors"
_PROGRESS = "progress.json"
_ENDING = "ending.json"
_CANCEL = "cancel"
_LOCK = "lock"
_LOG = "log.txt"

_SETTINGS: dict[Kind, type[Settings]] = {"train": TrainSettings, "sweep": SweepSettings, "reproduce": ReproduceSettings}

_SECONDS_BETWEEN_REPORTS = 0.5
_SHARE_TO_JUDGE_BY = 0.03  # With less of the work done, the time left is too uncertain to show.
_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 60

if sys.platform == "win32":
    # With DETACHED_PROCESS, a virtual environment's launcher would open a console, whose closing kills the job.
    _FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    _FLAGS = 0


@dataclass(frozen=True, slots=True)
class Request:
    """A job's settings. Its texts are in a separate file, so that listing the jobs doesn't read them."""

    settings: Settings
    data_name: str
    created: datetime

    @property
    def kind(self) -> Kind:
        return next(kind for kind, settings in _SETTINGS.items() if isinstance(self.settings, settings))

    def save(self, folder: Path) -> None:
        _write(folder / _REQUEST, asdict(self) | {"kind": self.kind, "created": self.created.isoformat()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = _read(folder / _REQUEST)
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in saved["settings"].items()
        }
        return cls(_SETTINGS[saved["kind"]](**fields), saved["data_name"], datetime.fromisoformat(saved["created"]))


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str = "Starting"
    share: float = 0
    seconds_left: float | None = None
    curve: tuple[Epoch, ...] = ()

    def save(self, folder: Path) -> None:
        _write(folder / _PROGRESS, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = _read(folder / _PROGRESS)
        return cls(curve=_curve(saved.pop("curve", [])), **saved)


@dataclass(frozen=True, slots=True)
class Status:
    state: State
    failure: str = ""
    """The cause and the remedy, if the job failed."""
    training: Training | None = None
    """The comparison, once meta-training is done."""

    def save(self, folder: Path) -> None:
        _write(folder / _ENDING, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return how the job ended, or None if it is still running or was stopped."""
        if not (saved := _read(folder / _ENDING)):
            return None
        if found := saved["training"]:
            parts = {"curve": _curve(found["curve"]), "new": F1(**found["new"]), "current": F1(**found["current"])}
            saved["training"] = Training(**found | parts)
        return cls(**saved)


@dataclass(frozen=True)
class Job:
    folder: Path
    request: Request

    @classmethod
    def create(cls, dataset: Dataset, settings: Settings, current: bytes | None = None) -> Self:
        """Make a job's folder, with a copy of the data. Meta-training is compared with the model file `current`."""
        environment.require("train", "Training")
        settings.split(dataset)
        request = Request(settings, dataset.name, datetime.now(UTC))
        with environment.writing_in(_jobs_folder()):
            # Only its owner can read it.
            folder = Path(tempfile.mkdtemp(prefix=f"{request.kind}-", dir=_jobs_folder()))
        try:
            _write(folder / _DATA, {"texts": list(dataset.texts), "labels": list(dataset.labels)})
            if current is not None:
                write_whole(folder / _RIVAL, current)
            request.save(folder)  # Last, since this makes the folder a job.
        except OwlError:
            shutil.rmtree(folder)
            raise
        return cls(folder, request)

    @classmethod
    def all(cls, kind: Kind) -> list[Self]:
        """Return the jobs of one kind, newest first, without any whose request this OWL can't read."""
        jobs = []
        for folder in _jobs_folder().glob(f"{kind}-*"):
            with suppress(OSError, LookupError, TypeError, ValueError, OwlError):
                jobs.append(cls(folder, Request.load(folder)))
        return sorted(jobs, key=lambda job: job.request.created, reverse=True)

    # Where it stands

    @property
    def is_running(self) -> bool:
        """Whether the job's process is alive.

        The process holds a file lock, which the system releases however it ends. A process id would not do, since it
        can be reused.
        """
        return not self._stops_within(_POLL_SECONDS)  # Long enough for another reader to let go.

    @property
    def status(self) -> Status:
        if self.is_running:
            return Status("running")
        self._require_folder()
        cancelled = (self.folder / _CANCEL).exists()
        return Status.load(self.folder) or Status("cancelled" if cancelled else "interrupted")

    @property
    def progress(self) -> Progress:
        return Progress.load(self.folder)

    @property
    def results(self) -> pd.DataFrame | None:
        """The rows so far of a sweep or a reproduction, or None before it has begun."""
        try:
            return pd.read_csv(io.BytesIO(read_whole(self.folder / RESULTS_FILE)))
        except FileNotFoundError:
            return None

    @property
    def model(self) -> bytes:
        """The file that meta-training wrote."""
        return model_file(self.folder / MODEL_FILE)

    @property
    def rival(self) -> bytes | None:
        """The model that was in use when meta-training began, if it was given one."""
        path = self.folder / _RIVAL
        return path.read_bytes() if path.exists() else None

    def dataset(self) -> Dataset:
        return Dataset(self.request.data_name, **_read(self.folder / _DATA))

    def score(self, contents: bytes, progress: types.Progress | None = None) -> F1:
        """Score another model, with its own encoder, on the test classes that this job's matcher was scored on."""
        model, dataset = read_model(contents), self.dataset()
        rows = dataset.rows(self.request.settings.split(dataset).test)
        return mean_score(model.matcher, Corpus.encoded(model.encoder, *rows, progress))

    # Starting and stopping

    def start(self) -> None:
        """Run the job, or go on from where it stopped. This returns once its process is under way."""
        self._require_folder()
        if self.is_running:
            return
        for name in (_CANCEL, _ENDING):
            retrying(partial((self.folder / name).unlink, missing_ok=True))
        with (self.folder / _LOG).open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "owl_core.experiments.jobs", str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=_FLAGS,
            )
        threading.Thread(target=process.wait, daemon=True).start()  # Or it would linger as a zombie.
        while process.poll() is None and not self.is_running:
            time.sleep(_POLL_SECONDS)

    def cancel(self) -> None:
        """Stop the job, and keep its work so far for `start`."""
        if self.is_running:
            write_whole(self.folder / _CANCEL, b"")
            if not self._stops_within(_SECONDS_TO_STOP):
                raise OwlError("The run was told to stop, but hasn't yet. Try again in a moment.")

    def delete(self) -> None:
        """Stop the job, and remove its results and its copy of the texts."""
        self.cancel()
        try:
            with suppress(FileNotFoundError):
                retrying(partial(shutil.rmtree, self.folder))
        except OSError as error:
            raise OwlError(f"{self.folder} can't be deleted: {error.strerror}. Close its files first.") from error

    def _require_folder(self) -> None:
        if not self.folder.exists():
            raise OwlError("This run has been deleted. Start a new one.")

    def _stops_within(self, seconds: float) -> bool:
        if not self.folder.exists():  # Taking the lock would make the folder again.
            return True
        try:
            with FileLock(self.folder / _LOCK, timeout=seconds):
                return True
        except Timeout:
            return False


def _jobs_folder() -> Path:
    return environment.home() / "jobs"


# The job's own process


def work(folder: Path) -> None:
    """Run the job in a folder, until it ends, is cancelled, or the folder is deleted.

    One thread works, and this one saves its progress.
    """
    job = Job(folder, Request.load(folder))
    tracker = Tracker(job.progress.share)
    experiment = threading.Thread(target=lambda: _attempt(job, Monitor(tracker.hear)).save(folder), daemon=True)
    experiment.start()
    while experiment.is_alive() and folder.exists() and not (folder / _CANCEL).exists():
        experiment.join(_SECONDS_BETWEEN_REPORTS)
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
                return Status("done", training=train(dataset, settings, job.folder, monitor, job.rival))
            case SweepSettings():
                sweep(dataset, settings, job.folder, monitor)
            case ReproduceSettings():
                reproduce(dataset, settings, job.folder, monitor)
    except OwlError as error:
        return Status("failed", str(error))
    except MemoryError:
        return Status("failed", "The memory ran out. Close other programs, or use less data or a smaller k and n.")
    except Exception as error:
        traceback.print_exc()
        return Status("failed", f"OWL met an unexpected error: {error}. The details are in {job.folder / _LOG}.")
    return Status("done")


def _write(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps(record).encode())


def _read(path: Path) -> dict[str, Any]:
    """Read a JSON record. One that hasn't been written yet is empty."""
    try:
        return dict(json.loads(read_whole(path)))
    except FileNotFoundError:
        return {}


def _curve(epochs: list[dict[str, float]]) -> tuple[Epoch, ...]:
    return tuple(Epoch(**epoch) for epoch in epochs)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    try:
        with FileLock(folder / _LOCK, timeout=2):  # A reader holds it for an instant.
            if sys.platform != "win32":  # There, the priority is set when the process is made.
                os.nice(5)
            work(folder)
            # A cancelled experiment is still going in its thread. It is built to be killed at any point.
            os._exit(0)
    except Timeout:
        sys.exit("This job is running already.")
