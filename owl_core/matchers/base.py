"""The interface of a matcher, and the scores that it returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from owl_core.memory import Memory
from owl_core.utils.arrays import sigmoid
from owl_core.utils.types import Floats, Ints, Tensors


@dataclass(frozen=True)
class Scores:
    """The answers to two separate questions about each query: whether it has a class at all, and if so, which."""

    candidates: Ints
    """`queries × candidates`: the positions of the scored classes in the memory."""
    shares: Floats
    """`queries × candidates`: each one's probability, given that the query has a class."""
    log_odds: Floats
    """Each query's log-odds of having a class."""

    @classmethod
    def of_every_class(cls, shares: Floats, log_odds: Floats) -> Self:
        return cls(np.broadcast_to(np.arange(shares.shape[1]), shares.shape), shares, log_odds)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.candidates for part in parts]),
            np.concatenate([part.shares for part in parts]),
            np.concatenate([part.log_odds for part in parts]),
        )

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.candidates[rows], self.shares[rows], self.log_odds[rows])

    def chances(self, shift: float = 0) -> Floats:
        """Return each candidate's probability, with `shift` added to the log-odds."""
        return self.shares * sigmoid(self.log_odds + shift)[:, None]

    def logits(self) -> Floats:
        """Return each candidate's logit against "none of these"."""
        return np.log(self.shares) + self.log_odds[:, None]

    def by_class(self, values: Floats, classes: int, fill: Floats | float = 0) -> Floats:
        """Rearrange `queries × candidates` as `queries × classes`. A class that is no candidate gets `fill`."""
        table = np.full((len(values), classes), fill, np.float64)
        np.put_along_axis(table, self.candidates, values, axis=1)
        return table

    def logits_by_class(self, logits: Floats, classes: int) -> Floats:
        """Rearrange logits as `by_class` does. A class that is no candidate gets one less than the lowest."""
        return self.by_class(logits, classes, logits.min(axis=1, keepdims=True) - 1)

    def ranked(self) -> Self:
        """Put each query's likeliest candidate first. Among equals the order stays."""
        cells = np.arange(len(self.shares))[:, None], np.argsort(-self.shares, axis=1, kind="stable")
        return type(self)(self.candidates[cells], self.shares[cells], self.log_odds)


class Matcher(Protocol):
    """Scores a query against classes that it was never trained on."""

    @property
    def k(self) -> int:
        """The number of nearest examples that it reads in each class."""
        ...

    def score(self, memory: Memory, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score the classes that each query could belong to, and `also` these, which may then be listed twice."""
        ...

    def shift(self, memory: Memory, unknown_share: float) -> float:
        """Return what to add to the log-odds when this share of the queries has no class."""
        ...

    def tensors(self) -> Tensors:
        """Return everything that it has learned, for saving."""
        ...


def prior_shift(assumed: float, expected: float) -> float:
    """Return what Bayes' rule adds to the log-odds of a class when the share of unknown queries isn't as assumed."""
    expected = min(max(expected, 0.01), 0.99)  # A certainty would overrule all evidence.
    return math.log(assumed / (1 - assumed) * (1 - expected) / expected)
