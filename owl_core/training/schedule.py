"""How long and how fast a network trains. Nothing here needs torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """Adam, until the validation loss has not improved for `patience` epochs. The best epoch is kept."""

    learning_rate: float
    batch: int
    epochs: int
    patience: int
    steps: int | None = None
    """The batches in an epoch, whatever the size of the data. With None, an epoch is one pass."""
