"""Scoring each class on its own, for a workspace in which a text may have several.

With few examples the matcher's logits decide. With more, one kernel ridge regression scores every class, and one
logistic regression that all classes share makes probabilities of that. See `multi_label_fitting` for the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from owl_core.decision.correction import NEARNESS_SOFTNESS
from owl_core.decision.ridges import NEIGHBOURS, PARAPHRASE, TERMS, columns_of, gaussian, tf_idf, word_terms
from owl_core.matchers import Scores
from owl_core.memory.ngrams import grams_of
from owl_core.utils.arrays import logit, sigmoid, top_values, unit
from owl_core.utils.types import Floats, Ints

OF_VECTORS, OF_TERMS = 0.7, 0.5  # The parts of the kernel: vectors, and each of words and n-grams.
_UNLISTED = -8.0  # The logit of a class beyond the shortlist.
_CLEAR = 0.5  # A matcher's logit beyond this gives a small class its text, whatever the ridge says.
_SMALL_CLASS, _ENOUGH_MIXTURES = 10, 25  # examples
_DOUBT_FORGIVEN = 2, 10  # What the matcher's best logit may lack, from no overlap to full overlap.


def term_tables(texts: Sequence[str], terms: Ints, rarity: Floats) -> list[Any]:
    """Return the TF-IDF of hashed words and word pairs, and that of n-grams."""
    return [tf_idf(starts, columns_of(found, terms), rarity) for starts, found in terms_of(texts)]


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
        cosines, (words, grams) = queries @ self.support.T, term_tables(texts, self.terms, self.rarity)
        nearness = top_values(cosines, NEIGHBOURS).mean(axis=1)
        nearest = cosines.argmax(axis=1)
        repeats = np.interp(cosines.max(axis=1), PARAPHRASE, (0, 1))[:, None] * self.holds[nearest]
        ridge = self.shares + gaussian(cosines, self.sharpness) @ self.of_support + (words + grams) @ self.of_terms
        by_name = name_scores(queries, grams, self.support, self.names, self.name_terms, self.rarity)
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


def name_scores(
    queries: Floats, grams: Any, support: Floats, names: Floats, name_terms: Ints, rarity: Floats
) -> tuple[Floats, Floats]:
    """Return two `texts × classes`: the cosine to each name, and the share of its n-grams, by rarity, in a text."""
    from scipy.sparse import csr_array

    (columns, classes), shape = name_terms, (len(rarity), names.shape[1])
    weights = rarity[columns] ** 2
    of_names = csr_array((weights / np.bincount(classes, weights, shape[1])[classes], (columns, classes)), shape=shape)
    return unit(queries - support.mean(axis=0)) @ names, ((grams > 0) @ of_names).toarray()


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
    return Scores.of_every_class(chances / has_any[:, None], logit(has_any * familiar))
