"""Adjust the pretrained model to people's labels, by a kernel ridge regression on its errors."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from owl_core.sentiment.mentions import Mentions
from owl_core.utils.arrays import unit
from owl_core.utils.types import Floats, Ints

_PENALTY = 0.6  # Below 1, a single label outweighs the model on a close paraphrase.
# The kernel is narrow because people may label only what is wrong. A wide one would learn that the model always is.
_SUBJECT_GAMMA, _TONE_GAMMA = 4.0, 2.0
_ACROSS_CLASSES = 0.1  # One text can praise one class and fault another, so a label says little about other classes.
_LEAST_PROBABILITY = 0.002  # A regression can overshoot below zero.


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
    """The labelled mentions, with the dual weights of the regression."""

    support: Features
    weights: Floats
    held_out: Floats
    """`mentions × POLARITIES`: the probabilities that each labelled mention gets from the labels of other texts."""

    @classmethod
    def fit(cls, mentions: Mentions, truth: Ints) -> Self:
        support, before = Features.of(mentions), mentions.probabilities
        targets = np.eye(before.shape[1])[truth]
        inverse = np.linalg.inv(support.kernel(support) + _PENALTY * np.eye(len(truth)))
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
