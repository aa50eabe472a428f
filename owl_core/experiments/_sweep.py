"""The grid search over k and n (L2AC §4.5): half of the validation classes are seen, with half of their rows."""

from dataclasses import astuple
from functools import partial
from pathlib import Path

import pandas as pd

from owl_core.evaluation.trial import Trial
from owl_core.experiments._bench import Bench
from owl_core.experiments._dataset import Dataset
from owl_core.experiments._settings import SweepSettings
from owl_core.training.monitor import Monitor
from owl_core.training.paper import Variant


def run(dataset: Dataset, settings: SweepSettings, folder: Path, monitor: Monitor) -> pd.DataFrame:
    cells = [(k, n, number) for number in range(settings.runs) for k, n in settings.cells]
    costs: dict[str, float] = {
        f"k = {k}, n = {n}, run {number + 1}": 5 + 10 * k * (settings.matcher == "paper") for k, n, number in cells
    }
    preparing, *stages = monitor.stages({"Preparing": 200 if settings.encoder == "bilstm" else 20} | costs)
    bench = Bench(dataset, settings, settings.encoder, Variant(max(settings.k), max(settings.n)), folder, preparing)

    def score(name: str, k: int, n: int, number: int, stage: Monitor) -> tuple[float, ...]:
        matcher, corpus = bench.matcher(settings.matcher, name, k, n, number, stage), bench.validation
        return astuple(Trial.of(corpus, 1 / 2, number).score_matcher(matcher, corpus, len(corpus.names) // 2))

    rows: list[tuple[float, ...]] = []
    results = bench.publish(rows, ["k", "n", "run"])
    for (k, n, number), stage in zip(cells, stages, strict=True):
        name = f"{settings.matcher}-k{k}-n{n}-run{number}"
        rows.append((k, n, number + 1, *bench.once(name, partial(score, name, k, n, number, stage))))
        results = bench.publish(rows, ["k", "n", "run"])
        stage.progress(1, 1)
    return results
