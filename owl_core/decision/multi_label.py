"""Scoring each class on its own, for a workspace in which a text may have several.

With few examples the matcher's logits decide. With more, one kernel ridge regression scores every class, and one
logistic regression that all classes share makes probabilities of that. See `multi_label_fitting` for the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from owl_core.decision.ridges import (
    NEIGHBOURS,
    PARAPHRASE,
    TERMS,
    columns_of,
    gaussian,
    inverse_root,
    rarity_of,
    sharpness_for,
    tf_idf,
    word_terms,
)
from owl_core.decision.single_label import NEARNESS_SOFTNESS, NEVER_FAR
from owl_core.matchers import Scores
from owl_core.memory import Checks, Memory, SeenClass, StoredTexts
from owl_core.memory.ngrams import grams_of
from owl_core.utils.arrays import logit, ramp, sigmoid, top_values, unit
from owl_core.utils.text import name_as_text
from owl_core.utils.types import Flags, Floats, Ints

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


_MOST_TEXTS, _MOST_CHARACTERS = 3000, 2_000_000  # The kernel's cost is cubic.
_KEPT_OF_EACH = 10  # Examples of every class that are in the fit, however many texts there are.
_TEXTS, _TYPICAL_SIZE = (10, 100), (2, 6)  # From the matcher alone to the fit alone.
_PENALTY, _PULL, _BIAS_PULL = 0.5, 0.1, 3.0
_ERRORS = 0.02, 0.1  # One less the held-out F1, from no overlap to full overlap.
_FAR = 0.02  # The share of the texts themselves that pass for far from all.
_WELL_CHECKED = 200  # texts
_CONTRASTS = 10  # Examples of other classes that a class was checked against.
_GUESSES, _HEAD_START, _NEW_SPREAD = 2, 1.0, 0.03


@dataclass(frozen=True)
class _Texts:
    prepared: list[str]
    vectors: Floats
    holds: Flags
    """`texts × classes`, as `checked` is."""
    checked: Flags

    @classmethod
    def of(cls, memory: Memory, counter_examples: StoredTexts, checks: Checks) -> Self:
        """Texts that read the same are one, so that none is held out while its twin stays in."""
        groups: list[SeenClass | StoredTexts] = [seen for seen in memory.classes if not seen.provisional]
        groups += [counter_examples] if counter_examples.texts else []
        every = np.unique(np.concatenate([np.empty(0, np.int64), *(group.digests for group in groups)]))
        first = [np.sort(group.digests)[:_KEPT_OF_EACH] for group in groups]
        wanted = np.unique(np.concatenate([every[:_MOST_TEXTS], *first]))
        found = {
            int(group.digests[row]): (group.prepared[row], group.vectors[row])
            for group in groups
            for row in np.flatnonzero(np.isin(group.digests, wanted)).tolist()
        }
        distinct, characters, is_first = dict[str, int](), 0, set(np.concatenate([every[:0], *first]).tolist())
        for digest in wanted.tolist():
            text, _ = found[digest]
            if (characters := characters + len(text)) < _MOST_CHARACTERS or digest in is_first:
                distinct.setdefault(text, digest)
        digests = np.array(list(distinct.values()), np.int64)
        holds = np.stack([np.isin(digests, seen.digests[: seen.examples]) for seen in memory.classes], axis=1)
        vectors = np.array([found[digest][1] for digest in distinct.values()])
        return cls(list(distinct), vectors, holds, holds | checks.table(digests, memory.classes))


def multi_label_fit(memory: Memory, counter_examples: StoredTexts, checks: Checks) -> MultiLabelFit | None:
    """Return None where the matcher is best left as it is: with few examples, or few that lack a class."""
    texts = _Texts.of(memory, counter_examples, checks)
    holds, checked, support, sizes = texts.holds, texts.checked, texts.vectors, texts.holds.sum(axis=0)
    # A class that few texts were checked for can't show how scores and truth go together. It borrows that.
    is_new = (1 - checked.mean(axis=0) if len(holds) else 0) * np.interp(checked.sum(0), (20, _WELL_CHECKED), (1, 0))
    evidence = checked * (1 - is_new) * _is_contrasted(holds, checked)
    trust = min(ramp(len(holds), *_TEXTS), ramp(sizes @ sizes / max(1, sizes.sum()), *_TYPICAL_SIZE))
    if not trust or not (evidence * holds).any():
        return None

    terms, uses = np.unique(np.hstack([found for _, found in terms_of(texts.prepared)]), return_counts=True)
    rarity, sharpness, cosines = rarity_of(uses, len(holds)), sharpness_for(support), support @ support.T
    words, grams = term_tables(texts.prepared, terms, rarity)
    nearness = top_values(cosines, 1 + NEIGHBOURS)[:, 1:].mean(axis=1)
    both = words + grams
    kernel = OF_VECTORS * gaussian(cosines, sharpness) + OF_TERMS * (both @ both.T).toarray()
    root = inverse_root(kernel + _PENALTY * np.eye(len(kernel), dtype=kernel.dtype))
    leverage = np.einsum("ij,ij->i", root, root)[:, None]
    names, name_terms = _names(memory, terms, rarity)
    by_name = name_scores(support, grams, support, names, name_terms, rarity)

    def held_out(targets: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the ridge's weights, the means and spreads, and the features of each text left out."""
        shares = targets.mean(axis=0)
        dual = root @ (root.T @ (targets - shares).astype(root.dtype))
        scores = np.stack([targets - dual / leverage, by_name[0]])
        means, spreads = scores.mean(axis=1), scores.std(axis=1) + 0.01
        spreads[0] += _NEW_SPREAD * is_new  # A few examples vary so little that any likeness would stand out.
        return dual, means, spreads, features(scores[0], *by_name, shares, means, spreads)

    # Where a text wasn't checked for a class, the fit's own guess stands in, and is improved twice.
    targets = np.where(checked, holds, (1 - is_new) * sizes / np.maximum(checked.sum(axis=0), 1))
    dual, means, spreads, table = held_out(targets)
    weights, biases = _logistic(table, holds, evidence)
    biases = biases + _HEAD_START * is_new * np.minimum(sizes / _KEPT_OF_EACH, 1)
    for _ in range(0 if checked.all() else _GUESSES):
        targets = np.where(checked, holds, sigmoid(table @ weights + biases))
        dual, means, spreads, table = held_out(targets)

    given = table @ weights + biases > 0
    errors = (evidence * (given != holds)).sum() / (evidence * (given * 1.0 + holds)).sum()
    return MultiLabelFit(
        support=support,
        holds=holds.astype(np.float16),
        sharpness=sharpness,
        of_support=OF_VECTORS * dual,
        terms=terms,
        rarity=rarity,
        of_terms=(OF_TERMS * both.T @ dual).astype(np.float32),
        shares=targets.mean(axis=0),
        names=names,
        name_terms=name_terms,
        means=means,
        spreads=spreads,
        weights=weights,
        biases=biases,
        trust=np.array(trust),
        overlap=np.array(trust * ramp(errors, *_ERRORS)),
        far_below=np.array(min(np.quantile(nearness, _FAR), NEVER_FAR)),
    )


