"""What a job's folder holds, and how each record is kept there as JSON."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from owl_core.evaluation.metrics import F1
from owl_core.experiments import Epoch, ReproduceSettings, Settings, SweepSettings, Training, TrainSettings
from owl_core.utils.files import read_whole, write_whole

Kind = Literal["train", "sweep", "reproduce"]
State = Literal["running", "done", "failed", "cancelled", "interrupted"]

REQUEST = "request.json"
DATA = "data.json"
RIVAL = "rival.safetensors"
PROGRESS = "progress.json"
ENDING = "ending.json"
CANCEL = "cancel"
LOCK = "lock"
LOG = "log.txt"

_SETTINGS: dict[Kind, type[Settings]] = {"train": TrainSettings, "sweep": SweepSettings, "reproduce": ReproduceSettings}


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
        write(folder / REQUEST, asdict(self) | {"kind": self.kind, "created": self.created.isoformat()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read(folder / REQUEST)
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
        write(folder / PROGRESS, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read(folder / PROGRESS)
        return cls(curve=_curve(saved.pop("curve", [])), **saved)


@dataclass(frozen=True, slots=True)
class Status:
    state: State
    failure: str = ""
    """The cause and the remedy, if the job failed."""
    training: Training | None = None
    """The comparison, once meta-training is done."""

    def save(self, folder: Path) -> None:
        write(folder / ENDING, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return how the job ended, or None if it is still running or was stopped."""
        if not (saved := read(folder / ENDING)):
            return None
        if found := saved["training"]:
            parts = {"curve": _curve(found["curve"]), "new": F1(**found["new"]), "current": F1(**found["current"])}
            saved["training"] = Training(**found | parts)
        return cls(**saved)


def write(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps(record).encode())


def read(path: Path) -> dict[str, Any]:
    """Read a JSON record. One that hasn't been written yet is empty."""
    try:
        return dict(json.loads(read_whole(path)))
    except FileNotFoundError:
        return {}


def _curve(epochs: list[dict[str, float]]) -> tuple[Epoch, ...]:
    return tuple(Epoch(**epoch) for epoch in epochs)
