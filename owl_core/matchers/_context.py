"""The default matcher: small networks that weigh relative evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owl_core._types import Floats, Ints, Tensors
from owl_core.matchers._base import prior_shift
from owl_core.matchers.evidence import evidence
from owl_core.memory import SHORTLIST, Memory

TRAINED_SHARE = 0.3  # Of an episode's queries, those that have no class.


def usual_share(classes: int) -> float:
    """Guess the share of texts with no class, where the user hasn't said. More classes leave less uncovered."""
    odds = TRAINED_SHARE / (1 - TRAINED_SHARE) * (min(max(classes, 5), 150) / 30) ** -0.3
    return float(odds / (1 + odds))


@dataclass(frozen=True, eq=False)
class ContextMatcher:
    """Several networks of the same shape, whose logits are averaged.

    Each candidate class gets a logit, and competes in a softmax with its rivals and with "none of these", whose
    logit is zero. What the probabilities leave of 100% is therefore the chance that the text has no class.
    """

    k: int
    background: Floats
    layers: tuple[tuple[Floats, Floats], ...]
    """Weights, `networks × inputs × outputs`, and biases, `networks × 1 × outputs`."""
    unknown_share: float | None = None

    def expecting(self, unknown_share: float | None) -> Self:
        return replace(self, unknown_share=unknown_share)

    def likeliest(self, memory: Memory, texts: Sequence[str], queries: Floats) -> tuple[Ints, Floats]:
        candidates = memory.search.shortlist(queries)
        return candidates, self._among(memory, texts, queries, candidates)

    def ranking(self, memory: Memory, text: str, query: Floats, wanted: Ints) -> tuple[Ints, Floats]:
        [listed] = memory.search.shortlist(query[None])
        candidates = np.concatenate([listed, np.setdiff1d(wanted, listed)])
        [probabilities] = self._among(memory, [text], query[None], candidates[None])
        # `likeliest` never looks beyond the shortlist, so no class beyond it may stand above one on it.
        probabilities[SHORTLIST:] = np.minimum(probabilities[SHORTLIST:], probabilities[:SHORTLIST].min())
        order = np.argsort(-probabilities, kind="stable")
        return candidates[order], probabilities[order]

    def of_class(self, memory: Memory, texts: Sequence[str], queries: Floats, position: int) -> Floats:
        candidates = memory.search.shortlist(queries)
        if len(memory.classes) > SHORTLIST:
            candidates = np.pad(candidates, [(0, 0), (0, 1)], constant_values=position)
        probabilities = self._among(memory, texts, queries, candidates)
        wanted: Floats = probabilities[np.arange(len(queries)), (candidates == position).argmax(axis=1)]
        return wanted

    def probabilities(self, features: Floats, classes: int) -> Floats:
        """Turn `queries × candidates × features` into `queries × candidates`, in a memory of so many classes."""
        hidden = features.reshape(-1, features.shape[-1])
        for weights, biases in self.layers[:-1]:
            hidden = np.maximum(hidden @ weights + biases, 0)
        weights, biases = self.layers[-1]
        logits = (hidden @ weights + biases).mean(axis=0).reshape(features.shape[:2])
        expected = usual_share(classes) if self.unknown_share is None else self.unknown_share
        odds = np.exp(np.clip(logits, -60, 60).astype(np.float64) + prior_shift(TRAINED_SHARE, expected))
        probabilities: Floats = odds / (1 + odds[:, :SHORTLIST].sum(axis=1, keepdims=True))
        return probabilities

    def _among(self, memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints) -> Floats:
        features = evidence(memory, texts, queries, candidates, self.k, self.background)
        return self.probabilities(features, len(memory.classes))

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
