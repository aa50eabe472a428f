"""F1 over the seen classes and rejection, which counts as one more class (L2AC §4.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.utils.types import Floats, Ints

REJECTED = -1


@dataclass(frozen=True, slots=True)
class F1:
    """F1 in percent, averaged over the classes that occur in the true labels: by their sizes, and equally."""

    weighted: float
    macro: float

    @classmethod
    def of(cls, truth: Ints, predicted: Ints) -> Self:
        """Classes are numbered from zero, and `REJECTED` stands for none."""
        size = max(truth.max(), predicted.max()) + 2
        right, true, given = (np.bincount(a + 1, minlength=size) for a in (truth[truth == predicted], truth, predicted))
        scores = 200 * right[true > 0] / (true + given)[true > 0]
        return cls(float(np.average(scores, weights=true[true > 0])), float(scores.mean()))


def decide(probabilities: Floats, thresholds: Floats | float = 0.5) -> Ints:
    """Give each row of `queries × classes` its likeliest class, or reject it at or below the threshold (L2AC Eq. 2)."""
    best = probabilities.argmax(axis=1)
    return np.where((probabilities > thresholds)[np.arange(len(best)), best], best, REJECTED)
