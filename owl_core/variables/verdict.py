"""Whether the new columns helped, as far as labelled rows can tell."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from owl_core.utils.types import Floats, Ints
from owl_core.variables.blend import FEWEST_LABELS

Status = Literal["better", "worse", "unclear", "unverified", "no new column"]

_RESAMPLES = 1000


@dataclass(frozen=True)
class Verdict:
    status: Status
    labelled_rows: int = 0
    measure: str = ""
    gain: float | None = None
    """The share of the baseline's loss that is saved, on rows that had no part in their own prediction."""
    interval: tuple[float, float] | None = None
    """A 95% bootstrap interval for the gain."""
    own_gain: float | None = None
    own_interval: tuple[float, float] | None = None
    """The part of the gain that is lost when the new columns are blanked. The rest comes from blending alone."""

    @classmethod
    def of(cls, baseline: Floats, blanked: Floats, losses: Floats, measure: str, seed: int) -> Self:
        """Each array has a loss for each labelled row."""
        gain, (low, high) = _gain(baseline - losses, baseline, seed)
        status: Status = "better" if low > 0 else "worse" if high < 0 else "unclear"
        return cls(status, len(losses), measure, gain, (low, high), *_gain(blanked - losses, baseline, seed))

    @property
    def verified(self) -> bool:
        """Whether labelled rows show a gain beyond chance."""
        return self.status == "better"

    @property
    def sentence(self) -> str:
        if self.status == "no new column":
            return "There is no new column to use, so the predictions are the baseline's."
        if self.gain is None or self.interval is None:
            return (
                "Unverified: the predictions use the new data, but nothing shows that they are better. "
                f"Fill in the target for at least {FEWEST_LABELS} random new rows, and better 200, to find out."
            )
        opening = {
            "better": "Verified: better than the baseline.",
            "worse": "Worse than the baseline: use that instead.",
        }
        low, high = self.interval
        change = f"{self.gain:.1%} lower" if self.gain >= 0 else f"{-self.gain:.1%} higher"
        return (
            f"{opening.get(self.status, 'No clear gain over the baseline.')} On {self.labelled_rows:,} labelled rows, "
            f"the error ({self.measure}) is {change} (95% interval of the gain: {low:.1%} to {high:.1%}).{self._credit}"
        )

    @property
    def _credit(self) -> str:
        if not self.verified or self.own_interval is None or self.own_interval[0] > 0:
            return ""
        return " But the same method does about as well without the new data, so that may not be what helps."


def _gain(saved: Floats, baseline: Floats, seed: int) -> tuple[float, tuple[float, float]]:
    def share(rows: Ints) -> float:
        return float(saved[rows].sum() / max(baseline[rows].sum(), 1e-300))

    random, count = np.random.default_rng(seed), len(saved)
    resampled = [share(random.integers(count, size=count)) for _ in range(_RESAMPLES)]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return share(np.arange(count)), (low, high)
