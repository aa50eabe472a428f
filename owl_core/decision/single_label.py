"""The fit of a single-label workspace: a model of its own examples that corrects the matcher's scores.

Two ridge regressions, on vectors and on words, are stacked with the matcher by a multinomial logistic regression,
which is fitted to their cross-validated scores. Examples are taken in the order of their digests, so the result
depends only on what the workspace holds.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from owl_core.decision.ridges import VectorRidge, VectorScores, WordRidge, far_threshold, fit_weight, near_probability
from owl_core.matchers import Matcher, Scores
from owl_core.memory import SAMPLE, Memory, SeenClass, StoredTexts
from owl_core.utils.arrays import log_sum_exp, logit, ramp, sigmoid, softmax, top_values, unit
from owl_core.utils.threads import spread
from owl_core.utils.types import Floats, Ints

# Limits on the cost of a fit. The kernel ridge's cost is cubic, so its support is the smallest sample.
_MOST_EXAMPLES, _MOST_CELLS, _MOST_CHARACTERS = 20_000, 400_000, 4_000_000
_SUPPORT, _HELD_OUT, _CENTRE_SAMPLE = 2000, 1000, 500
_FOLDS = 5

# The fit fades in over these ranges: of all examples, and of the examples in a typical example's class.
_TOTAL_SIZE, _TYPICAL_SIZE = (60, 180), (10, 20)
# By the number of classes, the error rate of a nearest-centre classifier below which nothing needs fitting.
_CENTRE_ERRORS = {2: 0.05, 5: 0.1, 20: 0.17}
_MATCHER_ERRORS = 0.12, 0.24  # The matcher's held-out error rates that mean no overlap and full overlap.
_PRIOR_STRENGTH = 3.0  # Of the Gaussian prior on the stacking weights. It is worth about ten examples.
_UNKNOWN_SHARE = 0.03  # The mean probability of "no class" that the held-out examples are given.
_FAR_SHARE = 0.04  # The share of the held-out examples that count as far from all others.
_NEW_CLASS_SHARE, _NEW_CLASS_SIZE = 0.03, 30  # A class below both may be new rather than rare, and gets a bonus.
_NEW_CLASS_BONUS = 2.2
_CLEAR_LEAD = 2.0  # The bonus grows further once the class leads the matcher's logits by this much.

_RIDGE_SCALE, _PARAPHRASE_SCALE = 5.0, 3.0  # These make each feature about as large as a logit.
_COSINE_PER_LOG_ODDS = 0.05


@dataclass(frozen=True)
class Features:
    """What the matcher and the ridges say about some queries, as the input of the stacking.

    There is a column for each class and, if the workspace has counter-examples, a last one for them.
    """

    scores: Floats
    """`queries × columns × 5`: the matcher's logit, the paraphrase score, the two ridges, and the root of their sum."""
    familiarity: Floats
    """The log-odds that a query has a class, up to a constant, from the matcher's log-odds and the best ridge score."""
    nearness: Floats
    """A query's cosine to its nearest examples, plus a part of the matcher's log-odds, which help small classes."""

    @classmethod
    def of(cls, matched: Scores, classes: int, by_vectors: VectorScores, by_words: Floats) -> Self:
        listed, logits = matched.logits(), np.zeros(by_words.shape)
        logits[:, :classes] = matched.logits_by_class(listed, classes)
        both = by_vectors.ridge + by_words
        # A ridge's score is like a probability, not a logit. The root bends it, so that small ones count for more.
        ridges = by_vectors.ridge, by_words, np.sqrt(np.maximum(both, 0) + 0.05)
        others = _PARAPHRASE_SCALE * by_vectors.paraphrase, *(_RIDGE_SCALE * each for each in ridges)
        nearness = by_vectors.nearness + _COSINE_PER_LOG_ODDS * matched.log_odds
        familiarity = 0.7 * matched.log_odds + 1.5 * both[:, :classes].max(axis=1)
        return cls(np.stack([logits, *others], axis=2), familiarity, nearness)


