"""Choosing the texts that are most worth labelling: those whose labels would tell most about the uncertain ones.

This is transductive experimental design (Yu, Bi and Tresp, 2006), with each text weighted by its uncertainty.
"""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.decision.near_copies import NEAR_COPY, copy_keys
from owl_core.errors import OwlError
from owl_core.matchers import Scores
from owl_core.preparation import prepare
from owl_core.utils.arrays import even_pieces
from owl_core.utils.text import digests, is_blank
from owl_core.utils.types import Flags, Floats, Ints

POOL = 2000
_MOST_STORED, _MOST_PLANNED, _SCORED_AT_ONCE = 1500, 400, 512
_GAMMA, _NOISE = 2, 1  # Of the Gaussian process: its kernel's width, and its noise variance.
_LEAST_WORTH = 0.1  # The weight of a text that is just like the counter-examples.
_LEAST_DOUBT = 0.001  # Where nothing is in doubt, the texts are still spread out.


def suggest(judge: Judge, texts: Sequence[str], vectors: Floats, count: int, known: Ranking | None = None) -> list[int]:
    """Return the positions of `count` texts, most worth labelling first. `known` has their answers, if at hand.

    Repeats and near copies, checked texts and blanks come last, in that order.
    """
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
        raise OwlError(f"The number of texts to suggest must be a whole number from 0 up, not {count!r}. Try 20.")
    hashes = digests(texts)
    lateness = np.where(list(map(is_blank, texts)), 2, judge.is_checked(hashes))
    ranked = np.lexsort([hashes, -lateness])  # A checked text stands for its near copies, so that none is asked about.
    _, first, copies = np.unique(copy_keys(texts)[ranked], return_index=True, return_counts=True)
    first = ranked[first]
    is_new = lateness[first] == 0
    order, weights = _sampled(hashes[first[is_new]], copies[is_new])
    new = first[is_new][order]
    if count and len(pool := new[:POOL]):
        if known:
            candidates, chances = known.candidates[pool], known.chances[pool]
        else:
            candidates, chances = _likeliest(judge, [texts[row] for row in pool], vectors[pool])
        shares = _shares(candidates, chances)
        doubt = 1 - sureness(chances, judge.threshold) if judge.checks else 1 - (shares**2).sum(axis=1)
        new[:POOL] = pool[_planned(judge, vectors[pool], shares, doubt, weights, count)]
    is_repeat = ~np.isin(np.arange(len(texts)), first)
    rest = np.lexsort([hashes, is_repeat, lateness])[len(new) :]
    return list(np.append(new, rest)[:count].tolist())


def sureness(chances: Floats, threshold: float) -> Floats:
    """Return how sure each multi-label answer is, from its probabilities as `texts × classes`.

    An answer is surer the further all its probabilities are from the threshold.
    """
    centred = np.interp(chances, (0, threshold + 1e-9, 1), (0, 0.5, 1))
    return np.asarray(np.maximum(centred, 1 - centred).prod(axis=1))


def _sampled(hashes: Ints, copies: Ints) -> tuple[Ints, Floats]:
    """Order distinct texts by priority sampling, and return how many rows each of the first `POOL` stands for."""
    keys = (hashes / 2.0**64 + 0.5) / copies
    order = np.argsort(keys, kind="stable")
    least = 1 / keys[order[POOL]] if len(order) > POOL else 1
    return order, np.maximum(copies[order[:POOL]], least)


def _likeliest(judge: Judge, texts: list[str], vectors: Floats) -> tuple[Ints, Floats]:
    """Return the candidate classes and their probabilities as `texts × candidates`, from the scorer alone for speed."""
    if not judge.memory.classes:
        return np.full((len(texts), 1), -1), np.zeros((len(texts), 1))
    pieces = even_pieces(len(texts), _SCORED_AT_ONCE)
    scores = Scores.joined([judge.scorer.score(list(map(prepare, texts[rows])), vectors[rows]) for rows in pieces])
    return scores.candidates, scores.chances() if judge.checks else scores.shares


