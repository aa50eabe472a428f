"""Macro-F1 with rejection as one more class, and the thresholds that maximise it on validation rows."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.catalogue import METHODS, OWL
from benchmarks.peers.protocol import Answer
from benchmarks.peers.trials import Trial

DEFAULT_THRESHOLD = 0.5
QUANTILES = np.linspace(0, 1, 101)
REJECTED = 0


@dataclass(frozen=True)
class Outcomes:
    """Answers beside the truth, with the seen classes numbered from 1. `scores` is `rows × thresholds`."""

    true: NDArray[np.int64]
    best: NDArray[np.int64]
    scores: NDArray[np.float64]
    rejected: NDArray[np.bool_]

    @classmethod
    def of(cls, answers: list[Answer], labels: list[str], seen: list[str]) -> Self:
        number: dict[str | None, int] = {label: i for i, label in enumerate(sorted(set(seen)), start=1)}
        return cls(
            np.array([number.get(label, REJECTED) for label in labels]),
            np.array([number.get(answer.best_label, REJECTED) for answer in answers]),
            np.array([answer.scores for answer in answers]),
            np.array([answer.rejected for answer in answers]),
        )

    def macro_f1(self, rejected: NDArray[np.bool_]) -> float:
        """Return the mean F1, in percent, of the classes that occur in the truth."""
        # Tuning calls this ten thousand times, which scikit-learn's input checks would make slow.
        predicted = np.where(rejected, REJECTED, self.best)
        size = max(self.true.max(), predicted.max()) + 1
        hits, actual, claimed = (
            np.bincount(classes, minlength=size)
            for classes in (self.true[self.true == predicted], self.true, predicted)
        )
        return 100 * float(np.mean(2 * hits[actual > 0] / (actual + claimed)[actual > 0]))

    def macro_f1_at(self, thresholds: tuple[float, ...]) -> float:
        return self.macro_f1(np.logical_or.reduce(self.scores < thresholds, axis=1))

    def best_thresholds(self) -> tuple[float, ...]:
        """Search every percentile of each score, in every combination. The lowest thresholds win a tie."""
        candidates = np.quantile(self.scores, QUANTILES, axis=0)
        candidates[0] = -np.inf
        return max(product(*candidates.T), key=self.macro_f1_at)


def scores(method: str, trial: Trial, answers: list[Answer]) -> dict[str, float]:
    """Return a method's macro-F1 on the test rows, for each way of deciding that applies to it."""
    cut, seen = len(trial.validation_labels), trial.task.labels
    test = Outcomes.of(answers[cut:], trial.test_labels, seen)
    found = {"as it comes": test.macro_f1(test.rejected)}
    if not METHODS[method].has_threshold:
        found[f"threshold {DEFAULT_THRESHOLD}"] = test.macro_f1_at((DEFAULT_THRESHOLD,))
    if method != OWL:
        validation = Outcomes.of(answers[:cut], trial.validation_labels, seen)
        found["tuned on validation"] = test.macro_f1_at(validation.best_thresholds())
    return found
