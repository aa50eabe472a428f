"""What the two fits are built from: ridge regressions on vectors and on words, and measures of nearness.

`VectorRidge` and `WordRidge` expect their examples sorted by class, and at least one of every class.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np

from owl_core.memory.ngrams import grams_of
from owl_core.utils.arrays import ramp, sigmoid, top_values
from owl_core.utils.text import in_portions
from owl_core.utils.types import Floats, Ints

_PENALTY = 0.6
NEIGHBOURS = 3  # A text's nearness is its mean cosine to this many nearest examples.
_NEARNESS_SOFTNESS = 0.015
_NEVER_FAR = 0.55  # This nearness is always enough, even where the examples are nearly alike, as those from a form are.
_PARAPHRASE = 0.8, 0.95  # The cosines that mean no paraphrase and a close one.

TERMS = 2**20  # Words and word pairs are hashed into this many.
_MOST_TERMS = 2**15  # Only this many of the commonest terms get a weight.
_STEPS = 8  # The steps of conjugate gradients. More would hardly change the scores.
_PUNCTUATION = string.punctuation.replace("_", "").encode()
_AS_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def fit_weight(total: int, sizes: Ints, total_range: tuple[int, int], typical_range: tuple[int, int]) -> float:
    """Return how far a fit replaces the matcher, from 0 to 1. It grows with the total and the typical class size."""
    return min(ramp(total, *total_range), ramp(int(sizes @ sizes) / max(1, int(sizes.sum())), *typical_range))


def far_threshold(nearness: Floats, share: float) -> Floats:
    """Return the nearness below which a text is far from all examples. `share` of the examples themselves are."""
    return np.array(min(np.quantile(nearness, share), _NEVER_FAR))


def near_probability(nearness: Floats, far_below: Floats) -> Floats:
    """Return the probability that a text is near the examples, as a soft step at the `far_threshold`."""
    return sigmoid((nearness - far_below) / _NEARNESS_SOFTNESS)


class KernelSolver:
    """Solves a kernel ridge regression for any targets, from one Cholesky factorisation."""

    def __init__(self, kernel: Floats) -> None:
        """The kernel must have the penalty on its diagonal already. It is overwritten."""
        from scipy.linalg import cholesky, get_lapack_funcs

        factor = cholesky(kernel.T, overwrite_a=True, check_finite=False)
        self._root: Floats = get_lapack_funcs("trtri", [factor])(factor, overwrite_c=True)[0]
        self._inverse_diagonal = np.einsum("ij,ij->i", self._root, self._root)[:, None]

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        """Return the dual weights and the exact leave-one-out residuals. All three are `examples × classes`."""
        dual = self._root @ (self._root.T @ targets.astype(self._root.dtype))
        return dual, dual / self._inverse_diagonal


class VectorScores(NamedTuple):
    ridge: Floats
    """`queries × classes`"""
    paraphrase: Floats
    """`queries × classes`: from 0 to 1, how nearly a query repeats one of the class's examples."""
    nearness: Floats
    """Each query's mean cosine to its nearest few examples."""


@dataclass(frozen=True)
class VectorRidge:
    """Kernel ridge regression from an example's vector to its class, with a Gaussian kernel."""

    support: Floats
    labels: Ints
    weights: Floats
    shares: Floats
    gamma: Floats

    @classmethod
    def fit(cls, support: Floats, labels: Ints) -> tuple[Self, VectorScores]:
        """Return the ridge, and what `score` gives each of the support's examples when that one is left out."""
        (targets, shares), gamma, cosines = _targets(labels), gamma_for(support), support @ support.T
        np.fill_diagonal(cosines, -1)
        neighbours = _neighbours(cosines, labels)
        kernel = gaussian(cosines, gamma)
        np.fill_diagonal(kernel, 1 + _PENALTY)
        weights, residuals = KernelSolver(kernel).solve(targets)
        left_out = shares + targets - residuals
        return cls(support, labels, weights, shares, gamma), VectorScores(left_out, *neighbours)

    def score(self, queries: Floats) -> VectorScores:
        cosines = queries @ self.support.T
        neighbours = _neighbours(cosines, self.labels)
        return VectorScores(self.shares + gaussian(cosines, self.gamma) @ self.weights, *neighbours)


def _targets(labels: Ints) -> tuple[Floats, Floats]:
    """Return the centred one-hot targets, `examples × classes`, and the class shares that were subtracted."""
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    shares = one_hot.mean(axis=0)
    return one_hot - shares, shares