def _is_contrasted(holds: Flags, checked: Flags) -> Flags:
    """Mark the classes that enough texts lack. Counter-examples alone would teach that any real text has them all."""
    lacks, of_others = checked & ~holds, ~holds & holds.any(axis=1, keepdims=True)
    is_enough = (lacks & of_others).sum(axis=0) >= np.minimum(of_others.sum(axis=0), _CONTRASTS)
    return np.asarray(lacks.any(axis=0) & is_enough)


def _names(memory: Memory, terms: Ints, rarity: Floats) -> tuple[Floats, Ints]:
    """Return what sets each name's vector apart from the others', and the n-grams that it has."""
    vectors = np.array([seen.name_vector for seen in memory.classes])
    is_named = vectors.any(axis=1, keepdims=True)
    directions = unit(vectors - vectors.sum(axis=0) / max(2, is_named.sum())) * is_named
    _, grams = term_tables([name_as_text(seen.name) for seen in memory.classes], terms, rarity)
    classes, columns = grams.nonzero()
    return directions.T, np.stack([columns, classes]).astype(np.int64)


def _logistic(table: Floats, truth: Flags, evidence: Floats) -> tuple[Floats, Floats]:
    """Return weights that all classes share and a bias for each, both drawn toward zero, by Newton's method."""
    flat, weights, biases = table.reshape(-1, table.shape[2]), np.zeros(table.shape[2]), np.zeros(table.shape[1])
    for _ in range(40):
        chances = sigmoid(table @ weights + biases)
        errors, slopes = evidence * (chances - truth), evidence * chances * (1 - chances)
        curvature = (flat * slopes.reshape(-1, 1)).T @ flat + _PULL * np.eye(len(weights))
        gradient, of_biases = flat.T @ errors.ravel() + _PULL * weights, errors.sum(axis=0) + _BIAS_PULL * biases
        coupling, stiffness = np.einsum("tc,tcf->cf", slopes, table), slopes.sum(axis=0) + _BIAS_PULL
        eliminated = coupling.T / stiffness  # Each bias is solved for first, since its block is diagonal.
        step = np.linalg.solve(curvature - eliminated @ coupling, gradient - eliminated @ of_biases)
        if (largest := np.abs(flat @ step).max()) < 1e-4:
            break
        scale = min(1, 6 / largest)
        weights, biases = weights - scale * step, biases - scale * (of_biases - coupling @ step) / stiffness
    return weights, biases