@dataclass(frozen=True)
class Stacking:
    """The linear model that turns `Features` into a logit for each column."""

    weights: Floats
    """One for each feature."""
    biases: Floats
    """One for each column."""
    bonuses: Floats
    """What each small class gains for a query if the matcher, which nearly ignores class size, ranks it first.

    The bonus is larger where the class has a clear lead, and fades the further it is behind.
    """

    def logits(self, features: Features) -> Floats:
        matched = features.scores[..., 0]
        best, second = top_values(matched, 2).T[..., None]
        favour = np.exp((matched - best) / 2) + np.maximum(matched - second - _CLEAR_LEAD, 0) / 2
        logits: Floats = features.scores @ self.weights + self.biases + favour * self.bonuses
        return logits


@dataclass(frozen=True)
class SingleLabelFit:
    by_vectors: VectorRidge
    by_words: WordRidge
    stacking: Stacking
    overlap: Floats
    """From 0 to 1: how far a low score from the matcher is explained by overlapping classes, not by a new subject."""
    offset: Floats
    """The constant that turns `Features.familiarity` into log-odds."""
    far_below: Floats
    """A query whose `Features.nearness` is below this is far from all examples."""

    def apply(self, matched: Scores, classes: int, texts: Sequence[str], queries: Floats) -> Scores:
        """Correct the matcher's scores, and return scores for every class."""
        features = Features.of(matched, classes, self.by_vectors.score(queries), self.by_words.score(texts))
        logits = self.stacking.logits(features)
        familiar = features.familiarity + self.offset
        known = sigmoid(matched.log_odds + self.overlap * (familiar - matched.log_odds))
        far = 1 - near_probability(features.nearness, self.far_below)
        like_a_counter_example = softmax(logits)[:, classes:].sum(axis=1)
        known *= (1 - self.overlap * far) * (1 - self.overlap * like_a_counter_example)
        return Scores.of_every_class(softmax(logits[:, :classes]), logit(known))


@dataclass(frozen=True)
class _Examples:
    """The examples that a fit uses, as flat arrays in which one class follows another."""

    classes: Sequence[SeenClass]
    labels: Ints
    ranks: Ints
    """Each example's position within its class."""
    digests: Ints
    texts: list[str]
    vectors: Floats

    @classmethod
    def of(cls, classes: Sequence[SeenClass], most: int) -> Self:
        cap = _cap(np.array([len(seen) for seen in classes]), most)
        some = [_distinct(seen.first(cap)) for seen in classes]
        return cls(
            some,
            np.repeat(np.arange(len(some)), [len(seen) for seen in some]),
            np.concatenate([np.arange(len(seen)) for seen in some]),
            np.concatenate([seen.digests for seen in some]),
            [text for seen in some for text in seen.prepared],
            np.concatenate([seen.vectors for seen in some]),
        )

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)


def fit(memory: Memory, counter_examples: StoredTexts, matcher: Matcher) -> SingleLabelFit | None:
    """Fit to a workspace's examples. Return None if they are few, or if the classes are easy to tell apart anyway."""
    weight = fit_weight(int(memory.sizes.sum()), memory.sizes, _TOTAL_SIZE, _TYPICAL_SIZE)
    allowed_errors = np.interp(len(memory.classes), list(_CENTRE_ERRORS), list(_CENTRE_ERRORS.values()))
    if len(memory.classes) < 2 or not weight or _centre_errors(memory) < allowed_errors:
        return None
    columns, classes = [*memory.classes, *_as_class(counter_examples)], len(memory.classes)
    examples = _Examples.of(columns, _most_examples(columns))
    if not (folds := _folds(examples)):
        return None
    held_out = np.concatenate(folds)
    jobs: list[Callable[[], Any]] = [
        partial(WordRidge.fit, examples.texts, examples.labels, folds),
        partial(_vector_ridge, examples, held_out),
        *(partial(_matched, examples, classes, fold, matcher) for fold in folds),
    ]
    (by_words, from_words), (by_vectors, from_vectors), *by_fold = spread(operator.call, jobs)
    matched = Scores.joined(by_fold)
    features, labels = Features.of(matched, classes, from_vectors, from_words), examples.labels[held_out]
    if not (has_class := labels < classes).any():
        return None

    sizes = np.array([len(seen) for seen in columns])
    stacking = _fit_stacking(features, labels, sizes, classes, weight)
    errors = np.mean((matched.ranked().candidates[:, 0] != labels)[has_class])
    return SingleLabelFit(
        by_vectors,
        by_words,
        stacking,
        overlap=np.array(weight * ramp(errors, *_MATCHER_ERRORS)),
        offset=np.array(_offset(features.familiarity[has_class])),
        far_below=far_threshold(features.nearness[has_class], _FAR_SHARE),
    )


