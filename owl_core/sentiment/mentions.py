"""Find the clauses in which a text speaks of a class, and combine their polarities.

A *mention* is one class of one text.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.memory import Memory
from owl_core.sentiment.clauses import Clauses
from owl_core.utils.arrays import softmax
from owl_core.utils.types import Floats, Ints

_PENALTY = 1.0
_NAME_WEIGHT = 0.5
_TEMPERATURE = 0.1
_OPINION_WEIGHT = 1.0  # A clause that gives an opinion of a class counts for more than one that only names it.
_MIXING = 0.75


def class_directions(memory: Memory) -> Floats:
    """Return `classes × dimension`. A clause's product with a class's row tells how much it is about that class.

    Each row is the ridge regression of the class on the examples' vectors, plus the vector of its name. The regression
    needs only the classes' means and scatter, which the memory has already.
    """
    if not memory.classes:
        return np.empty((0, 0))
    means = np.array([seen.summary.mean for seen in memory.classes])
    centred = means - np.average(means, axis=0, weights=memory.sizes)
    sums = centred * memory.sizes[:, None]
    scatter = memory.totals.scatter + centred.T @ sums + _PENALTY * np.eye(memory.dimension)
    names = np.array([seen.name_vector for seen in memory.classes])
    directions: Floats = np.linalg.solve(scatter, sums.T).T + _NAME_WEIGHT * names
    return directions.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Mentions:
    """What the pretrained model says of some mentions, before people's labels adjust it."""

    clauses: Clauses
    """Has one text for each mention, and every text has a clause."""
    classes: Ints
    attention: Floats
    """Each clause's share of its mention."""
    polarities: Floats
    """`clauses × 3`: the probabilities of positive, negative and neutral."""

    @classmethod
    def of(cls, clauses: Clauses, classes: Ints, directions: Floats) -> Self:
        polarities, counts, starts = softmax(clauses.logits.astype(np.float64)), clauses.counts, clauses.starts
        relevance = np.vecdot(clauses.vectors, directions[np.repeat(classes, counts)]) / _TEMPERATURE
        scores = relevance + _OPINION_WEIGHT * np.log(polarities[:, :2].sum(axis=1))
        weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), counts))
        return cls(clauses, classes, weights / np.repeat(np.add.reduceat(weights, starts), counts), polarities)

    def mean(self, values: Floats) -> Floats:
        """Average `clauses × any` over each mention's clauses, by attention."""
        return np.add.reduceat(self.attention[:, None] * values, self.clauses.starts)

    @property
    def probabilities(self) -> Floats:
        """`mentions × POLARITIES`. A mention is mixed as far as two different clauses of it disagree."""
        positive, negative, neutral = self.mean(self.polarities).T
        within = self.mean(self.attention[:, None] * self.polarities[:, :1] * self.polarities[:, 1:2])[:, 0]
        each_way = _MIXING * np.maximum(positive * negative - within, 0)
        return np.column_stack([positive - each_way, negative - each_way, 2 * each_way, neutral])

    def phrases(self, polarities: Ints) -> list[str]:
        """Return the clause that best shows each mention's polarity, or for a mixed one a clause of either side."""
        positive, negative, neutral = (self._strongest(column) for column in self.polarities.T)
        first = np.choose(polarities, [positive, negative, np.minimum(positive, negative), neutral])
        last = np.choose(polarities, [positive, negative, np.maximum(positive, negative), neutral])
        return self.clauses.phrases(first, last)

    def _strongest(self, probabilities: Floats) -> Ints:
        owners = np.repeat(np.arange(len(self.classes)), self.clauses.counts)
        return np.lexsort((-self.attention * probabilities, owners))[self.clauses.starts]
