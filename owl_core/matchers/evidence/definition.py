"""The features and their order, in numpy. The C++ kernel must give the same values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from owl_core.matchers.evidence.candidates import VOTERS, Listed, against_rivals, vote
from owl_core.memory import SHORTLIST, Memory, Space
from owl_core.memory.ngrams import GRAMS, Ngrams, grams_of, signatures
from owl_core.utils.arrays import unit
from owl_core.utils.types import Floats, Ints

# Counts are capped near the largest that meta-training meets, since a network can't be trusted beyond them.
_LARGEST_CLASS = 100
_MOST_CLASSES = 120

_RANK_SOFTNESS = 0.02  # A hard rank would jump on a rounding error.
_VOTE_GAMMA = 1.5


def from_numpy(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    features = [feature for _, some in by_kind(memory, texts, queries, candidates, k, background) for feature in some]
    stacked = np.empty((len(features), *candidates.shape), dtype=np.float32)
    for layer, feature in zip(stacked, features, strict=True):
        layer[:] = feature
    return stacked.transpose(1, 2, 0)


def by_kind(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the features in groups, each with the name of its kind of evidence, by which an ablation selects it."""
    listed, whitened = Listed(candidates), memory.whitened.project(queries)
    white = Meaning(memory.whitened, unit(whitened), listed, k)
    yield from Meaning(memory.unwhitened, queries, listed, k).features()
    for kind, features in white.features():
        yield f"whitened {kind}", features
    yield "whitened centre", mahalanobis(memory.whitened, whitened, candidates)
    yield "whitened vote", white.vote()
    yield from shared_grams(memory, texts, listed)
    yield "setting", list(setting(memory).T[:, candidates])
    yield "gibberish", [gibberish(queries, background)]


def setting(memory: Memory) -> Floats:
    """Return the features that depend on no query, such as class sizes, as `classes × features`."""
    sizes, unwhitened = np.minimum(memory.sizes, _LARGEST_CLASS).astype(np.float32), memory.unwhitened
    classes = min(len(sizes), _MOST_CLASSES)
    of_sizes = [np.log(sizes).mean(), np.mean(sizes == 1), np.log(classes), 1 / classes, memory.shrinkage]
    of_meaning = [
        unwhitened.between_centres,
        unwhitened.name_fits.sum() / max(1, unwhitened.named.sum()),
        *memory.mean_tightness,
    ]
    features = np.broadcast_arrays(np.log(sizes), 1 / sizes, unwhitened.named, *of_sizes, *of_meaning)
    return np.stack(features, axis=1, dtype=np.float32)


def gibberish(queries: Floats, background: Floats) -> Floats:
    nearest: Floats = (queries @ background.T).max(axis=1, keepdims=True)
    return nearest


class Meaning:
    """Compares unit query vectors with their candidate classes in one space, whitened or not."""

    def __init__(self, space: Space, queries: Floats, listed: Listed, k: int) -> None:
        self._space, self._queries, self._listed, self._k = space, queries, listed, k
        self._indexes = [space.neighbour_index(index) for index in listed.involved]
        self._members = [index.members for index in self._indexes]
        self._nearest = listed.nearest(queries, self._members, lambda some, points: some @ points.T, max(k, VOTERS))

    def features(self) -> Iterator[tuple[str, list[Floats]]]:
        space, queries, candidates = self._space, self._queries, self._listed.candidates
        cosines, centres = self._nearest.similarities[..., : self._k], space.centres[candidates]
        nearness, to_centre = cosines.sum(axis=2) / self._k, np.matvec(centres, queries)
        to_name, to_both = (np.matvec(points[candidates], queries) for points in (space.names, space.named_centres))
        margins = against_rivals(cosines[..., 0], nearness, to_centre, to_name, to_both)
        to_any = queries @ space.some_centres.T
        yield "neighbours", [*cosines.transpose(2, 0, 1)[1:], *margins[:6]]
        yield "standard", self._standards(to_centre, nearness)
        yield "centre", [*margins[6:9], _crowding(centres), to_any.mean(axis=1)[:, None], to_any.std(axis=1)[:, None]]
        yield "name", [*margins[9:], space.name_fits[candidates]]

    def vote(self) -> list[Floats]:
        nearest = replace(self._nearest, similarities=_gaussian(self._nearest.similarities))
        return vote(self._listed, self._members, nearest, lambda voters: _gaussian(voters @ voters.mT))

    def _standards(self, to_centre: Floats, nearness: Floats) -> list[Floats]:
        """Return the query's rank among a class's members, by centre and by neighbours, and the class's tightness."""
        standards, places = [index.tightness(self._k) for index in self._indexes], self._listed.places
        counts = np.array([len(each.to_centre) for each in standards], dtype=np.float32)
        members = np.full((len(standards), 2, int(counts.max())), np.inf, dtype=np.float32)
        for row, each in zip(members, standards, strict=True):
            row[:, : len(each.to_centre)] = each.to_centre, each.to_neighbours
        slope = 0.5 / _RANK_SOFTNESS
        gaps = (members * -slope)[places]
        gaps += slope * np.stack([to_centre, nearness], axis=2)[..., None]
        beaten = (np.tanh(gaps, out=gaps).sum(axis=3) + gaps.shape[3]) / 2
        ranks = (beaten + 0.5) / (counts[places, None] + 1)  # Drawn toward a half where members are few.
        summaries = np.array([each.summary for each in standards])[places]
        return [*ranks.transpose(2, 0, 1), *summaries.transpose(2, 0, 1)]


def mahalanobis(white: Space, whitened: Floats, candidates: Ints) -> list[Floats]:
    means, squared_length = white.means[candidates], np.vecdot(whitened, whitened)[:, None]
    squared_distance = squared_length - 2 * np.matvec(means, whitened) + np.vecdot(means, means)
    return [np.log(squared_length), *against_rivals(-np.log(np.maximum(squared_distance, 0) + 0.1))]


def _gaussian(cosines: Floats) -> Floats:
    similarities: Floats = np.exp(_VOTE_GAMMA * (cosines - 1))
    return similarities


def _crowding(centres: Floats) -> Floats:
    """Return the cosine from each centre, `queries × candidates × dimension`, to the nearest other on the shortlist."""
    cosines = np.vecdot(centres[:, :, None], centres[:, None, :SHORTLIST])
    nearest: Floats = (cosines * (1 - np.eye(*cosines.shape[1:], dtype=np.float32))).max(axis=2, initial=0)
    return nearest


def shared_grams(memory: Memory, texts: Sequence[str], listed: Listed) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the features of the n-grams that a text shares with a class, weighted by their IDF over the classes.

    Inside, arrays have a row for each gram of each text and a column per candidate.
    """
    vocabulary = memory.vocabulary
    rows, grams = grams_of(texts)
    starts = np.searchsorted(rows, np.arange(len(texts)))

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)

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
