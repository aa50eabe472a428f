"""What a workspace has learned from its own examples, applied on top of the matcher's scores."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from owl_core.decision.ridges import VectorRidge, VectorScores, WordRidge
from owl_core.matchers import Matcher, Scores
from owl_core.memory import SAMPLE, Memory, SeenClass, StoredTexts
from owl_core.utils.arrays import log_sum_exp, logit, ramp, sigmoid, softmax, top_values, unit
from owl_core.utils.threads import spread
from owl_core.utils.types import Floats, Ints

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
    """See `owl_core.decision.single_label` for where each number comes from."""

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


# These bound the cost. Only the kernel's is more than linear, so its support is the smallest.
_MOST_EXAMPLES, _MOST_CELLS, _SUPPORT, _HELD_OUT, _GLANCE = 20_000, 400_000, 2000, 1000, 500
_MOST_CHARACTERS = 4_000_000
_FOLDS = 5

# From the matcher alone to a full correction: all examples, and those in a typical example's class.
_TOTAL_SIZE, _TYPICAL_SIZE = (60, 180), (10, 20)
# Classes that their centres alone tell apart with fewer errors need no correction. Among few, fewer are expected.
_CENTRE_ERRORS = {2: 0.05, 5: 0.1, 20: 0.17}
_MATCHER_ERRORS = 0.12, 0.24  # From no overlap to full overlap.
_PULL = 3.0  # Toward the matcher alone, worth about as much as ten examples.
_NEW_CLASS_SHARE, _NEW_CLASS_SIZE, _HEAD_START = 0.03, 30, 2.2
_UNKNOWN, _FAR = 0.03, 0.04  # The shares of the examples themselves that pass for novel, and for far from all.


@dataclass(frozen=True)
class _Examples:
    """Some classes' examples, one class after another."""

    classes: Sequence[SeenClass]
    labels: Ints
    ranks: Ints
    """Each one's position within its class."""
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


def correction_for(memory: Memory, counter_examples: StoredTexts, matcher: Matcher) -> Correction | None:
    """Return None where the matcher is best left as it is: with few examples, and with classes that stand apart."""
    total = int(memory.sizes.sum())
    trust = min(ramp(total, *_TOTAL_SIZE), ramp(int(memory.sizes @ memory.sizes) / total, *_TYPICAL_SIZE))
    allowed_errors = np.interp(len(memory.classes), list(_CENTRE_ERRORS), list(_CENTRE_ERRORS.values()))
    if len(memory.classes) < 2 or not trust or _centre_errors(memory) < allowed_errors:
        return None
    columns, classes = [*memory.classes, *_as_class(counter_examples)], len(memory.classes)
    examples = _Examples.of(columns, _affordable(columns))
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
    opinions, labels = Opinions.of(matched, classes, from_vectors, from_words), examples.labels[held_out]
    if not (has_class := labels < classes).any():
        return None

    sizes = np.array([len(seen) for seen in columns])
    blend = _blend(opinions, labels, sizes, classes, trust)
    errors = np.mean((matched.ranked().candidates[:, 0] != labels)[has_class])
    return Correction(
        by_vectors,
        by_words,
        blend,
        overlap=np.array(trust * ramp(errors, *_MATCHER_ERRORS)),
        offset=np.array(_offset(opinions.familiarity[has_class])),
        far_below=np.array(min(np.quantile(opinions.nearness[has_class], _FAR), NEVER_FAR)),
    )


