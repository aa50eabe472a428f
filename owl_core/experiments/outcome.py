"""What the experiments leave in their folders."""

from dataclasses import dataclass

from owl_core.review.metrics import F1
from owl_core.training.monitor import Epoch

MODEL_FILE = "model.safetensors"
RESULTS_FILE = "results.csv"


@dataclass(frozen=True)
class Training:
    """A new matcher beside the current one, on `test_classes` that its training never met, half of them seen."""

    description: str
    curve: tuple[Epoch, ...]
    test_classes: int
    new: F1
    current: F1
