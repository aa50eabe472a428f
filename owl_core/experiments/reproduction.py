"""Reproduce the L2AC paper's Table 2 (§4.4 and §4.6), and score the shipped matcher on the same trials.

In each run, all the methods are tested on one trial, in which a third of each test class is held out.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from owl_core.evaluation.metrics import F1, decide
from owl_core.experiments.cells import Cell, Rows, tabulate
from owl_core.experiments.datasets import Dataset
from owl_core.experiments.settings import ReproduceSettings
from owl_core.experiments.splits import Trial
from owl_core.model import shipped_model
from owl_core.training.run import Monitor, Variant
from owl_core.utils import environment
from owl_core.utils.types import Floats

if TYPE_CHECKING:
    from owl_core.experiments.resources import Resources
    from owl_core.training import doc

SHIPPED = "OWL-default"
NO_VOTE, VOTE_3 = "L2AC-n9-NoVote", "L2AC-n9-Vote3"
L2AC = {
    NO_VOTE: Variant(k=1),
    "L2AC-k5-n9-AbsSub": Variant(sum=False),
    "L2AC-k5-n9-Sum": Variant(abssub=False),
    "L2AC-k5-n9": Variant(),
    "L2AC-k5-n14": Variant(n=14),
    "L2AC-k5-n19": Variant(n=19),
}
DOC: dict[str, "doc.Kind"] = {"DOC-CNN": "cnn", "DOC-LSTM": "lstm", "DOC-Enc": "encoded"}


def reproduce(
    dataset: Dataset,
    settings: ReproduceSettings,
    folder: Path,
    monitor: Monitor | None = None,
    *,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Score every method of the L2AC paper's Table 2 on the test classes.

    The result has the columns `method, seen, run, weighted_f1, macro_f1`. `RESULTS_FILE` is updated after each method.
    """
    environment.require("train", "Reproducing the paper")
    from owl_core.experiments.resources import Resources

    monitor = monitor or Monitor()
    costs: dict[str, float] = {"DOC-CNN": 100, "DOC-LSTM": 150, "DOC-Enc": 10}
    costs |= {name: 5 * v.k * (v.abssub + v.sum) for name, v in L2AC.items()} | {SHIPPED: 10}
    tasks = [(method, number) for number in range(settings.runs) for method in costs]
    named = {f"{method}, run {number + 1}": costs[method] for method, number in tasks}
    preparing, *stages = monitor.stages({"Preparing": 150} | named)
    resources = Resources(dataset, settings, "bilstm", Variant(n=19), folder, preparing)
    cells = [cell for task, stage in zip(tasks, stages, strict=True) for cell in _cells(resources, *task, stage)]
    return tabulate(resources, cells, ["method", "seen", "run"], scheduler)


def _cells(resources: "Resources", method: str, number: int, monitor: Monitor) -> Iterator[Cell]:
    name = f"{method}-run{number}"
    if method == SHIPPED:
        yield Cell(name, partial(_shipped, number), monitor)
    elif method in L2AC:
        yield Cell(name, partial(_l2ac, method, number), monitor)
    else:  # DOC is trained again for each set of seen classes.
        stages = monitor.stages({f"{seen} seen": seen for seen in _seen(resources)})
        for seen, stage in zip(_seen(resources), stages, strict=True):
            yield Cell(f"{name}-{seen}", partial(_doc, method, seen, number), stage)


def _seen(resources: "Resources") -> list[int]:
    return [len(resources.split.test) * quarters // 4 for quarters in (1, 2, 3)]


def _shipped(number: int, resources: "Resources", name: str, monitor: Monitor) -> Rows:
    model = shipped_model()
    named = resources.test(model.encoder)
    trial, unnamed = Trial.of(named, 1 / 3, number), replace(named, name_vectors=np.zeros_like(named.name_vectors))
    return [
        _row(method, seen, number, trial.score_matcher(model.matcher, corpus, seen))
        for method, corpus in ((SHIPPED, named), (f"{SHIPPED}-NoNames", unnamed))
        for seen in _seen(resources)
    ]


def _l2ac(method: str, number: int, resources: "Resources", name: str, monitor: Monitor) -> Rows:
    trained, test = resources.paper_matcher(name, L2AC[method], number, monitor), resources.test(resources.encoder)
    matchers = {method: trained, VOTE_3: replace(trained, k=3)} if method == NO_VOTE else {method: trained}
    trial = Trial.of(test, 1 / 3, number)
    memory, numbers = trial.memory(test, _seen(resources)[-1])
    # A class's probability doesn't depend on the other classes, so one table serves the nested seen sets.
    tables = {
        each: matcher.table(memory, test.vectors[trial.queries])[:, np.argsort(numbers)]
        for each, matcher in matchers.items()
    }
    return [
        _row(each, seen, number, trial.score(decide(table[:, :seen]), seen))
        for each, table in tables.items()
        for seen in _seen(resources)
    ]


def _doc(method: str, seen: int, number: int, resources: "Resources", name: str, monitor: Monitor) -> Rows:
    trial = Trial.of(resources.test(resources.encoder), 1 / 3, number)
    labels = np.repeat(np.arange(seen), [len(rows) for rows in trial.stored[:seen]])
    rows = np.concatenate([*trial.stored[:seen], trial.queries])
    run = resources.run(name, resources.pace.text_networks, number, monitor)
    chances, gaussian = resources.train_doc(DOC[method], rows, labels, run)
    thresholds: dict[str, Floats | float] = {method: 0.5, f"{method}-Gaus": gaussian}
    return [_row(each, seen, number, trial.score(decide(chances, at), seen)) for each, at in thresholds.items()]


def _row(method: str, seen: int, number: int, score: F1) -> tuple[str, int, int, float, float]:
    return method, seen, number + 1, score.weighted, score.macro
