"""What a workspace has learned from its own examples, applied on top of the matcher's scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from owl_core.decision.ridges import VectorRidge, VectorScores, WordRidge
from owl_core.matchers import Scores
from owl_core.utils.arrays import logit, sigmoid, softmax, top_values
from owl_core.utils.types import Floats

_UNLISTED = 1.0  # How far below the shortlist's lowest logit any other class is put.
_RIDGE_SCALE, _PARAPHRASE_SCALE = 5.0, 3.0  # These make each opinion about as large as a logit.
_CLEAR_LEAD = 2.0  # In the matcher's logits.
_ODDS_IN_COSINES = 0.05
NEARNESS_SOFTNESS = 0.015
NEVER_FAR = 0.55  # A nearness that is enough however alike the examples are, as those from a form may be.


@dataclass(frozen=True)
class Opinions:
    """What the matcher and the ridges make of some queries.

    The columns are the classes and then, if there are counter-examples, one for "none of these".
    """

    scores: Floats
    """`queries × columns × 5`: the matcher's logit, being a paraphrase, the two ridges, and the root of their sum."""
    familiarity: Floats
    """Log-odds that a query has a class, but for a constant: the matcher's, and the ridges' best score."""
    nearness: Floats
    """To any example at all. The matcher's log-odds count too, since only they do justice to a small class."""

    @classmethod
    def of(cls, matched: Scores, classes: int, by_vectors: VectorScores, by_words: Floats) -> "Opinions":
        listed, logits = np.log(matched.shares) + matched.log_odds[:, None], np.zeros(by_words.shape)
        logits[:, :classes] = listed.min(axis=1, keepdims=True) - _UNLISTED
        np.put_along_axis(logits, matched.candidates, listed, axis=1)
        both = by_vectors.ridge + by_words
        # A ridge's score is like a probability, not a logit. The root bends it, so that small ones count for more.
        ridges = by_vectors.ridge, by_words, np.sqrt(np.maximum(both, 0) + 0.05)
        others = _PARAPHRASE_SCALE * by_vectors.paraphrase, *(_RIDGE_SCALE * each for each in ridges)
        nearness = by_vectors.nearness + _ODDS_IN_COSINES * matched.log_odds
        familiarity = 0.7 * matched.log_odds + 1.5 * both[:, :classes].max(axis=1)
        return cls(np.stack([logits, *others], axis=2), familiarity, nearness)


@dataclass(frozen=True)
class Blend:
    """Opinions → a logit for each column."""

    weights: Floats
    """Of the opinions."""
    biases: Floats
    head_starts: Floats
    """What a small class gains where the matcher, which is nearly blind to size, likes it best.

    It gains more with a clear lead, and ever less the further it is behind.
    """

    def logits(self, opinions: Opinions) -> Floats:
        matched = opinions.scores[..., 0]
        best, second = top_values(matched, 2).T[..., None]
        favour = np.exp((matched - best) / 2) + np.maximum(matched - second - _CLEAR_LEAD, 0) / 2
        logits: Floats = opinions.scores @ self.weights + self.biases + favour * self.head_starts
        return logits


@dataclass(frozen=True)
class Correction:
    """See `owl_core.decision.fitting` for where each number comes from."""

    by_vectors: VectorRidge
    by_words: WordRidge
    blend: Blend
    overlap: Floats
    """From 0 to 1: how far the matcher's doubts are put down to overlap between classes, and not to novelty."""
    offset: Floats
    """Turns `Opinions.familiarity` into log-odds."""
    far_below: Floats
    """The `Opinions.nearness` that few of the examples themselves fall short of."""

    def apply(self, matched: Scores, classes: int, texts: Sequence[str], queries: Floats) -> Scores:
        """Return scores for every class."""
        opinions = Opinions.of(matched, classes, self.by_vectors.score(queries), self.by_words.score(texts))
        logits = self.blend.logits(opinions)
        familiar = opinions.familiarity + self.offset
        known = sigmoid(matched.log_odds + self.overlap * (familiar - matched.log_odds))
        far = sigmoid((self.far_below - opinions.nearness) / NEARNESS_SOFTNESS)
        like_a_counter_example = softmax(logits)[:, classes:].sum(axis=1)
        known *= (1 - self.overlap * far) * (1 - self.overlap * like_a_counter_example)
        return Scores.of_every_class(softmax(logits[:, :classes]), logit(known))
