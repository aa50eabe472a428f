"""The L2AC paper's meta-classifier (§3), once trained."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owl_core._arrays import sigmoid
from owl_core._lstm import bilstm
from owl_core._types import Floats, Ints, Tensors
from owl_core.matchers.calibration import prior_shift
from owl_core.memory import Memory, SeenClass

_PAIRS_AT_ONCE = 1024
_TRAINED_SHARE = 0.5  # Its loss weighs a query's own class as much as all the others together.


@dataclass(frozen=True, eq=False)
class PaperMatcher:
    """Scores each class on its own, from the raw coordinates of the query and of that class's k nearest examples.

    Weights without `abssub` or without `sum` are the paper's ablations. Weights without `votes` have no aggregation
    layer, and the k scores are averaged: NoVote where k is 1, and Vote3 where it is 3.
    """

    k: int
    weights: Tensors
    full_scale: Callable[[Floats], Floats]
    """That of the encoder whose vectors it was trained on."""
    shift: float = 0

    def expecting(self, unknown_share: float | None) -> Self:
        return replace(self, shift=0 if unknown_share is None else prior_shift(_TRAINED_SHARE, unknown_share))

    def likeliest(self, memory: Memory, texts: Sequence[str], queries: Floats) -> tuple[Ints, Floats]:
        table = self.table(memory, queries)
        return np.broadcast_to(np.arange(table.shape[1]), table.shape), table

    def ranking(self, memory: Memory, text: str, query: Floats, wanted: Ints) -> tuple[Ints, Floats]:
        [probabilities] = self.table(memory, query[None])
        order = np.argsort(-probabilities, kind="stable")
        order = order[np.isin(order, [order[0], *wanted])]
        return order, probabilities[order]

    def of_class(self, memory: Memory, texts: Sequence[str], queries: Floats, position: int) -> Floats:
        return self._of_class(memory.classes[position], queries)

    def table(self, memory: Memory, queries: Floats) -> Floats:
        """Return every probability, `queries × classes`."""
        blocks = np.array_split(queries, min(len(queries), 1 + len(queries) * self.k // _PAIRS_AT_ONCE))
        return np.block([[self._of_class(seen, block)[:, None] for seen in memory.classes] for block in blocks])

    def tensors(self) -> Tensors:
        return {"k": np.array([self.k]), **self.weights}

    def _of_class(self, seen: SeenClass, queries: Floats) -> Floats:
        chances = self._as_trained(seen, queries)
        return chances / (chances + (1 - chances) * math.exp(-self.shift)) if self.shift else chances

    def _as_trained(self, seen: SeenClass, queries: Floats) -> Floats:
        nearest = seen.cloud.nearest(queries, self.k)
        least_similar_first = nearest[:, np.minimum(np.arange(self.k), len(seen) - 1)[::-1]]
        used, positions = np.unique(least_similar_first, return_inverse=True)
        scores = self._match(self.full_scale(queries), self.full_scale(seen.vectors[used]), positions)
        if "verdict.weight" not in self.weights:
            mean: Floats = scores.mean(axis=1)
            return mean
        return sigmoid(self._linear("verdict", bilstm(self.weights, "votes", scores[..., None]))[:, 0])  # Equation 1

    def _match(self, queries: Floats, examples: Floats, positions: Ints) -> Floats:
        """§3.2: return the similarity of each query to each of its neighbours, `queries × k`."""
        hidden = self.weights["bias"]
        if "abssub.weight" in self.weights:
            hidden = hidden + self._linear("abssub", np.abs(queries[:, None] - examples[positions]))
        if "sum.weight" in self.weights:  # Linear, so each vector passes once however many pairs it is in.
            hidden = hidden + self._linear("sum", queries)[:, None] + self._linear("sum", examples)[positions]
        return sigmoid(self._linear("score", np.maximum(hidden, 0))[..., 0])

    def _linear(self, layer: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[f"{layer}.weight"].T
        return (outputs + self.weights.get(f"{layer}.bias", 0)).reshape(*inputs.shape[:-1], -1)
