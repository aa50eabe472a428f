"""The fit of a multi-label workspace, in which each class is scored on its own and a text may have several.

With few examples the matcher's logits decide. With more, one kernel ridge regression scores every class, and one
logistic regression that all classes share turns its leave-one-out scores into probabilities. Texts are taken in the
order of their digests, so the result depends only on what the workspace holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from owl_core.decision import ridges
from owl_core.matchers import Scores
from owl_core.memory import Checks, Memory, StoredTexts
from owl_core.utils.arrays import logit, ramp, sigmoid, top_values, unit
from owl_core.utils.text import name_as_text
from owl_core.utils.types import Flags, Floats, Ints

_MOST_TEXTS, _MOST_CHARACTERS = 3000, 2_000_000  # The kernel ridge's cost is cubic in the texts.
_KEPT_OF_EACH = 10  # This many examples of every class are in the fit, however many texts there are.
# The fit fades in over these ranges: of all texts, and of the examples in a typical example's class.
_TOTAL_SIZE, _TYPICAL_SIZE = (10, 100), (2, 6)
_VECTOR_WEIGHT, _TERM_WEIGHT = 0.7, 0.5  # In the kernel, the weights of the vectors, and of words and n-grams each.
_RIDGE_PENALTY, _WEIGHT_PENALTY, _BIAS_PENALTY = 0.5, 0.1, 3.0
_ERRORS = 0.02, 0.1  # The values of one minus the leave-one-out F1 that mean no overlap and full overlap.
_FAR_SHARE = 0.02  # The share of the fitted texts that count as far from all others.
# A later class's unchecked members hold its ridge scores down, so its bias has a prior mean above zero. That mean is
# lower while targets are imputed, because an excess there would feed on itself.
_LATER_BIAS, _LATER_BIAS_IN_IMPUTATION = 1.5, 0.5
_MANY_UNCHECKED = 700  # Fewer unchecked texts hide fewer members, so both means shrink in proportion.
_LATER_WEIGHT = 0.3  # Its checked texts were chosen by hand or by score, so they count less in the logistic regression.
_FEWEST_NEGATIVES = 10  # A class informs the logistic regression once it was checked against this many examples.
_IMPUTATIONS = 2

_UNLISTED = -8.0  # The logit of a class that isn't on the shortlist.
_CLEAR_LOGIT = 0.5  # Above this logit from the matcher, a text has a class whatever the ridge says.
_SMALL_CLASS = 10  # A class with fewer examples keeps the matcher's logit as a lower bound.
_ENOUGH_MIXTURES = 25  # With this many examples of several classes, the fit finds several subjects in a whole text.
_OVERLAP_ALLOWANCE = 2, 10  # Added to the matcher's best logit when asking for any class: with no and full overlap.


@dataclass(frozen=True)
class MultiLabelFit:
    """A kernel ridge regression and a logistic regression on its scores. An array's last axis is the classes."""

    support: Floats
    """`texts × dimension`: the vectors of the fitted texts."""
    sizes: Ints
    """The number of fitted texts that have each class."""
    mixtures: Ints
    """The number of fitted texts that have several classes."""
    gamma: Floats
    support_weights: Floats
    """The ridge's weights for the Gaussian kernel on the vectors."""
    terms: Ints
    idf: Floats
    term_weights: Floats
    """The ridge's weights for the TF-IDF of words and n-grams."""
    shares: Floats
    names: Floats
    """`dimension × classes`: the directions of the classes' names."""
    name_terms: Ints
    """`2 × pairs`: the column of each n-gram that a name has, and its class."""
    means: Floats
    deviations: Floats
    """With `means`, these standardise the ridge's scores and the cosines to the names."""
    weights: Floats
    """The logistic regression's weight for each feature. All classes share them."""
    biases: Floats
    fit_weight: Floats
    """From 0 to 1: how far the fit takes the matcher's place."""
    overlap: Floats
    """From 0 to 1: how far a low score from the matcher is explained by overlapping classes, not by a new subject."""
    far_below: Floats
    """A query whose mean cosine to its nearest texts is below this is far from all of them."""

    @property
    def knows_mixtures(self) -> bool:
        """Whether enough examples had several classes for the fit to find them all in a whole text."""
        return bool(self.fit_weight == 1 and self.mixtures >= _ENOUGH_MIXTURES)

    def apply(self, matched: Floats, texts: Sequence[str], queries: Floats) -> Scores:
        """Correct the matcher's logits, `texts × classes`, and return scores for every class."""
        cosines, (words, grams) = queries @ self.support.T, _term_tables(texts, self.terms, self.idf)
        near = ridges.near_probability(top_values(cosines, ridges.NEIGHBOURS).mean(axis=1), self.far_below)
        by_vectors = ridges.gaussian(cosines, self.gamma) @ self.support_weights
        ridge = self.shares + by_vectors + (words + grams) @ self.term_weights
        by_name = _name_scores(queries, grams, self.support, self.names, self.name_terms, self.idf)
        fitted = _features(ridge, *by_name, self.shares, self.means, self.deviations) @ self.weights + self.biases
        fitted = np.maximum(fitted, np.where(self.sizes < _SMALL_CLASS, matched - _CLEAR_LOGIT, -np.inf))
        best, allowance = matched.max(axis=1), np.interp(self.overlap, (0, 1), _OVERLAP_ALLOWANCE)
        familiar = np.maximum(near * sigmoid(best + allowance), sigmoid(2 * (best - _CLEAR_LOGIT)))
        return as_scores(matched + self.fit_weight * (fitted - matched), 1 - self.fit_weight * (1 - familiar))


