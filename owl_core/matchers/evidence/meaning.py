"""Evidence from the encoder's vectors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from owl_core.matchers.evidence.candidates import VOTERS, Listed, against_rivals, vote
from owl_core.memory import SHORTLIST, Space
from owl_core.utils.types import Floats, Ints

_RANK_SOFTNESS = 0.02  # A hard rank would jump on a rounding error.
_VOTE_GAMMA = 1.5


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