def _shares(candidates: Ints, chances: Floats) -> Floats:
    """Spread the candidates' probabilities over `texts × classes`, and scale each row to sum to one."""
    classes, columns = np.unique(candidates, return_inverse=True)
    table = np.zeros((len(candidates), len(classes)), np.float32)
    np.put_along_axis(table, columns.reshape(candidates.shape), chances + 1e-12, axis=1)
    shares: Floats = table / table.sum(axis=1, keepdims=True)
    return shares


def _planned(judge: Judge, vectors: Floats, shares: Floats, doubt: Floats, copies: Floats, count: int) -> Ints:
    """Order the texts greedily, so that each label most reduces the weighted variance that the earlier ones leave."""
    covariance, no_class, is_copy = _posterior(judge, vectors)
    covariance *= np.sqrt(shares) @ np.sqrt(shares).T  # A label says little of texts that are torn between others.
    doubt, worth = np.maximum(doubt, _LEAST_DOUBT), np.clip(1 - no_class, _LEAST_WORTH, 1)
    weights = (doubt * worth * copies / copies.mean()).astype(np.float32)
    reach, variance = covariance**2 @ weights, covariance.diagonal().copy()
    steps = np.zeros((min(count, len(vectors), _MOST_PLANNED), len(vectors)), np.float32)
    chosen: list[int] = []
    for step in steps:  # The covariance is by now less `steps.T @ steps`, which is never formed.
        if is_copy.all():
            break
        chosen.append(row := int(np.where(is_copy, -np.inf, worth * reach / (variance + _NOISE)).argmax()))
        change = (covariance[row] - steps[:, row] @ steps) / math.sqrt(variance[row] + _NOISE)
        weighted = weights * change
        reach += change**2 * (change @ weighted) - 2 * change * (covariance @ weighted - steps @ weighted @ steps)
        variance -= change**2
        step[:] = change
        is_copy |= vectors @ vectors[row] > NEAR_COPY
        is_copy[row] = True
    rest = np.lexsort([-weights, is_copy])
    return np.append(np.array(chosen, np.int64), rest[~np.isin(rest, chosen)])


def _posterior(judge: Judge, vectors: Floats) -> tuple[Floats, Floats, Flags]:
    """Fit a Gaussian process to the checked texts.

    Return the covariance that it leaves, `texts × texts`, how far each text is like the counter-examples, from about 0
    to 1, and whether it is a near copy of a stored one.
    """
    stored, is_counter_example = _stored(judge, vectors.shape[1])
    mean = vectors.mean(axis=0)
    gamma = _GAMMA / max(1 - float(mean @ mean), 0.05)

    def kernel(cosines: Floats) -> Floats:
        return np.asarray(np.exp(gamma * (cosines - 1)))

    cosines = stored @ vectors.T
    factor = np.linalg.cholesky(kernel(stored @ stored.T) + _NOISE * np.eye(len(stored), dtype=np.float32))
    root = np.linalg.inv(factor)
    explained = root @ kernel(cosines)
    no_class = root @ is_counter_example @ explained
    is_copy = np.asarray((cosines > NEAR_COPY).any(axis=0))
    return kernel(vectors @ vectors.T) - explained.T @ explained, no_class, is_copy


def _stored(judge: Judge, dimension: int) -> tuple[Floats, Floats]:
    """Return the vectors of the checked texts, or of a fair sample, and 1 for each that is a counter-example."""
    memory, guesses = judge.memory, judge.guesses
    others = judge.counter_examples.only(np.flatnonzero(~guesses.among(judge.counter_examples)))
    share = min(1, _MOST_STORED / max(1, memory.sizes.sum() + len(others.texts)))
    counts = np.diff(np.floor(share * memory.sizes.cumsum()), prepend=0).astype(int).tolist()
    examples = [
        seen.vectors[np.flatnonzero(~guesses.among(seen))[: min(count, seen.examples)]]
        for seen, count in zip(memory.classes, counts, strict=True)
        if count
    ]
    of_no_class = others.vectors[np.argsort(others.digests)[: int(share * len(others.texts))]].reshape(-1, dimension)
    vectors = np.concatenate([of_no_class, *examples])
    return vectors, (np.arange(len(vectors)) < len(of_no_class)).astype(np.float32)