def matcher_logits(matched: Scores, classes: int) -> Floats:
    """Return `texts × classes`: each class's logit against "none of these", with no softmax between classes."""
    return matched.by_class(matched.logits(), classes, _UNLISTED)


def as_scores(logits: Floats, familiar: Floats | float = 1) -> Scores:
    """Turn independent logits into scores. `familiar` is each text's probability of not being far from all examples.

    A text has a class if it has at least one, so its shares may sum to more than one.
    """
    chances = sigmoid(logits) + 1e-9
    has_any = np.maximum(1 - np.prod(1 - np.minimum(chances, 1), axis=1), chances.max(axis=1))
    return Scores.of_every_class(chances / has_any[:, None], logit(has_any * familiar))


def at_least(scores: Scores, floor: Scores, weight: float) -> Scores:
    """Raise each class's share to that in `floor`, and take from there whether a text has a class, by `weight`."""
    shares = scores.shares + weight * (np.maximum(scores.chances(), floor.shares) - scores.shares)
    known = sigmoid(scores.log_odds)
    return Scores.of_every_class(shares, logit(known + weight * (sigmoid(floor.log_odds) - known)))


@dataclass(frozen=True)
class _Texts:
    """The examples and counter-examples that a fit uses."""

    prepared: list[str]
    vectors: Floats
    holds: Flags
    """`texts × classes`: whether each text has each class."""
    checked: Flags
    """`texts × classes`: whether `holds` is known, because a person, a file or a guess judged it."""

    @classmethod
    def of(cls, memory: Memory, counter_examples: StoredTexts, checks: Checks) -> Self:
        """Take a bounded sample. Equal prepared texts count once, so that none is left out while a copy stays in."""
        groups = memory.groups(counter_examples)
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
        return cls(list(distinct), vectors, holds, holds | checks.table(digests, memory.classes, or_guessed=True))


