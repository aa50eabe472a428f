"""Choosing a threshold by how often the accepted texts should be right."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.held_out import hold_out
from owl_core.results import LEAST_LISTED
from owl_core.utils.text import counted
from owl_core.utils.types import Floats, Progress

NEXT_TO_NOTHING = 0.9999  # As a threshold, it lets little but the stored examples pass.
_RISK = 0.2  # The accepted risk that no threshold is as precise as promised.
ENOUGH_COUNTER_EXAMPLES = 20  # With fewer, nothing shows what the texts of no class are given.
_FEWEST_ACCEPTED, _ENOUGH_TESTED = 20, 5000


@dataclass(frozen=True, slots=True)
class Target:
    """The lowest threshold at which a given share of the accepted texts should be right."""

    precision: float
    threshold: float
    coverage: float
    """The share of texts like the stored ones that the threshold accepts."""
    supported: bool
    """False if the examples show no such threshold. `threshold` then accepts next to nothing."""
    tested: int
    counter_examples: int
    """Those among the tested texts."""
    multi_label: bool = False
    """If true, the precision counts each given label, and not each accepted text."""

    @property
    def summary(self) -> str:
        wanted = f"{100 * self.precision:g}% right"
        if not self.supported:
            return (
                f"Your examples can't support a promise of {wanted}: no threshold was surely that good on the "
                f"{counted(self.tested, 'text')} that could be tested. Ask for less, or add and correct examples."
            )
        is_tried = self.counter_examples >= ENOUGH_COUNTER_EXAMPLES
        strays = "" if is_tried else " Texts of no class would lower that: add some as counter-examples."
        return (
            f"At a threshold of {self.threshold:.1%}, about {self.coverage:.0%} of texts like your examples are "
            f"accepted, and {'their labels' if self.multi_label else 'those'} should be at least {wanted}.{strays}"
        )


@dataclass(frozen=True)
class PrecisionCurve:
    """The answers that the stored texts get when held out, surest first. They give the precision at any threshold."""

    probabilities: Floats
    right: Floats
    counter_examples: int
    likeliest: Floats | None = None
    """In a multi-label workspace, each text's highest probability. The arrays above then have a row for each label."""

    @classmethod
    def of(cls, judge: Judge, progress: Progress | None = None) -> Self:
        judge.require_classes()
        found = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress).independent
        chances, offered = found.answers.chances, found.offered()
        right = np.take_along_axis(found.holds, found.answers.candidates, axis=1)[offered].astype(float)
        order = np.argsort(-chances[offered], kind="stable")
        likeliest = (chances * offered).max(axis=1) if found.multi_label else None
        return cls(chances[offered][order], right[order], found.counter_examples, likeliest)

    def target(self, precision: float) -> Target:
        from scipy.special import betaincinv

        if not isinstance(precision, Real) or not 0 < precision < 1:
            raise OwlError(f"The precision must be a number between 0 and 1, such as 0.9. It can't be {precision!r}.")
        multi_label = self.likeliest is not None
        of_texts = self.probabilities if self.likeliest is None else self.likeliest
        floor = max(0.001, LEAST_LISTED * multi_label) if self.counter_examples >= ENOUGH_COUNTER_EXAMPLES else 0.5
        tested, thresholds = len(of_texts), np.arange(round(1000 * floor), 1000) / 1000
        accepted = np.searchsorted(-self.probabilities, -thresholds)
        right = np.append(0, np.cumsum(self.right))[accepted]
        surely, probably = (betaincinv(1 + right, 1 + accepted - right, level) >= precision for level in (_RISK, 0.5))
        if not (surely & (accepted >= _FEWEST_ACCEPTED)).any():
            return Target(precision, NEXT_TO_NOTHING, 0, False, tested, self.counter_examples, multi_label)
        # No further margin is needed: a held-out text is judged by fewer examples than a new one, and repeats none.
        lowest = probably.argmax()
        coverage = float(np.mean(of_texts > thresholds[lowest]))
        return Target(precision, float(thresholds[lowest]), coverage, True, tested, self.counter_examples, multi_label)
