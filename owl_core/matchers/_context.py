"""The default matcher: small networks that weigh relative evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owl_core._types import Floats, Ints, Tensors
from owl_core.matchers.calibration import probabilities
from owl_core.matchers.evidence import evidence
from owl_core.memory import SHORTLIST, Memory


@dataclass(frozen=True, eq=False)
class ContextMatcher:
    """Several networks of the same shape, whose logits are averaged."""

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
        [chances] = self._among(memory, [text], query[None], candidates[None])
        # `likeliest` never looks beyond the shortlist, so no class beyond it may stand above one on it.
        chances[SHORTLIST:] = np.minimum(chances[SHORTLIST:], chances[:SHORTLIST].min())
        order = np.argsort(-chances, kind="stable")
        return candidates[order], chances[order]

    def of_class(self, memory: Memory, texts: Sequence[str], queries: Floats, position: int) -> Floats:
        candidates = memory.search.shortlist(queries)
        if len(memory.classes) > SHORTLIST:
            candidates = np.pad(candidates, [(0, 0), (0, 1)], constant_values=position)
        chances = self._among(memory, texts, queries, candidates)
        wanted: Floats = chances[np.arange(len(queries)), (candidates == position).argmax(axis=1)]
        return wanted

    def logits(self, features: Floats) -> Floats:
        """Turn `queries × candidates × features` into `queries × candidates`."""
        hidden = features.reshape(-1, features.shape[-1])
        for weights, biases in self.layers[:-1]:
            hidden = np.maximum(hidden @ weights + biases, 0)
        weights, biases = self.layers[-1]
        logits: Floats = (hidden @ weights + biases).mean(axis=0).reshape(features.shape[:2])
        return logits

    def _among(self, memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints) -> Floats:
        logits = self.logits(evidence(memory, texts, queries, candidates, self.k, self.background))
        return probabilities(logits, memory, self.unknown_share)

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
