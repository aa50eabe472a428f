"""The default matcher: small networks that weigh relative evidence."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core._types import Floats, Ints, Tensors
from owl_core.matchers.evidence import SHORTLIST, evidence, shortlist
from owl_core.memory import Memory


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

    def best(self, memory: Memory, queries: Floats) -> tuple[Ints, Floats]:
        candidates = shortlist(memory, queries)
        probabilities = self.probabilities(evidence(memory, queries, candidates, self.k, self.background))
        return candidates[np.arange(len(queries)), probabilities.argmax(axis=1)], probabilities.max(axis=1)

    def ranking(self, memory: Memory, query: Floats) -> tuple[Ints, Floats]:
        [listed] = shortlist(memory, query[None])
        candidates = np.concatenate([listed, np.setdiff1d(np.arange(len(memory.classes)), listed)])
        [probabilities] = self.probabilities(evidence(memory, query[None], candidates[None], self.k, self.background))
        # `best` never looks beyond the shortlist, so no class beyond it may stand above one on it.
        probabilities[SHORTLIST:] = np.minimum(probabilities[SHORTLIST:], probabilities[:SHORTLIST].min())
        order = np.argsort(-probabilities, kind="stable")
        return candidates[order], probabilities[order]

    def of_class(self, memory: Memory, queries: Floats, position: int) -> Floats:
        candidates = shortlist(memory, queries)
        if len(memory.classes) > SHORTLIST:
            candidates = np.pad(candidates, [(0, 0), (0, 1)], constant_values=position)
        probabilities = self.probabilities(evidence(memory, queries, candidates, self.k, self.background))
        wanted: Floats = probabilities[np.arange(len(queries)), (candidates == position).argmax(axis=1)]
        return wanted

    def probabilities(self, features: Floats) -> Floats:
        """Turn `queries × candidates × features` into `queries × candidates`."""
        hidden = features.reshape(-1, features.shape[-1])
        for weights, biases in self.layers[:-1]:
            hidden = np.maximum(hidden @ weights + biases, 0)
        weights, biases = self.layers[-1]
        logits = (hidden @ weights + biases).mean(axis=0).reshape(features.shape[:2])
        odds = np.exp(np.clip(logits, -60, 60).astype(np.float64))
        probabilities: Floats = odds / (1 + odds[:, :SHORTLIST].sum(axis=1, keepdims=True))
        return probabilities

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
