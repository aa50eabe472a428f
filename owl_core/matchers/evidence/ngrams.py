"""Evidence from spelling: the n-grams that a text shares with a class, weighted by their IDF over the classes."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from owl_core.matchers.evidence.candidates import VOTERS, Listed, against_rivals, vote
from owl_core.memory import Memory
from owl_core.memory.ngrams import GRAMS, Ngrams, grams_of, signatures
from owl_core.utils.types import Floats, Ints


def shared_grams(memory: Memory, texts: Sequence[str], listed: Listed) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the n-gram features. Inside, arrays have a row for each gram of each text and a column per candidate."""
    vocabulary = memory.vocabulary
    rows, grams = grams_of(texts)
    starts = np.searchsorted(rows, np.arange(len(texts)))

    def total(values: Floats) -> Floats:
        sums: Floats = np.add.reduceat(values, starts)
        return sums

    classes, place = [memory.classes[at] for at in listed.involved], listed.places
    counts, in_name = _look_up([seen.ngrams for seen in classes], place[rows], grams)
    profiles = np.array([vocabulary.profile(seen) for seen in classes], dtype=np.float32)
    size, length, name_weight, singles = profiles[place].transpose(2, 0, 1)
    shares, idf = counts / size[rows], vocabulary.rarity[grams, None]
    weight = total(idf**2)
    cosine = total(idf**2 * np.sqrt(shares)) / (np.sqrt(weight) * length)
    coverage = total(idf**2 * counts / (counts + 0.5)) / weight
    lengths = np.diff(starts, append=len(rows)).astype(np.float32)[:, None]
    yield "ngrams", against_rivals(cosine, coverage)
    yield "ngrams", [np.log1p(lengths), total(vocabulary.unused[grams, None]) / lengths, singles, vocabulary.singles]
    yield "name ngrams", against_rivals(total(idf * in_name) / name_weight)
    members = [seen.ngrams.signatures for seen in classes]
    nearest = listed.nearest(signatures(rows, grams), members, _cosines, VOTERS)
    yield "ngrams vote", vote(listed, members, nearest, _cosines_among)


def _cosines(some: Ints, others: Ints) -> Floats:
    """Compare signatures as sets of bits, `some × others`."""
    shared = np.bitwise_count(some.T[:-1, :, None] & others.T[:-1, None]).sum(axis=0, dtype=np.uint16)
    cosines: Floats = shared / np.sqrt(some[:, -1:] * others[:, -1], dtype=np.float32)
    return cosines


def _cosines_among(voters: Ints) -> Floats:
    """Turn `queries × voters × words` into `queries × voters × voters`, comparing each pair once."""
    words, (one, other) = np.ascontiguousarray(voters.T), _pairs(voters.shape[1])
    shared = np.zeros((len(one), len(voters)), dtype=np.uint16)
    for word in words[:-1]:  # One at a time, so that the pairs stay in the processor's cache.
        shared += np.bitwise_count(word[one] & word[other])
    sizes = np.sqrt(words[-1], dtype=np.float32)
    cosines = np.ones((voters.shape[1], voters.shape[1], len(voters)), dtype=np.float32)
    cosines[one, other] = cosines[other, one] = shared / (sizes[one] * sizes[other])
    return np.ascontiguousarray(cosines.T)


@cache
def _pairs(count: int) -> tuple[Ints, ...]:
    return np.triu_indices(count, 1)


def _look_up(classes: Sequence[Ngrams], places: Ints, grams: Ints) -> tuple[Floats, Ints]:
    """Return how many of a class's texts have a gram, and whether its name has. `places` index into `classes`."""
    wanted = np.flatnonzero(np.bincount(grams))
    columns = np.full(GRAMS, len(wanted), dtype=np.int32)  # Grams that no text has all go to one spare column.
    columns[wanted] = np.arange(len(wanted))
    table = np.zeros((len(classes), len(wanted) + 1), dtype=np.uint8)
    for row, ngrams in zip(table, classes, strict=True):
        row[columns.take(ngrams.grams)] = ngrams.counts * 2 + ngrams.in_name
    found = table.take(places * table.shape[1] + columns[grams, None])
    return (found >> 1).astype(np.float32), found & 1
