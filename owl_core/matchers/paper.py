"""Inference with the meta-classifier of the L2AC paper (§3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from owl_core.matchers.base import Scores, prior_shift
from owl_core.memory import Memory, SeenClass
from owl_core.utils.arrays import bilstm, logit, sigmoid
from owl_core.utils.types import Floats, Ints, Tensors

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
    """Restores unit vectors to the scale of the encoder's output, on which the matcher was trained."""

    def score(self, memory: Memory, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score every class. By equation 2, the probability of having a class is that of the likeliest one."""
        table = np.maximum(self.table(memory, queries), 1e-12, dtype=np.float64)
        best = table.max(axis=1)
        return Scores.of_every_class(table / best[:, None], logit(best))

    def shift(self, memory: Memory, unknown_share: float) -> float:
        return prior_shift(_TRAINED_SHARE, unknown_share)

    def table(self, memory: Memory, queries: Floats) -> Floats:
        """Return every probability, `queries × classes`."""
        blocks = np.array_split(queries, min(len(queries), 1 + len(queries) * self.k // _PAIRS_AT_ONCE))
        return np.block([[self._of_class(seen, block)[:, None] for seen in memory.classes] for block in blocks])

    def tensors(self) -> Tensors:
        return {"k": np.array([self.k]), **self.weights}

    def _of_class(self, seen: SeenClass, queries: Floats) -> Floats:
        nearest = seen.neighbour_index.nearest(queries, self.k)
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
