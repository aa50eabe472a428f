"""Create, start, watch and cancel a job, from outside its process."""

import io
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd
from filelock import FileLock, Timeout

from owl_core.errors import OwlError
from owl_core.evaluation.metrics import F1
from owl_core.experiments import MODEL_FILE, RESULTS_FILE, Dataset, Settings
from owl_core.experiments.dataset import mean_score
from owl_core.experiments.jobs import records
from owl_core.experiments.jobs.records import Kind, Progress, Request, Status
from owl_core.model import model_file, read_model
from owl_core.training.corpus import Corpus
from owl_core.utils import environment, types
from owl_core.utils.environment import HOME_VARIABLE, home
from owl_core.utils.files import read_whole, retrying, write_whole

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 60

if sys.platform == "win32":
    # With DETACHED_PROCESS, a virtual environment's launcher would open a console, whose closing kills the job.
    _FLAGS = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    _FLAGS = 0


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
        try:
            _jobs_folder().mkdir(parents=True, exist_ok=True)
            # Only its owner can read it.
            folder = Path(tempfile.mkdtemp(prefix=f"{request.kind}-", dir=_jobs_folder()))
        except OSError as error:
            raise OwlError(
                f"OWL can't write in {_jobs_folder()}: {error.strerror}. Set {HOME_VARIABLE} to a folder where it can."
            ) from error
        try:
            records.write(folder / records.DATA, {"texts": list(dataset.texts), "labels": list(dataset.labels)})
            if current is not None:
                write_whole(folder / records.RIVAL, current)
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
        cancelled = (self.folder / records.CANCEL).exists()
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
        path = self.folder / records.RIVAL
        return path.read_bytes() if path.exists() else None

    def dataset(self) -> Dataset:
        return Dataset(self.request.data_name, **records.read(self.folder / records.DATA))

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
        for name in (records.CANCEL, records.ENDING):
            retrying(partial((self.folder / name).unlink, missing_ok=True))
        with (self.folder / records.LOG).open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "owl_core.experiments.jobs.worker", str(self.folder)],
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
            write_whole(self.folder / records.CANCEL, b"")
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
            with FileLock(self.folder / records.LOCK, timeout=seconds):
                return True
        except Timeout:
            return False


def _jobs_folder() -> Path:
    return home() / "jobs"