def _neighbours(cosines: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Return `VectorScores.paraphrase` and `nearness`, from the cosines `queries × examples`."""
    by_class = np.maximum.reduceat(cosines, np.flatnonzero(np.diff(labels, prepend=-1)), axis=1)
    return np.interp(by_class, _PARAPHRASE, (0, 1)), top_values(cosines, NEIGHBOURS).mean(axis=1)


def gamma_for(support: Floats) -> Floats:
    """Return the Gaussian kernel's gamma: the inverse of the total variance of the unit vectors."""
    mean = support.mean(axis=0)
    return np.array(1 / max(1 - mean @ mean, 0.05), dtype=np.float32)


def gaussian(cosines: Floats, gamma: Floats) -> Floats:
    """Turn cosines into the Gaussian kernel. It overwrites them, since the table is large."""
    cosines -= 1
    cosines *= gamma
    return np.exp(cosines, out=cosines)


@dataclass(frozen=True)
class WordRidge:
    """Ridge regression on the TF-IDF of words and word pairs. Its cost is linear in the examples."""

    terms: Ints
    """The hashed terms, ascending. `idf` and `weights` have a row for each, and a last one for every other term."""
    idf: Floats
    weights: Floats
    shares: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], labels: Ints, folds: Sequence[Ints]) -> tuple[Self, Floats]:
        """Return the ridge, and the cross-validated scores of the folds' rows, one fold after another."""
        starts, found = word_terms(texts)
        uses = np.bincount(found, minlength=TERMS)
        used = np.flatnonzero(uses)
        terms = np.sort(used[np.argsort(-uses[used], kind="stable")[:_MOST_TERMS]])
        idf, column_of = idf_of(uses[terms], len(texts)), np.full(TERMS, len(terms), dtype=np.int32)
        column_of[terms] = np.arange(len(terms))
        table = tf_idf(starts, column_of[found], idf)
        table.eliminate_zeros()
        targets, shares = _targets(labels)

        def weights_without(fold: Ints) -> Floats:
            rest = np.delete(np.arange(len(texts)), fold)
            return _solve(table[rest], targets[rest])

        *without, whole = map(weights_without, [*folds, np.arange(0)])
        held_out = np.concatenate([table[fold] @ weights for fold, weights in zip(folds, without, strict=True)])
        return cls(terms, idf, whole.astype(np.float16), shares), shares + held_out

    def score(self, texts: Sequence[str]) -> Floats:
        """Return `texts × classes`."""
        starts, found = word_terms(texts)
        columns = columns_of(found, self.terms)
        values = _unit_rows(self.idf[columns], starts)
        return self.shares + np.add.reduceat(self.weights[columns] * values[:, None], starts)


def word_terms(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Hash the texts' words and word pairs. Return each text's offset, and one flat array of their distinct terms.

    Every text also has the empty word, so that none is without terms.
    """
    counts, terms = map(np.concatenate, zip(*(_some_terms(texts[some]) for some in in_portions(texts)), strict=True))
    return np.cumsum(counts) - counts, terms


def gram_terms(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Return the texts' hashed n-grams, in the form that `word_terms` has."""
    rows, grams = grams_of(texts)
    return np.searchsorted(rows, np.arange(len(texts))), grams


def _some_terms(texts: Sequence[str]) -> tuple[Ints, Ints]:
    split = [[b"", *text.lower().encode().translate(_AS_SPACES).split()] for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(words) for words in split])
    words = np.fromiter(map(crc32, chain.from_iterable(split)), np.int64, len(rows))
    pairs = (words[:-1] * 1_000_003 >> 7) + words[1:] + 1
    within = rows[:-1] == rows[1:]
    found = np.sort(np.append(rows * TERMS + words % TERMS, (rows[1:] * TERMS + pairs % TERMS)[within]))
    distinct = found[np.diff(found, prepend=-1) > 0]
    return np.bincount(distinct // TERMS), (distinct % TERMS).astype(np.int32)


def idf_of(uses: Ints, texts: int) -> Floats:
    """Return each term's IDF, and last that of any term that the examples lack."""
    return np.asarray(1 + np.log((1 + texts) / (1 + np.append(uses, 0))), np.float32)


def columns_of(found: Ints, terms: Ints) -> Ints:
    """Return each found term's position in `terms`. All unknown terms share the column after the last."""
    columns = np.searchsorted(terms, found)
    return np.where(terms.take(columns, mode="clip") == found, columns, len(terms))


def tf_idf(starts: Ints, columns: Ints, idf: Floats) -> Any:
    """Return a sparse `texts × terms`. Unknown terms count toward a row's length of one, but are left at zero."""
    from scipy.sparse import csr_array

    values = _unit_rows(idf[columns], starts) * (columns < len(idf) - 1)
    return csr_array((values, columns, np.append(starts, len(columns))), shape=(len(starts), len(idf)))


def _unit_rows(values: Floats, starts: Ints) -> Floats:
    lengths = np.sqrt(np.add.reduceat(values**2, starts))
    scaled: Floats = values / np.repeat(lengths, np.diff(starts, append=len(values)))
    return scaled


def _solve(table: Any, targets: Floats) -> Floats:
    """Solve the dual, `(table @ table.T + penalty) @ dual = targets`, for all classes at once. Return the weights."""
    dual, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    size = np.einsum("ij,ij->j", residual, residual) + 1e-12
    for _ in range(_STEPS):
        image = table @ (table.T @ direction) + _PENALTY * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + 1e-12)
        dual += step * direction
        residual -= step * image
        size, before = np.einsum("ij,ij->j", residual, residual) + 1e-12, size
        direction = residual + size / before * direction
    weights: Floats = table.T @ dual
    return weights
