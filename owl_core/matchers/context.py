"""The default matcher: small networks that read how near a text is to a class, compared with its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.matchers.base import Scores, prior_shift
from owl_core.matchers.evidence import evidence
from owl_core.memory import SHORTLIST, Memory
from owl_core.utils.arrays import log_sum_exp
from owl_core.utils.types import Floats, Ints, Tensors

_TRAINED_SHARE = 0.3  # The share of the queries that had no class in meta-training.


@dataclass(frozen=True, eq=False)
class ContextMatcher:
    """Several networks of the same shape, whose logits are averaged."""

    k: int
    background: Floats
    """Unit vectors that stand for gibberish."""
    layers: tuple[tuple[Floats, Floats], ...]
    """Weights, `networks × inputs × outputs`, and biases, `networks × 1 × outputs`."""

    def score(self, memory: Memory, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        candidates = memory.search.shortlist(queries)
        if also and len(memory.classes) > SHORTLIST:
            candidates = np.hstack([candidates, np.tile(also, (len(queries), 1))])
        return self.weigh(memory, candidates, evidence(memory, texts, queries, candidates, self.k, self.background))

    def weigh(self, memory: Memory, candidates: Ints, features: Floats) -> Scores:
        """Turn features into scores, by a softmax over the shortlist and "none of these", whose logit is zero."""
        logits = np.clip(self.logits(features), -60, 60).astype(np.float64)
        listed = logits[:, :SHORTLIST]
        # An answer never looks beyond the shortlist, so no class beyond it may stand above one on it.
        logits[:, SHORTLIST:] = np.minimum(logits[:, SHORTLIST:], listed.min(axis=1, keepdims=True))
        total = log_sum_exp(listed)
        log_odds = total + prior_shift(_TRAINED_SHARE, _usual_share(memory))
        return Scores(candidates, np.exp(logits - total[:, None]), log_odds)

    def shift(self, memory: Memory, unknown_share: float) -> float:
        """Apply Bayes' rule, and undo the guess at the share that the network makes from how alike the classes are.

        The second term was fitted on validation rows. It is capped, so that "few" never rejects more than the default.
        """
        likeness = min(max(memory.unwhitened.between_centres, 0), 0.45)
        return prior_shift(_usual_share(memory), unknown_share) + 0.55 - 2 * likeness

    def logits(self, features: Floats) -> Floats:
        """Turn `queries × candidates × features` into `queries × candidates`."""
        hidden = features.reshape(-1, features.shape[-1])
        for weights, biases in self.layers[:-1]:
            hidden = np.maximum(hidden @ weights + biases, 0)
        weights, biases = self.layers[-1]
        logits: Floats = (hidden @ weights + biases).mean(axis=0).reshape(features.shape[:2])
        return logits

    def tensors(self) -> Tensors:
        tensors: Tensors = {"k": np.array([self.k]), "background": self.background}
        for number, (weights, biases) in enumerate(self.layers):
            tensors |= {f"weights.{number}": weights, f"biases.{number}": biases}
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> Self:
        depth = sum(name.startswith("weights.") for name in tensors)
        layers = tuple((tensors[f"weights.{number}"], tensors[f"biases.{number}"]) for number in range(depth))
        return cls(tensors["k"].item(), tensors["background"], layers)


def _usual_share(memory: Memory) -> float:
    """Guess the share of unknown queries where the user hasn't said. More classes leave less uncovered."""
    odds = _TRAINED_SHARE / (1 - _TRAINED_SHARE) * (min(max(len(memory.classes), 5), 150) / 30) ** -0.3
    return float(odds / (1 + odds))
