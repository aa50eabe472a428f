"""How long and how fast a network trains. Nothing here needs torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """Adam, until the validation loss has not improved for `patience` epochs. The best epoch is kept."""

    learning_rate: float
    batch: int
    epochs: int
    patience: int
    least_batches: int = 1
    """On data too small to fill this many batches, an epoch passes over it several times."""
