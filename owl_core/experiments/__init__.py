"""Meta-training on a user's classes, the k and n sweeps, and the L2AC paper's Table 2.

Each takes a dataset, its settings, a folder and a monitor. Called again with the same folder, it goes on from where it
was stopped. Importing this package needs no torch; running anything in it needs the `train` extra. Given the address
of a Dask `scheduler`, `sweep` and `reproduce` train on its workers, and need the `cluster` extra too.
"""

from owl_core.experiments.datasets import Dataset
from owl_core.experiments.meta_training import Training, sweep, train
from owl_core.experiments.reproduction import reproduce
from owl_core.experiments.settings import ReproduceSettings, SweepSettings, TrainSettings
from owl_core.training.run import Monitor

__all__ = [
    "Dataset",
    "Monitor",
    "ReproduceSettings",
    "SweepSettings",
    "TrainSettings",
    "Training",
    "reproduce",
    "sweep",
    "train",
]
