"""The settings for training one network, and the monitor that reports its progress. Nothing here needs torch."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Variant:
    """One L2AC row of the paper's Table 2. With k = 1 there is nothing to aggregate."""

    k: int = 5
    n: int = 9
    abssub: bool = True
    sum: bool = True


@dataclass(frozen=True)
class Schedule:
    """Settings for Adam, which runs until the validation loss has not improved for `patience` epochs."""

    learning_rate: float
    batch: int
    epochs: int
    patience: int
    steps: int | None = None
    """The batches in an epoch, whatever the size of the data. With None, an epoch is one pass."""


@dataclass(frozen=True, slots=True)
class Epoch:
    loss: float
    validation_loss: float


@dataclass(frozen=True, slots=True)
class Report:
    stage: str
    share: float
    """The part of the whole work that is done, from 0 to 1. Training may stop early, so it can jump."""
    curve: tuple[Epoch, ...] = ()
    """The epochs so far of the network that is being trained."""


def _ignore(report: Report) -> None:
    """Ignore a report. Unlike a lambda, this default can be pickled for a cluster."""


@dataclass(frozen=True)
class Monitor:
    """Reports the progress of one stage to a listener, which can stop the work by raising an exception.

    The stage covers the share of the whole work from `start` to `start + length`.
    """

    listener: Callable[[Report], object] = _ignore
    stage: str = ""
    start: float = 0
    length: float = 1

    def stages(self, costs: Mapping[str, float]) -> list["Monitor"]:
        """Divide this stage into named ones, by their rough costs."""
        monitors, start = [], self.start
        for name, cost in costs.items():
            length = self.length * cost / sum(costs.values())
            monitors.append(
                replace(self, stage=", ".join(filter(None, [self.stage, name])), start=start, length=length)
            )
            start += length
        return monitors

    def progress(self, done: float, total: float, curve: Sequence[Epoch] = ()) -> None:
        self.listener(Report(self.stage, self.start + self.length * done / max(total, 1e-9), tuple(curve)))

    def counting(self, items: Iterable[T], total: int) -> Iterator[T]:
        for done, item in enumerate(items):
            self.progress(done, total)
            yield item


@dataclass(frozen=True)
class Run:
    """The schedule, seed and monitor for training one network.

    With a checkpoint, training that was killed can be resumed, and gives the same result.
    """

    schedule: Schedule
    seed: int = 0
    monitor: Monitor = field(default_factory=Monitor)
    checkpoint: Path | None = None
