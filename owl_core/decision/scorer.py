"""The matcher together with a workspace's fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from owl_core.decision.fit import Fit
from owl_core.decision.floods import thinned
from owl_core.errors import OwlError
from owl_core.matchers import Matcher, Scores, prior_shift
from owl_core.memory import Memory, Pile
from owl_core.results import FEW_UNKNOWN
from owl_core.utils.types import Floats

# Nothing in a value refers to its key, so an entry goes when its memory does.
_fits: WeakKeyDictionary[Memory, dict[tuple[Pile, Matcher], tuple[Fit, Memory | None]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scorer:
    memory: Memory
    """Without floods. Its classes have the positions that they have in the workspace's."""
    counter_examples: Pile
    matcher: Matcher
    fit: Fit

    @classmethod
    def of(cls, memory: Memory, counter_examples: Pile, matcher: Matcher, stored_fit: bytes | None) -> "Scorer":
        key = counter_examples, matcher
        if not (found := _fits.get(memory, {}).get(key)):
            fit = Fit.from_bytes(stored_fit or b"") or Fit.of(memory, counter_examples, matcher)
            found = fit, thinned(memory, fit.surplus) if len(fit.surplus) else None
            _fits[memory] = {key: found}
        return cls(found[1] or memory, counter_examples, matcher, found[0])

    @property
    def overlap(self) -> float:
        return float(self.fit.correction.overlap) if self.fit.correction else 0

    def score(self, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score prepared texts, likeliest class first."""
        if correction := self.fit.correction:
            matched = self.matcher.score(self.memory, texts, queries)
            scores = correction.apply(matched, len(self.memory.classes), texts, queries)
        else:
            scores = self.matcher.score(self.memory, texts, queries, also)
        if np.isnan(scores.log_odds).any():  # Damage can leave statistics that look whole and make no sense.
            raise OwlError("This workspace is damaged: its probabilities are not numbers. Restore it from a copy.")
        return scores.ranked()

    def shift(self, unknown_share: float | None) -> float:
        """Return what a stated share adds to the log-odds. A fit to overlapping classes expects few unknown texts."""
        if unknown_share is None:
            return 0
        alone, fitted = self.matcher.shift(self.memory, unknown_share), prior_shift(FEW_UNKNOWN, unknown_share)
        return alone + self.overlap * (fitted - alone)
