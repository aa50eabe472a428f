"""Find the clauses in which a text speaks of a class, combine their polarities, and adjust those to people's labels.

A *mention* is one class of one text.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from owl_core.memory import Memory
from owl_core.sentiment.clauses import Clauses
from owl_core.utils.arrays import log_sum_exp, sigmoid, unit
from owl_core.utils.types import Floats, Ints

_PENALTY = 5.0  # A clause is shorter than the examples, so the regression is kept smooth.
_NAME_WEIGHT = 0.4
_TEMPERATURE = 0.11  # Colder trusts the single best clause, and warmer the whole text.
_ABOUT_NO_CLASS = 0.3  # A clause that scores less for every class is probably about none of them.
_OPINION_POWER = 2  # A clause that gives an opinion of a class counts for more than one that only names it.
# An average of clauses is less sure than it deserves to be. This power calibrates it, and changes no polarity.
_SHARPNESS = 1.6

_LABEL_PENALTY = 0.6  # Below 1, a single label can outweigh the model on a close paraphrase.
# The kernel is narrow because people may label only what is wrong. A wide one would learn that the model always is.
_SUBJECT_GAMMA, _TONE_GAMMA = 4.0, 2.0
_ACROSS_CLASSES = 0.1  # One text can praise one class and fault another, so a label says little about other classes.
_LEAST_PROBABILITY = 0.002  # A regression can overshoot below zero.


def class_directions(memory: Memory) -> Floats:
    """Return `classes × dimension`. A clause's product with a class's row tells how much it is about that class.

    Each row is the direction of a ridge regression of the class on the examples' vectors, plus the vector of its name.
    The regression needs only the classes' means and scatter, which the memory has already.
    """
    if not memory.classes:
        return np.empty((0, 0))
    means = np.array([seen.summary.mean for seen in memory.classes])
    # The centre counts one more example at the origin, so that even a lone class differs from it.
    centred = means - memory.sizes @ means / (memory.sizes.sum() + 1)
    scatter = memory.totals.scatter + (centred.T * memory.sizes) @ centred + _PENALTY * np.eye(memory.dimension)
    names = np.array([seen.name_vector for seen in memory.classes])
    return (unit(np.linalg.solve(scatter, centred.T).T) + _NAME_WEIGHT * names).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Mentions:
    """What the pretrained model says of some mentions, before people's labels adjust it."""

    clauses: Clauses
    """Has one text for each mention, and every text has a clause."""
    classes: Ints
    relevance: Floats
    """The probability that each clause is about its mention's class, and not about another or none."""
    attention: Floats
    """Each clause's share of its mention."""
    polarities: Floats
    """`clauses × 3`: the probabilities of positive, negative and neutral."""

    @classmethod
    def of(cls, clauses: Clauses, classes: Ints, directions: Floats) -> Self:
        counts, scores = clauses.counts, clauses.vectors @ directions.T / _TEMPERATURE
        own = scores[np.arange(len(scores)), np.repeat(classes, counts)].astype(np.float64)
        relevance = np.exp(own - np.logaddexp(log_sum_exp(scores), _ABOUT_NO_CLASS / _TEMPERATURE))
        is_praise, is_opinion = sigmoid(clauses.logits.astype(np.float64)).T
        polarities = np.column_stack([is_opinion * is_praise, is_opinion * (1 - is_praise), 1 - is_opinion])
        weights = relevance * is_opinion**_OPINION_POWER
        attention = weights / np.repeat(np.add.reduceat(weights, clauses.starts), counts)
        return cls(clauses, classes, relevance, attention, polarities)

    def mean(self, values: Floats) -> Floats:
        """Average `clauses × any` over each mention's clauses, by attention."""
        return np.add.reduceat(self.attention[:, None] * values, self.clauses.starts)

    @property
    def probabilities(self) -> Floats:
        """`mentions × POLARITIES`. A mention is mixed as far as one clause praises its class and another faults it."""
        leaning = self.relevance * (self.polarities[:, 0] - self.polarities[:, 1])
        praise, criticism = (np.maximum.reduceat(side, self.clauses.starts).clip(0) for side in (leaning, -leaning))
        mixed = np.minimum(praise, criticism)
        positive, negative, neutral = (1 - mixed) * self.mean(self.polarities).T
        sharpened = np.column_stack([positive, negative, mixed, neutral]) ** _SHARPNESS
        probabilities: Floats = sharpened / sharpened.sum(axis=1, keepdims=True)
        return probabilities

    def phrases(self, polarities: Ints) -> list[str]:
        """Return the clause that best shows each mention's polarity, or for a mixed one a clause of either side."""
        positive, negative, neutral = (self._strongest(column) for column in self.polarities.T)
        first = np.choose(polarities, [positive, negative, np.minimum(positive, negative), neutral])
        last = np.choose(polarities, [positive, negative, np.maximum(positive, negative), neutral])
        return self.clauses.phrases(first, last)

    def _strongest(self, probabilities: Floats) -> Ints:
        owners = np.repeat(np.arange(len(self.classes)), self.clauses.counts)
        return np.lexsort((-self.attention * probabilities, owners))[self.clauses.starts]


class Features(NamedTuple):
    """What makes two mentions alike: their clauses' subject and tone, as unit vectors, and their class."""

    subjects: Floats
    tones: Floats
    classes: Ints

    @classmethod
    def of(cls, mentions: Mentions) -> Self:
        subjects, tones = (unit(mentions.mean(each)) for each in (mentions.clauses.vectors, mentions.clauses.tones))
        return cls(subjects.astype(np.float32), tones.astype(np.float32), mentions.classes)

    def kernel(self, other: Self) -> Floats:
        distances = _SUBJECT_GAMMA * (1 - self.subjects @ other.subjects.T)
        distances += _TONE_GAMMA * (1 - self.tones @ other.tones.T)
        return np.exp(-distances) * np.where(self.classes[:, None] == other.classes, 1, _ACROSS_CLASSES)


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A kernel ridge regression on the pretrained model's errors: the labelled mentions, with their dual weights."""

    support: Features
    weights: Floats
    held_out: Floats
    """`mentions × POLARITIES`: the probabilities that each labelled mention gets from the labels of other texts."""

    @classmethod
    def fit(cls, mentions: Mentions, truth: Ints) -> Self:
        support, before = Features.of(mentions), mentions.probabilities
        targets = np.eye(before.shape[1])[truth]
        inverse = np.linalg.inv(support.kernel(support) + _LABEL_PENALTY * np.eye(len(truth)))
        weights = inverse @ (targets - before)
        # A text's mentions share their clauses, so they are left out together.
        texts = np.unique(np.array(mentions.clauses.texts, object), return_inverse=True)[1]
        residuals = np.linalg.solve(inverse * (texts[:, None] == texts), weights)
        return cls(support, weights, _as_probabilities(targets - residuals))

    def apply(self, mentions: Mentions) -> Floats:
        return _as_probabilities(mentions.probabilities + Features.of(mentions).kernel(self.support) @ self.weights)


def _as_probabilities(scores: Floats) -> Floats:
    held = np.maximum(scores, _LEAST_PROBABILITY)
    probabilities: Floats = held / held.sum(axis=1, keepdims=True)
    return probabilities