def fit(memory: Memory, counter_examples: StoredTexts, checks: Checks) -> MultiLabelFit | None:
    """Fit to a workspace's texts. Return None if it has too few examples, or too few texts that lack a class."""
    texts = _Texts.of(memory, counter_examples, checks)
    holds, checked, support, sizes = texts.holds, texts.checked, texts.vectors, texts.holds.sum(axis=0)
    lag = 1 - checked.sum(axis=0) / checked.sum(axis=0).max(initial=1)  # Near 1 for a class that has just been added.
    sample_weights = checked * np.interp(lag, (0, 1), (1, _LATER_WEIGHT)) * _has_negatives(holds, checked)
    fit_weight = ridges.fit_weight(len(holds), sizes, _TOTAL_SIZE, _TYPICAL_SIZE)
    if not fit_weight or not (sample_weights * holds).any():
        return None

    terms, uses = np.unique(np.hstack([found for _, found in _terms_of(texts.prepared)]), return_counts=True)
    idf, gamma, cosines = ridges.idf_of(uses, len(holds)), ridges.gamma_for(support), support @ support.T
    words, grams = _term_tables(texts.prepared, terms, idf)
    nearness = top_values(cosines, 1 + ridges.NEIGHBOURS)[:, 1:].mean(axis=1)
    both = words + grams
    kernel = _VECTOR_WEIGHT * ridges.gaussian(cosines, gamma) + _TERM_WEIGHT * (both @ both.T).toarray()
    solver = ridges.KernelSolver(kernel + _RIDGE_PENALTY * np.eye(len(kernel), dtype=kernel.dtype))
    names, name_terms = _names(memory, terms, idf)
    by_name = _name_scores(support, grams, support, names, name_terms, idf)

    def held_out(targets: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the ridge's dual weights, the means and deviations, and each text's leave-one-out features."""
        shares = targets.mean(axis=0)
        dual, residuals = solver.solve(targets - shares)
        scores = np.stack([targets - residuals, by_name[0]])
        means, deviations = scores.mean(axis=1), scores.std(axis=1) + 0.01
        return dual, means, deviations, _features(scores[0], *by_name, shares, means, deviations)

    # Where a text wasn't checked for a class, the target is imputed: first as zero, and then as the fit's answer.
    hidden = np.minimum((~checked).sum(axis=0) / _MANY_UNCHECKED, 1)
    targets, lateness = holds.astype(float), lag * hidden * np.minimum(sizes / _KEPT_OF_EACH, 1)
    dual, means, deviations, table = held_out(targets)
    if not checked.all():
        weights, biases = _logistic(table, holds, sample_weights, _LATER_BIAS_IN_IMPUTATION * lateness)
        for _ in range(_IMPUTATIONS):
            targets = np.where(checked, holds, sigmoid(table @ weights + biases))
            dual, means, deviations, table = held_out(targets)
    weights, biases = _logistic(table, holds, sample_weights, _LATER_BIAS * lateness)

    given = table @ weights + biases > 0
    errors = (sample_weights * (given != holds)).sum() / (sample_weights * (given * 1.0 + holds)).sum()
    return MultiLabelFit(
        support=support,
        sizes=sizes,
        mixtures=np.array(np.count_nonzero(holds.sum(axis=1) > 1)),
        gamma=gamma,
        support_weights=_VECTOR_WEIGHT * dual,
        terms=terms,
        idf=idf,
        term_weights=(_TERM_WEIGHT * both.T @ dual).astype(np.float32),
        shares=targets.mean(axis=0),
        names=names,
        name_terms=name_terms,
        means=means,
        deviations=deviations,
        weights=weights,
        biases=biases,
        fit_weight=np.array(fit_weight),
        overlap=np.array(fit_weight * ramp(errors, *_ERRORS)),
        far_below=ridges.far_threshold(nearness, _FAR_SHARE),
    )


def _has_negatives(holds: Flags, checked: Flags) -> Flags:
    """Mark the classes that enough examples of other classes are known to lack.

    If only counter-examples lacked a class, the fit would learn that every other text has it.
    """
    lacks, of_others = checked & ~holds, ~holds & holds.any(axis=1, keepdims=True)
    is_enough = (lacks & of_others).sum(axis=0) >= np.minimum(of_others.sum(axis=0), _FEWEST_NEGATIVES)
    return np.asarray(lacks.any(axis=0) & is_enough)


def _terms_of(texts: Sequence[str]) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
    """Return the texts' words and then their n-grams, each in the form that `ridges.word_terms` has."""
    starts, grams = ridges.gram_terms(texts)
    return ridges.word_terms(texts), (starts, grams + ridges.TERMS)


def _term_tables(texts: Sequence[str], terms: Ints, idf: Floats) -> list[Any]:
    """Return the TF-IDF of hashed words and word pairs, and that of n-grams."""
    return [ridges.tf_idf(starts, ridges.columns_of(found, terms), idf) for starts, found in _terms_of(texts)]


def _names(memory: Memory, terms: Ints, idf: Floats) -> tuple[Floats, Ints]:
    """Return `MultiLabelFit.names` and `name_terms`. A name's direction is its vector less the mean of all names."""
    vectors = np.array([seen.name_vector for seen in memory.classes])
    is_named = vectors.any(axis=1, keepdims=True)
    directions = unit(vectors - vectors.sum(axis=0) / max(2, is_named.sum())) * is_named
    _, grams = _term_tables([name_as_text(seen.name) for seen in memory.classes], terms, idf)
    classes, columns = grams.nonzero()
    return directions.T, np.stack([columns, classes]).astype(np.int64)


def _name_scores(
    queries: Floats, grams: Any, support: Floats, names: Floats, name_terms: Ints, idf: Floats
) -> tuple[Floats, Floats]:
    """Return two `texts × classes`: the cosine to each name, and the IDF-weighted share of its n-grams in a text."""
    from scipy.sparse import csr_array

    (columns, classes), shape = name_terms, (len(idf), names.shape[1])
    weights = idf[columns] ** 2
    of_names = csr_array((weights / np.bincount(classes, weights, shape[1])[classes], (columns, classes)), shape=shape)
    return unit(queries - support.mean(axis=0)) @ names, ((grams > 0) @ of_names).toarray()


def _features(
    ridge: Floats, name_cosines: Floats, name_grams: Floats, shares: Floats, means: Floats, deviations: Floats
) -> Floats:
    """Return the logistic regression's input, `texts × classes × features`, scaled alike. The last is a constant."""
    positive = np.maximum(ridge, 0)
    standard = (np.stack([ridge, name_cosines]) - means[:, None]) / deviations[:, None] / 5
    of_text = ridge - ridge.max(axis=1, keepdims=True), positive.sum(axis=1, keepdims=True) / 3
    every = ridge, np.sqrt(positive + 0.02), *standard, name_grams, *of_text, np.log(shares + 1e-4) / 3, np.ones(1)
    return np.stack(np.broadcast_arrays(*every), axis=2)


def _logistic(table: Floats, truth: Flags, sample_weights: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Fit an L2-penalised logistic regression by Newton's method. Return the shared weights and each class's bias.

    The penalty draws the weights toward zero, and the biases toward `prior`.
    """
    flat, weights, biases = table.reshape(-1, table.shape[2]), np.zeros(table.shape[2]), prior
    for _ in range(40):
        chances = sigmoid(table @ weights + biases)
        errors, slopes = sample_weights * (chances - truth), sample_weights * chances * (1 - chances)
        gradient = flat.T @ errors.ravel() + _WEIGHT_PENALTY * weights
        hessian = (flat * slopes.reshape(-1, 1)).T @ flat + _WEIGHT_PENALTY * np.eye(len(weights))
        bias_gradient = errors.sum(axis=0) + _BIAS_PENALTY * (biases - prior)
        bias_hessian = slopes.sum(axis=0) + _BIAS_PENALTY
        coupling = np.einsum("tc,tcf->cf", slopes, table)
        eliminated = coupling.T / bias_hessian  # The biases' block is diagonal, so its Schur complement is cheap.
        step = np.linalg.solve(hessian - eliminated @ coupling, gradient - eliminated @ bias_gradient)
        if (largest := np.abs(flat @ step).max()) < 1e-4:
            break
        scale = min(1, 6 / largest)
        weights, biases = weights - scale * step, biases - scale * (bias_gradient - coupling @ step) / bias_hessian
    return weights, biases
