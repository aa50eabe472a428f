"""The grid search over k and n (L2AC §4.5).

Each matcher is scored on the validation classes. Half of them are seen, and half of each one's rows are stored.
"""

from functools import partial
from pathlib import Path

import pandas as pd

from owl_core.experiments.cells import Cell, Resources, tabulate
from owl_core.experiments.dataset import Dataset, Trial
from owl_core.experiments.folder import Rows
from owl_core.experiments.settings import MatcherKind, SweepSettings
from owl_core.training.monitor import Monitor
from owl_core.training.paper import Variant


def run(
    dataset: Dataset, settings: SweepSettings, folder: Path, monitor: Monitor, scheduler: str | None
) -> pd.DataFrame:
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


def _score(kind: MatcherKind, k: int, n: int, number: int, resources: Resources, name: str, monitor: Monitor) -> Rows:
    matcher, corpus = resources.matcher(kind, name, k, n, number, monitor), resources.validation
    score = Trial.of(corpus, 1 / 2, number).score_matcher(matcher, corpus, len(corpus.names) // 2)
    return [(k, n, number + 1, score.weighted, score.macro)]
