"""The frame prior: how OWL answers when its classes began as a list of names, and still have few examples.

The matcher was trained on tasks in which many texts have no class and the examples are typical, but a code frame is
meant to cover its file. So a text is taken to have a class unless it is far from every name and example. The choice of
class is a log-linear pool of the matcher, a kernel ridge regression on the names and examples, and the cosine to each
name. The prior fades as examples arrive.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from owl_core.decision import ridges
from owl_core.encoders import Encoder
from owl_core.encoders.base import encode_names
from owl_core.matchers import Scores
from owl_core.memory import Memory, StoredTexts
from owl_core.memory.ngrams import GRAMS
from owl_core.results import FEW_UNKNOWN
from owl_core.utils.arrays import logit, ramp, sigmoid, softmax, top_values, unit
from owl_core.utils.levels import SEPARATOR, parent_of
from owl_core.utils.text import class_as_text
from owl_core.utils.types import Floats, Ints
from owl_core.workspace import Snapshot

# The weights of the pool, at these mean numbers of examples in a class. They were fitted by maximum likelihood.
_CLASS_SIZES = 0, 3, 10, 40
_MATCHER_WEIGHTS = 0.15, 0.33, 0.57, 1
_RIDGE_WEIGHTS = 11, 6, 3.7, 0
_NAME_WEIGHTS = 6, 4.7, 3.6, 0
_FADING = 15, 40  # Over this range of the mean size, whether a text has a class goes back to the matcher and the fit.

# Limits on the cost. The mean size counts at most 50 classes, so the prior is gone by 2,000 examples.
_MOST_COUNTED, _MOST_CLASSES, _MOST_COUNTER_EXAMPLES, _MOST_CHARACTERS = 50, 2000, 500, 1000
_GRAM_WEIGHT, _PENALTY = 0.5, 0.5  # In the ridge, the weight of the n-grams beside the vectors, and the penalty.
_MEAN_PRIOR = 10  # The examples' mean vector is shrunk toward zero, as if by this many more examples.

# With names alone, a text is far below this nearness. Any text is nearer to more examples, so the limit grows with
# the logarithm of their number.
_FAR_BELOW, _FAR_GROWTH, _FAR_UNIT = 0.183, 0.042, 4
_ALONE = 0.05  # Nearness is a mean over a few neighbours, but one is enough if it is this much nearer than the limit.
_SOFTNESS = 0.02  # This much more nearness adds one to the log-odds of having a class.
_MATCHER_ODDS = 0.5  # The weight of the matcher's own log-odds, which notice a new subject among related texts.

_PRIOR_CHECKS = 20  # The prior share of texts with no class is worth this many random checks.
_LEAST_UNKNOWN = 0.03  # A lower share would let unrelated texts in.


def expected_unknown_share(state: Snapshot) -> float | None:
    """Return the share of texts with no class to expect: the user's, or else what a frame's random checks show."""
    if state.settings.unknown_share is not None or not (state.memory.is_frame and state.sampled):
        return state.settings.unknown_share
    others = state.counter_examples
    of_no_class = len(state.sampled.intersection(others.digests[~state.guesses.among(others)].tolist()))
    return max((of_no_class + FEW_UNKNOWN * _PRIOR_CHECKS) / (len(state.sampled) + _PRIOR_CHECKS), _LEAST_UNKNOWN)


@dataclass(frozen=True, eq=False)
class FramePrior:
    class_size: float
    """The mean number of examples in a class."""
    support: Floats
    """The vectors of the names, then of the examples, and last of the counter-examples."""
    grams: Any
    """The TF-IDF of their n-grams, as a sparse `support × n-grams`."""
    idf: Floats
    dual: Floats
    """The ridge's weights, `support × (classes + 1)`. The last column is for no class."""
    directions: Floats
    """`dimension × classes`: the vector of each name's last level, less the mean of them all."""
    centre: Floats
    far_below: Floats
    """For each name and example, the cosine to it below which a text is far from it."""

    @classmethod
    def of(cls, memory: Memory, counter_examples: StoredTexts, encoder: Encoder) -> Self | None:
        """Return the prior of a workspace. Return None if its classes are no frame, or have outgrown the prior."""
        classes = memory.classes
        if not memory.is_frame or len(classes) > _MOST_CLASSES:
            return None
        sizes = np.array([seen.examples for seen in classes])
        if (class_size := sizes.sum() / min(len(classes), _MOST_COUNTED)) >= _CLASS_SIZES[-1]:
            return None
        names = np.array([seen.name_vector for seen in classes])
        others = np.argsort(counter_examples.digests)[:_MOST_COUNTER_EXAMPLES]
        examples = np.concatenate([seen.vectors[: seen.examples] for seen in classes])
        support = np.concatenate([names, examples, counter_examples.vectors[others].reshape(-1, memory.dimension)])
        texts = [
            *(class_as_text(seen.name, seen.description) for seen in classes),
            *(text for seen in classes for text in seen.prepared[: seen.examples]),
            *(counter_examples.prepared[row] for row in others.tolist()),
        ]
        columns = np.arange(len(classes) + 1)
        labels = np.append(columns[:-1], np.repeat(columns, [*sizes, len(others)]))
        starts, found = _grams(texts)
        idf = ridges.idf_of(np.bincount(found, minlength=GRAMS), len(texts))
        grams = ridges.tf_idf(starts, found, idf)
        kernel = _kernel(support @ support.T, grams @ grams.T) + _PENALTY * np.eye(len(texts), dtype=np.float32)
        dual, _ = ridges.KernelSolver(kernel).solve(np.equal.outer(labels, columns))

        # A text is less like a name than like an example, so the limit grows less for the name of a small class.
        growth = _FAR_GROWTH * math.log1p(len(examples) / _FAR_UNIT)
        far_below = _FAR_BELOW + growth * np.append(1 - 1 / (2 + sizes), np.ones(len(examples)))
        centre = examples.sum(axis=0) / (len(examples) + _MEAN_PRIOR)
        return cls(class_size, support, grams, idf, dual, _directions(memory, encoder), centre, far_below)

    @property
    def strength(self) -> float:
        """From 1 down to 0: how far the prior decides whether a text has a class."""
        return 1 - ramp(self.class_size, *_FADING)

    def apply(self, scores: Scores, matched: Scores, texts: Sequence[str], queries: Floats) -> Scores:
        """Score every class. `matched` are the matcher's scores, and `scores` are those that the fit has corrected."""
        cosines, listed = queries @ self.support.T, np.log(scores.shares + 1e-12)
        nearest = top_values(cosines[:, : len(self.far_below)] - self.far_below, ridges.NEIGHBOURS)
        nearness = np.maximum(nearest.mean(axis=1), nearest[:, 0] - _ALONE)
        grams = ridges.tf_idf(*_grams(texts), self.idf)
        ridge = _kernel(cosines, grams @ self.grams.T) @ self.dual
        by_matcher = scores.logits_by_class(listed, self.directions.shape[1])
        logits = (
            np.interp(self.class_size, _CLASS_SIZES, _MATCHER_WEIGHTS) * by_matcher
            + np.interp(self.class_size, _CLASS_SIZES, _RIDGE_WEIGHTS) * ridge[:, :-1]
            + np.interp(self.class_size, _CLASS_SIZES, _NAME_WEIGHTS) * (queries - self.centre) @ self.directions
        )
        known = sigmoid(nearness / _SOFTNESS + _MATCHER_ODDS * matched.log_odds) * (1 - np.clip(ridge[:, -1], 0, 1))
        before = sigmoid(scores.log_odds)
        return Scores.of_every_class(softmax(logits), logit(before + self.strength * (known - before)))


def _directions(memory: Memory, encoder: Encoder) -> Floats:
    """Return `FramePrior.directions`. A parent's words are left out, since they would make its classes look alike."""
    vectors = np.array([seen.name_vector for seen in memory.classes])
    if children := {at: seen for at, seen in enumerate(memory.classes) if parent_of(seen.name)}:
        last_levels = [seen.name.rpartition(SEPARATOR)[2] for seen in children.values()]
        vectors[list(children)] = encode_names(encoder, last_levels, [seen.description for seen in children.values()])
    return np.asarray(unit(vectors - vectors.mean(axis=0)) * vectors.any(axis=1, keepdims=True)).T


def _grams(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Return each text's offset, and one flat array of the n-grams at their beginnings."""
    return ridges.gram_terms([text[:_MOST_CHARACTERS] for text in texts])


def _kernel(cosines: Floats, gram_cosines: Any) -> Floats:
    return np.asarray(np.exp(cosines - 1) + _GRAM_WEIGHT * gram_cosines.toarray())
