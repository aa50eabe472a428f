"""Scoring each class on its own, for a workspace in which a text may have several.

With few examples the matcher's logits decide. With more, one kernel ridge regression scores every class, and one
logistic regression that all classes share makes probabilities of that. See `multi_label_fitting` for the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from owl_core.decision.correction import NEARNESS_SOFTNESS
from owl_core.decision.ridges import NEIGHBOURS, PARAPHRASE, TERMS, gaussian, unit_rows, word_terms
from owl_core.matchers import Scores
from owl_core.memory.ngrams import grams_of
from owl_core.utils.arrays import logit, sigmoid, top_values, unit
from owl_core.utils.types import Floats, Ints

OF_VECTORS, OF_TERMS = 0.7, 0.5  # The parts of the kernel: vectors, and each of words and n-grams.
_UNLISTED = -8.0  # The logit of a class beyond the shortlist.
_CLEAR = 0.5  # A matcher's logit beyond this gives a small class its text, whatever the ridge says.
_SMALL_CLASS, _ENOUGH_MIXTURES = 10, 25  # examples
_DOUBT_FORGIVEN = 2, 10  # What the matcher's best logit may lack, from no overlap to full overlap.


@dataclass(frozen=True)
class Terms:
    """TF-IDF of hashed words, word pairs and n-grams. A last column stands for every term that the examples lack."""

    terms: Ints
    rarity: Floats

    def table(self, texts: Sequence[str]) -> tuple[Any, Any]:
        """Return two sparse `texts × terms`, for words and for n-grams, with rows of length one."""
        from scipy.sparse import csr_array

        def of(starts: Ints, found: Ints) -> Any:
            columns = np.searchsorted(self.terms, found)
            columns[self.terms.take(columns, mode="clip") != found] = len(self.terms)
            values = unit_rows(self.rarity[columns], starts) * (columns < len(self.terms))
            return csr_array((values, columns, np.append(starts, len(found))), shape=(len(texts), len(self.rarity)))

        words, grams = terms_of(texts)
        return of(*words), of(*grams)


def terms_of(texts: Sequence[str]) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
    """Return where each text's distinct terms start, and those terms: first of words, and then of n-grams."""
    rows, grams = grams_of(texts)
    return word_terms(texts), (np.searchsorted(rows, np.arange(len(texts))), grams + TERMS)


@dataclass(frozen=True)
class MultiLabelFit:
    """Arrays have a last axis of classes, unless they are of one number."""

    support: Floats
    holds: Floats
    """`support × classes`: whether each text has each class."""
    sharpness: Floats
    of_support: Floats
    """The ridge's weights for the support's vectors, as `of_terms` has them for terms."""
    terms: Ints
    rarity: Floats
    of_terms: Floats
    shares: Floats
    names: Floats
    """`dimension × classes`: the directions of the classes' names."""
    name_terms: Ints
    """`2 × pairs`: the column of each n-gram that a name has, and its class."""
    means: Floats
    spreads: Floats
    """Of the ridge's scores and of the names' cosines, over the support."""
    weights: Floats
    biases: Floats
    trust: Floats
    """From 0 to 1: how far the fit takes the matcher's place."""
    overlap: Floats
    """From 0 to 1: how far the matcher's doubts are put down to overlap between classes, and not to novelty."""
    far_below: Floats

    @property
    def knows_mixtures(self) -> bool:
        return bool(self.trust == 1 and np.count_nonzero(self.holds.sum(axis=1) > 1) >= _ENOUGH_MIXTURES)

    def logits(self, matched: Floats, texts: Sequence[str], queries: Floats) -> tuple[Floats, Floats]:
        """Return `texts × classes` from the matcher's, and for each text the chance that it isn't far from all."""
        cosines, (words, grams) = queries @ self.support.T, Terms(self.terms, self.rarity).table(texts)
        nearness = top_values(cosines, NEIGHBOURS).mean(axis=1)
        nearest = cosines.argmax(axis=1)
        repeats = np.interp(cosines.max(axis=1), PARAPHRASE, (0, 1))[:, None] * self.holds[nearest]
        ridge = self.shares + gaussian(cosines, self.sharpness) @ self.of_support + (words + grams) @ self.of_terms
        by_name = (
            name_cosines(queries, self.support, self.names),
            name_overlaps(grams, self.name_terms, self.rarity, len(self.shares)),
        )
        fitted = features(ridge, *by_name, self.shares, self.means, self.spreads) @ self.weights + self.biases
        is_small = self.holds.sum(axis=0) < _SMALL_CLASS
        fitted = np.maximum(fitted, np.where(is_small, matched - _CLEAR, -np.inf))
        fitted = np.maximum(fitted, logit(repeats * sigmoid(matched)))
        near = sigmoid((nearness - self.far_below) / NEARNESS_SOFTNESS)
        best = matched.max(axis=1)
        familiar = np.maximum(
            near * sigmoid(best + np.interp(self.overlap, (0, 1), _DOUBT_FORGIVEN)), sigmoid(2 * (best - _CLEAR))
        )
        return matched + self.trust * (fitted - matched), 1 - self.trust * (1 - familiar)


def name_cosines(queries: Floats, support: Floats, names: Floats) -> Floats:
    cosines: Floats = unit(queries - support.mean(axis=0)) @ names
    return cosines


def name_overlaps(grams: Any, name_terms: Ints, rarity: Floats, count: int) -> Floats:
    """Return `texts × classes`: the share of each name's n-grams, weighed by their rarity, that a text has."""
    from scipy.sparse import csr_array

    columns, classes = name_terms
    weights = rarity[columns] ** 2
    weights = weights / np.bincount(classes, weights, count)[classes]
    overlaps: Floats = ((grams > 0) @ csr_array((weights, (columns, classes)), shape=(len(rarity), count))).toarray()
    return overlaps


def features(ridge: Floats, by_name: Floats, of_name: Floats, shares: Floats, means: Floats, spreads: Floats) -> Floats:
    """Return `texts × classes × 9`, each of about the same size. The last is a constant."""
    positive = np.maximum(ridge, 0)
    standard = (np.stack([ridge, by_name]) - means[:, None]) / spreads[:, None] / 5
    of_text = ridge - ridge.max(axis=1, keepdims=True), positive.sum(axis=1, keepdims=True) / 3
    every = ridge, np.sqrt(positive + 0.02), *standard, of_name, *of_text, np.log(shares + 1e-4) / 3, np.ones(1)
    return np.stack(np.broadcast_arrays(*every), axis=2)


def matcher_logits(matched: Scores, classes: int) -> Floats:
    """Return `texts × classes`: each class against "none of these", with no softmax between them."""
    logits = np.full((len(matched.log_odds), classes), _UNLISTED)
    np.put_along_axis(logits, matched.candidates, np.log(matched.shares) + matched.log_odds[:, None], axis=1)
    return logits


def as_scores(logits: Floats, familiar: Floats | float) -> Scores:
    """A text has a class if it has any one of them. Its shares needn't sum to one."""
    chances = sigmoid(logits) + 1e-9
    has_any = np.maximum(1 - np.prod(1 - np.minimum(chances, 1), axis=1), chances.max(axis=1))
    every_class = np.broadcast_to(np.arange(logits.shape[1]), logits.shape)
    return Scores(every_class, chances / has_any[:, None], logit(has_any * familiar))
