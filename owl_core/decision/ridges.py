"""Ridge regressions from an example to its class, one on vectors and one on words.

The examples come one class after another, and every class has some.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np

from owl_core.utils.arrays import top_values
from owl_core.utils.text import in_portions
from owl_core.utils.types import Floats, Ints

_PENALTY = 0.6
NEIGHBOURS = 3
PARAPHRASE = 0.8, 0.95  # Cosines, from no paraphrase to a close one.

TERMS = 2**20  # Words and word pairs are hashed into this many.
_MOST_TERMS = 2**15  # The commonest get a weight.
_STEPS = 8  # Of conjugate gradients. More change no score that matters.
_PUNCTUATION = string.punctuation.replace("_", "").encode()
_AS_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


class VectorScores(NamedTuple):
    ridge: Floats
    """`queries × classes`"""
    paraphrase: Floats
    """`queries × classes`: from 0 to 1, how nearly a query repeats one of the class's examples."""
    nearness: Floats
    """Each query's mean cosine to its nearest few examples."""


@dataclass(frozen=True)
class VectorRidge:
    """Kernel ridge regression with a Gaussian kernel as wide as the examples are spread."""

    support: Floats
    labels: Ints
    weights: Floats
    shares: Floats
    sharpness: Floats

    @classmethod
    def fit(cls, support: Floats, labels: Ints) -> tuple[Self, VectorScores]:
        """Return the ridge, and what `score` gives each of the support's examples when that one is left out."""
        (targets, shares), sharpness, cosines = _targets(labels), sharpness_for(support), support @ support.T
        np.fill_diagonal(cosines, -1)
        neighbours = _neighbours(cosines, labels)
        kernel = gaussian(cosines, sharpness)
        np.fill_diagonal(kernel, 1 + _PENALTY)
        root = inverse_root(kernel)
        weights = root @ (root.T @ targets)
        left_out = shares + targets - weights / np.einsum("ij,ij->i", root, root)[:, None]
        return cls(support, labels, weights, shares, sharpness), VectorScores(left_out, *neighbours)

    def score(self, queries: Floats) -> VectorScores:
        cosines = queries @ self.support.T
        neighbours = _neighbours(cosines, self.labels)
        return VectorScores(self.shares + gaussian(cosines, self.sharpness) @ self.weights, *neighbours)


def inverse_root(kernel: Floats) -> Floats:
    """Return `root`, so that the kernel's inverse is `root @ root.T`. The kernel is overwritten."""
    from scipy.linalg import cholesky, get_lapack_funcs

    factor = cholesky(kernel.T, overwrite_a=True, check_finite=False)
    root: Floats = get_lapack_funcs("trtri", [factor])(factor, overwrite_c=True)[0]
    return root


def _targets(labels: Ints) -> tuple[Floats, Floats]:
    """Return one-hot classes, `examples × classes`, less each class's share, and those shares."""
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    shares = one_hot.mean(axis=0)
    return one_hot - shares, shares


def _neighbours(cosines: Floats, labels: Ints) -> tuple[Floats, Floats]:
    by_class = np.maximum.reduceat(cosines, np.flatnonzero(np.diff(labels, prepend=-1)), axis=1)
    return np.interp(by_class, PARAPHRASE, (0, 1)), top_values(cosines, NEIGHBOURS).mean(axis=1)


def sharpness_for(support: Floats) -> Floats:
    mean = support.mean(axis=0)
    return np.array(1 / max(1 - mean @ mean, 0.05), dtype=np.float32)


def gaussian(cosines: Floats, sharpness: Floats) -> Floats:
    """Work in place, since the table is large."""
    cosines -= 1
    cosines *= sharpness
    return np.exp(cosines, out=cosines)


@dataclass(frozen=True)
class WordRidge:
    """Ridge regression on the TF-IDF of words and word pairs. Its cost is linear in the examples."""

    terms: Ints
    """In ascending order. `rarity` and `weights` have a row for each, and a last one for every other term."""
    rarity: Floats
    weights: Floats
    shares: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], labels: Ints, folds: Sequence[Ints]) -> tuple[Self, Floats]:
        """Return the ridge, and the scores of the folds' rows, one fold after another, each from a fit without it."""
        starts, found = word_terms(texts)
        uses = np.bincount(found, minlength=TERMS)
        used = np.flatnonzero(uses)
        terms = np.sort(used[np.argsort(-uses[used], kind="stable")[:_MOST_TERMS]])
        rarity, column_of = rarity_of(uses[terms], len(texts)), np.full(TERMS, len(terms), dtype=np.int32)
        column_of[terms] = np.arange(len(terms))
        table = tf_idf(starts, column_of[found], rarity)
        table.eliminate_zeros()
        targets, shares = _targets(labels)

        def weights_without(fold: Ints) -> Floats:
            rest = np.delete(np.arange(len(texts)), fold)
            return _solve(table[rest], targets[rest])

        *without, whole = map(weights_without, [*folds, np.arange(0)])
        held_out = np.concatenate([table[fold] @ weights for fold, weights in zip(folds, without, strict=True)])
        return cls(terms, rarity, whole.astype(np.float16), shares), shares + held_out

    def score(self, texts: Sequence[str]) -> Floats:
        """Return `texts × classes`."""
        starts, found = word_terms(texts)
        columns = columns_of(found, self.terms)
        values = _unit_rows(self.rarity[columns], starts)
        scores: Floats = self.shares + np.add.reduceat(self.weights[columns] * values[:, None], starts)
        return scores


def word_terms(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Return where each text's distinct terms start, and those terms. Every text has the empty word at least."""
    counts, terms = map(np.concatenate, zip(*(_some_terms(texts[some]) for some in in_portions(texts)), strict=True))
    return np.cumsum(counts) - counts, terms


def _some_terms(texts: Sequence[str]) -> tuple[Ints, Ints]:
    split = [[b"", *text.lower().encode().translate(_AS_SPACES).split()] for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(words) for words in split])
    words = np.fromiter(map(crc32, chain.from_iterable(split)), np.int64, len(rows))
    pairs = (words[:-1] * 1_000_003 >> 7) + words[1:] + 1
    within = rows[:-1] == rows[1:]
    found = np.sort(np.append(rows * TERMS + words % TERMS, (rows[1:] * TERMS + pairs % TERMS)[within]))
    distinct = found[np.diff(found, prepend=-1) > 0]
    return np.bincount(distinct // TERMS), (distinct % TERMS).astype(np.int32)


def rarity_of(uses: Ints, texts: int) -> Floats:
    """Return each term's IDF, and last that of any term that the examples lack."""
    return np.asarray(1 + np.log((1 + texts) / (1 + np.append(uses, 0))), np.float32)


def columns_of(found: Ints, terms: Ints) -> Ints:
    columns = np.searchsorted(terms, found)
    return np.where(terms.take(columns, mode="clip") == found, columns, len(terms))


def tf_idf(starts: Ints, columns: Ints, rarity: Floats) -> Any:
    """Return a sparse `texts × terms`. Unknown terms count toward a row's length of one, but are left at zero."""
    from scipy.sparse import csr_array

    values = _unit_rows(rarity[columns], starts) * (columns < len(rarity) - 1)
    return csr_array((values, columns, np.append(starts, len(columns))), shape=(len(starts), len(rarity)))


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