def _most_examples(columns: Sequence[SeenClass]) -> int:
    lengths = [len(text) for seen in columns for text in seen.first(SAMPLE).prepared]
    return min(_MOST_EXAMPLES, _MOST_CELLS // len(columns), _MOST_CHARACTERS * len(lengths) // (1 + sum(lengths)))


def _centre_errors(memory: Memory) -> float:
    """Return the share of examples that are nearer to another class's centre than to their own, from a small sample."""
    white, counts = memory.whitened, np.ceil(memory.sizes * _CENTRE_SAMPLE / memory.sizes.sum()).astype(int)
    labels = np.repeat(np.arange(len(counts)), np.minimum(counts, memory.sizes))
    wanted = zip(memory.classes, counts.tolist(), strict=True)
    # The search for near copies has already read `SAMPLE` examples of each class. Asking for as many reuses them.
    vectors = np.concatenate([seen.first(max(count, SAMPLE)).vectors[:count] for seen, count in wanted])
    nearness = np.zeros((len(labels), len(counts)))
    for space in memory.unwhitened, white:
        points = space.project(vectors)
        cosines = unit(points) @ space.centres.T
        rest = unit(memory.sizes[labels, None] * space.means[labels] - points)
        cosines[np.arange(len(labels)), labels] = np.vecdot(unit(points), rest)
        nearness += cosines
    weights = (memory.sizes / counts * (memory.sizes > 1))[labels]
    return float(np.average(nearness.argmax(axis=1) != labels, weights=weights))


def _distinct(seen: SeenClass) -> SeenClass:
    """Keep one of each set of examples with the same prepared text, so that none is held out while a copy stays in."""
    firsts = np.unique(seen.wordings, return_index=True)[1]
    return seen if len(firsts) == len(seen) else seen.only(firsts)


def _as_class(stored: StoredTexts) -> list[SeenClass]:
    """Return the counter-examples as one more class, in a list that is empty if there are none."""
    if not stored.texts:
        return []
    order = np.argsort(stored.digests)
    texts, digests, vectors = [stored.prepared[row] for row in order], stored.digests, stored.vectors
    return [SeenClass(0, "", vectors[0], order, texts, digests[order], vectors[order], known_prepared=texts)]


def _cap(sizes: Ints, most: int) -> int:
    """Return how many examples each class may have, if all together are to have `most`. Small classes stay whole."""
    ascending = np.sort(sizes)
    shared_out = (most - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
    return max(1, int(shared_out.max()))


def _folds(examples: _Examples) -> list[Ints]:
    """Return the rows of each cross-validation fold, about `_HELD_OUT` in all. No fold takes a whole class."""
    count = max(_FOLDS, len(examples.labels) // _HELD_OUT)
    fold_of, folds = examples.digests % count, []
    for number in range(min(count, round(_HELD_OUT * count / len(fold_of)))):
        taken = fold_of == number
        keeps_some = np.bincount(examples.labels, ~taken) > 0
        folds.append(np.flatnonzero(taken & keeps_some[examples.labels]))
    return [fold for fold in folds if len(fold)]


def _vector_ridge(examples: _Examples, held_out: Ints) -> tuple[VectorRidge, VectorScores]:
    """Fit the kernel ridge to a sample, and score the held-out rows: by leave-one-out if they are in that sample."""
    supports = examples.ranks < _cap(examples.sizes, _SUPPORT)
    ridge, left_out = VectorRidge.fit(examples.vectors[supports], examples.labels[supports])
    scores, inside = ridge.score(examples.vectors[held_out]), supports[held_out]
    for as_queries, as_support in zip(scores, left_out, strict=True):
        as_queries[inside] = as_support[np.cumsum(supports)[held_out[inside]] - 1]
    return ridge, scores


def _matched(examples: _Examples, classes: int, fold: Ints, matcher: Matcher) -> Scores:
    """Score a fold with the matcher, against all the other examples."""
    labels, ranks = examples.labels[fold], examples.ranks[fold]
    rest = Memory(seen.without(ranks[labels == at]) for at, seen in enumerate(examples.classes[:classes]))
    return matcher.score(rest, [examples.texts[row] for row in fold.tolist()], examples.vectors[fold])


def _fit_stacking(features: Features, labels: Ints, sizes: Ints, classes: int, weight: float) -> Stacking:
    """Fit the stacking weights, add the bonus for small classes, and calibrate the result by temperature scaling."""
    is_class = np.arange(len(sizes)) < classes
    constants = np.stack([np.log(sizes / sizes.mean()), ~is_class], axis=1)
    table = np.concatenate([features.scores, np.tile(constants, (len(labels), 1, 1))], axis=2)
    prior = np.array([1.0, 1, 0, 0, 0, 0, 0])  # The prior mean: only the matcher and the paraphrase score count.
    weights = prior + weight * (_softmax_regression(table, labels, prior) - prior)
    # A class may be small only because it is new, so it is taken to be up to three times as common as it seems.
    strength = min(1, _NEW_CLASS_SHARE * sizes.sum() / _NEW_CLASS_SIZE)  # Among few examples, ten are not rare.
    bonuses = (
        weight * strength * _NEW_CLASS_BONUS * np.log(np.clip(strength * _NEW_CLASS_SIZE / sizes, 1, 3)) * is_class
    )
    parts = weights[:-2], constants @ weights[-2:], bonuses
    [scale] = _softmax_regression(Stacking(*parts).logits(features)[..., None], labels, np.ones(1))
    return Stacking(*(part * (1 + weight * (scale - 1)) for part in parts))


def _softmax_regression(features: Floats, labels: Ints, start: Floats) -> Floats:
    """Fit a softmax regression on `rows × columns × features` by Newton's method, with a Gaussian prior at `start`."""
    true, flat = features[np.arange(len(labels)), labels].sum(axis=0), features.reshape(-1, len(start))

    def loss(weights: Floats) -> float:
        penalty = _PRIOR_STRENGTH / 2 * np.sum((weights - start) ** 2)
        return float(log_sum_exp(features @ weights).sum() - true @ weights + penalty)

    weights = start
    for _ in range(30):
        chances = softmax(features @ weights)
        means = np.vecmat(chances, features)
        hessian = (flat * chances.reshape(-1, 1)).T @ flat - means.T @ means + _PRIOR_STRENGTH * np.eye(len(start))
        step, before = (
            np.linalg.solve(hessian, means.sum(axis=0) - true + _PRIOR_STRENGTH * (weights - start)),
            loss(weights),
        )
        if np.abs(step).max() < 1e-4:
            break
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _offset(familiarity: Floats) -> float:
    """Return the shift of these log-odds that makes their mean probability of no class `_UNKNOWN_SHARE`."""
    offsets = np.linspace(-20, 20, 161)
    return float(np.interp(1 - _UNKNOWN_SHARE, sigmoid(familiarity + offsets[:, None]).mean(axis=1), offsets))