def _affordable(columns: Sequence[SeenClass]) -> int:
    """Return how many examples a fit may use."""
    lengths = [len(text) for seen in columns for text in seen.first(SAMPLE).prepared]
    return min(_MOST_EXAMPLES, _MOST_CELLS // len(columns), _MOST_CHARACTERS * len(lengths) // (1 + sum(lengths)))


def _centre_errors(memory: Memory) -> float:
    """Return the share of examples that are nearer to another class's centre than to their own, from a small sample."""
    white, counts = memory.whitened, np.ceil(memory.sizes * _GLANCE / memory.sizes.sum()).astype(int)
    labels = np.repeat(np.arange(len(counts)), np.minimum(counts, memory.sizes))
    wanted = zip(memory.classes, counts.tolist(), strict=True)
    # A hundred at least, as the search for floods asked for, so that a stored class isn't read again.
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
    """An example isn't held out while its twin stays in."""
    firsts = np.unique(seen.wordings, return_index=True)[1]
    return seen if len(firsts) == len(seen) else seen.only(firsts)


def _as_class(unlabelled: StoredTexts) -> list[SeenClass]:
    if not unlabelled.texts:
        return []
    order = np.argsort(unlabelled.digests)
    texts, digests, vectors = [unlabelled.prepared[row] for row in order], unlabelled.digests, unlabelled.vectors
    return [SeenClass(0, "", vectors[0], order, texts, digests[order], vectors[order], known_prepared=texts)]


def _cap(sizes: Ints, most: int) -> int:
    """Return how many examples each class may have, if all together are to have `most`. Small classes stay whole."""
    ascending = np.sort(sizes)
    shared_out = (most - np.cumsum(ascending) + ascending) // np.arange(len(sizes), 0, -1)
    return max(1, int(shared_out.max()))


def _folds(examples: _Examples) -> list[Ints]:
    """Return the rows of as many folds as it takes to hold out enough. No class ever loses its last example."""
    count = max(_FOLDS, len(examples.labels) // _HELD_OUT)
    fold_of, folds = examples.digests % count, []
    for number in range(min(count, round(_HELD_OUT * count / len(fold_of)))):
        taken = fold_of == number
        keeps_some = np.bincount(examples.labels, ~taken) > 0
        folds.append(np.flatnonzero(taken & keeps_some[examples.labels]))
    return [fold for fold in folds if len(fold)]


def _vector_ridge(examples: _Examples, held_out: Ints) -> tuple[VectorRidge, VectorScores]:
    supports = examples.ranks < _cap(examples.sizes, _SUPPORT)
    ridge, left_out = VectorRidge.fit(examples.vectors[supports], examples.labels[supports])
    scores, inside = ridge.score(examples.vectors[held_out]), supports[held_out]
    for as_queries, as_support in zip(scores, left_out, strict=True):
        as_queries[inside] = as_support[np.cumsum(supports)[held_out[inside]] - 1]
    return ridge, scores


def _matched(examples: _Examples, classes: int, fold: Ints, matcher: Matcher) -> Scores:
    """Score a fold against a memory that lacks it."""
    labels, ranks = examples.labels[fold], examples.ranks[fold]
    rest = Memory(seen.without(ranks[labels == at]) for at, seen in enumerate(examples.classes[:classes]))
    return matcher.score(rest, [examples.texts[row] for row in fold.tolist()], examples.vectors[fold])


def _blend(opinions: Opinions, labels: Ints, sizes: Ints, classes: int, trust: float) -> Blend:
    is_class = np.arange(len(sizes)) < classes
    constants = np.stack([np.log(sizes / sizes.mean()), ~is_class], axis=1)
    features = np.concatenate([opinions.scores, np.tile(constants, (len(labels), 1, 1))], axis=2)
    alone = np.array([1.0, 1, 0, 0, 0, 0, 0])  # Until the examples show otherwise, the matcher and paraphrases decide.
    weights = alone + trust * (_likeliest_weights(features, labels, alone) - alone)
    # A class may be small only because it is new, so it is taken to be up to three times as common as it seems.
    strength = min(1, _NEW_CLASS_SHARE * sizes.sum() / _NEW_CLASS_SIZE)  # Among few examples, ten are not rare.
    head_starts = trust * strength * _HEAD_START * np.log(np.clip(strength * _NEW_CLASS_SIZE / sizes, 1, 3)) * is_class
    parts = weights[:-2], constants @ weights[-2:], head_starts
    [scale] = _likeliest_weights(Blend(*parts).logits(opinions)[..., None], labels, np.ones(1))
    return Blend(*(part * (1 + trust * (scale - 1)) for part in parts))


def _likeliest_weights(features: Floats, labels: Ints, start: Floats) -> Floats:
    """Minimise the log loss of a softmax over `rows × columns × features`, drawn toward `start`, by Newton's method."""
    true, flat = features[np.arange(len(labels)), labels].sum(axis=0), features.reshape(-1, len(start))

    def loss(weights: Floats) -> float:
        pull = _PULL / 2 * np.sum((weights - start) ** 2)
        return float(log_sum_exp(features @ weights).sum() - true @ weights + pull)

    weights = start
    for _ in range(30):
        chances = softmax(features @ weights)
        means = np.vecmat(chances, features)
        curvature = (flat * chances.reshape(-1, 1)).T @ flat - means.T @ means + _PULL * np.eye(len(start))
        step, before = np.linalg.solve(curvature, means.sum(axis=0) - true + _PULL * (weights - start)), loss(weights)
        if np.abs(step).max() < 1e-4:
            break
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _offset(familiarity: Floats) -> float:
    """Return what to add to these log-odds of having a class, for their mean chance of none to be `_UNKNOWN`."""
    offsets = np.linspace(-20, 20, 161)
    return float(np.interp(1 - _UNKNOWN, sigmoid(familiarity + offsets[:, None]).mean(axis=1), offsets))
