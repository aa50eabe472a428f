"""Meta-training on a user's classes: one matcher to compare with the current one, or a grid of k and n (L2AC §4.5)."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from owl_core.evaluation.metrics import F1
from owl_core.experiments.cells import Cell, Rows, tabulate
from owl_core.experiments.datasets import Dataset
from owl_core.experiments.settings import MatcherKind, SweepSettings, TrainSettings
from owl_core.experiments.splits import Trial, mean_score
from owl_core.model import Model
from owl_core.training.run import Epoch, Monitor, Report, Variant
from owl_core.utils import environment
from owl_core.utils.files import write_whole

if TYPE_CHECKING:
    from owl_core.experiments.resources import Resources

MODEL_FILE = "model.safetensors"

_CLEAR_DIFFERENCE = 1.0  # points of macro F1
_WITH_ENCODER = {"fast": "", "bilstm": " with its own BiLSTM encoder"}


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

    @property
    def clear_gain(self) -> float:
        """The new matcher's lead in macro F1, or zero if the difference is too small to matter."""
        gain = self.new.macro - self.current.macro
        return gain if abs(gain) >= _CLEAR_DIFFERENCE else 0

    @property
    def verdict(self) -> str:
        if not (gain := self.clear_gain):
            return "The two are about as good, so there is little reason to switch."
        return f"The new matcher is {'better' if gain > 0 else 'worse'} here, by {abs(gain):.1f} points of macro F1."


def train(
    dataset: Dataset,
    settings: TrainSettings,
    folder: Path,
    monitor: Monitor | None = None,
    current: bytes | None = None,
) -> Training:
    """Meta-train a matcher, save it as `MODEL_FILE`, and compare it with `current` on held-out classes.

    `current` holds the contents of a model file, such as a workspace's `Baseline.model`. Without it, the comparison is
    with the shipped matcher of the run's preset, or else of `fast`.
    """
    environment.require("train", "Meta-training")
    from owl_core.experiments.resources import Resources

    monitor = monitor or Monitor()
    rival = settings.rival(current)
    curve: list[Epoch] = []

    def keep_curve(report: Report) -> None:
        curve[:] = report.curve
        monitor.listener(report)

    costs = {"Preparing": 10 if settings.encoder == "bilstm" else 1, "Matcher": 4, "Comparing": 1}
    preparing, training, comparing = monitor.stages(costs)
    k, n, kind = settings.k, settings.n, settings.matcher
    resources = Resources(dataset, settings, settings.encoder, Variant(k, n), folder, preparing)
    matcher = resources.matcher(kind, f"{kind}-k{k}-n{n}-kept", k, n, 0, replace(training, listener=keep_curve))
    encoder = _WITH_ENCODER.get(settings.encoder, f" with the encoder {Path(settings.encoder).name}")
    description = f"The {kind} matcher{encoder}, k = {k}, n = {n}, trained on {dataset.name}"
    model = Model(resources.encoder, matcher, description)

    comparing.progress(0, 1, curve)
    test = resources.test(model.encoder)
    new = mean_score(matcher, test)
    old = mean_score(rival.matcher, resources.test(rival.encoder))
    write_whole(folder / MODEL_FILE, model.to_bytes())
    comparing.progress(1, 1, curve)
    return Training(description, tuple(curve), len(test.names), new, old)


def sweep(
    dataset: Dataset,
    settings: SweepSettings,
    folder: Path,
    monitor: Monitor | None = None,
    *,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train a matcher for each k and n, and score it on the validation classes.

    The result has the columns `k, n, run, weighted_f1, macro_f1`. `RESULTS_FILE` is updated after each row.
    """
    environment.require("train", "A sweep")
    from owl_core.experiments.resources import Resources

    monitor = monitor or Monitor()
    grid = [(k, n, number) for number in range(settings.runs) for k, n in settings.cells]
    costs: dict[str, float] = {
        f"k = {k}, n = {n}, run {number + 1}": 5 + 10 * k * (settings.matcher == "paper") for k, n, number in grid
    }
    preparing, *stages = monitor.stages({"Preparing": 200 if settings.encoder == "bilstm" else 20} | costs)
    resources = Resources(
        dataset, settings, settings.encoder, Variant(max(settings.k), max(settings.n)), folder, preparing
    )
    cells = [
        Cell(f"{settings.matcher}-k{k}-n{n}-run{number}", partial(_score, settings.matcher, k, n, number), stage)
        for (k, n, number), stage in zip(grid, stages, strict=True)
    ]
    return tabulate(resources, cells, ["k", "n", "run"], scheduler)


def _score(kind: MatcherKind, k: int, n: int, number: int, resources: "Resources", name: str, monitor: Monitor) -> Rows:
    """Score a matcher on the validation classes. Half of them are seen, and half of each one's rows are stored."""
    matcher, corpus = resources.matcher(kind, name, k, n, number, monitor), resources.validation
    score = Trial.of(corpus, 1 / 2, number).score_matcher(matcher, corpus, len(corpus.names) // 2)
    return [(k, n, number + 1, score.weighted, score.macro)]
