"""Meta-training on a user's classes, the k and n sweeps, and the L2AC paper's Table 2.

Each takes a dataset, its settings, a folder and a monitor. Called again with the same folder, it goes on from where it
was stopped. Importing this package needs no torch; running anything in it needs the `train` extra. Given the address
of a Dask `scheduler`, `sweep` and `reproduce` train on its workers, and need the `cluster` extra too.
"""

from pathlib import Path

import pandas as pd

from owl_core.experiments.dataset import Dataset
from owl_core.experiments.folder import MODEL_FILE, RESULTS_FILE, Training
from owl_core.experiments.paper_table import (
    MEASURES,
    METHODS,
    Measure,
    beside_the_paper,
    published_summary,
    published_table_2,
    summary,
    table_2,
)
from owl_core.experiments.settings import (
    PACES,
    Baseline,
    EncoderKind,
    MatcherKind,
    PaceName,
    ReproduceSettings,
    Settings,
    SweepSettings,
    TrainSettings,
)
from owl_core.training.monitor import Epoch, Monitor, Report
from owl_core.utils import environment

__all__ = [
    "MEASURES",
    "METHODS",
    "MODEL_FILE",
    "PACES",
    "RESULTS_FILE",
    "Baseline",
    "Dataset",
    "EncoderKind",
    "Epoch",
    "MatcherKind",
    "Measure",
    "Monitor",
    "PaceName",
    "Report",
    "ReproduceSettings",
    "Settings",
    "SweepSettings",
    "TrainSettings",
    "Training",
    "beside_the_paper",
    "published_summary",
    "published_table_2",
    "reproduce",
    "summary",
    "sweep",
    "table_2",
    "train",
]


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
    from owl_core.experiments import meta_training

    return meta_training.train(dataset, settings, folder, monitor or Monitor(), current)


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
    from owl_core.experiments import meta_training

    return meta_training.sweep(dataset, settings, folder, monitor or Monitor(), scheduler)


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
    from owl_core.experiments import reproduction

    return reproduction.reproduce(dataset, settings, folder, monitor or Monitor(), scheduler)
