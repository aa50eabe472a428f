"""What an adapter must do, and what passes between the benchmark and a worker."""

from dataclasses import dataclass
from typing import Protocol

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_STEPS = 300


@dataclass(frozen=True)
class Task:
    """The examples to fit on, and the queries to answer. `setfit_steps` of 0 lets SetFit run its whole epoch."""

    texts: list[str]
    labels: list[str]
    queries: list[str]
    seed: int = 0
    setfit_steps: int = SETFIT_STEPS


@dataclass(frozen=True)
class Answer:
    """`scores` has one number for each threshold that the method offers; higher means more likely a seen class.

    `rejected` is the method's own decision, as it comes.
    """

    best_label: str | None
    scores: list[float]
    rejected: bool = False


@dataclass(frozen=True)
class Timing:
    """Seconds to fit, with the model already loaded, and median seconds to answer one text."""

    fit_seconds: float
    answer_seconds: float


class Peer(Protocol):
    def __init__(self, task: Task) -> None:
        """Load the model, and learn nothing yet."""

    def fit(self, texts: list[str], labels: list[str]) -> None: ...

    def answer(self, texts: list[str]) -> list[Answer]:
        """Answer with everything that scoring needs, at whatever cost."""

    def decide(self, text: str) -> object:
        """Answer one text with just the call that a user would make. This is what gets timed."""
