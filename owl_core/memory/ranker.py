"""Distances between texts and classes, and the search for the few classes that a query could belong to."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.utils.arrays import top_indices, unit
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints

_CENTRES_SAMPLED = 256


class Space:
    """Class centres and names as `classes × dimension`, and each class's members on demand.

    Every change to the memory moves the whitening. A class's members are therefore whitened only once a query
    shortlists it, which keeps the cost of a change independent of the number of examples.
    """

    def __init__(self, classes: Sequence[SeenClass], whitening: Floats | None = None) -> None:
        self._classes = classes
        self._whitening = whitening
        self._indexes: dict[int, NeighbourIndex] = {}
        self.means = self.project(np.array([seen.summary.mean for seen in classes]))
        self.centres = unit(self.means)
        names = self.project(np.array([seen.name_vector for seen in classes]))
        self.names = unit(names)
        sizes = np.array([len(seen) for seen in classes], dtype=np.float32)
        self.named_centres = unit(sizes[:, None] * self.means + names)
        """The centres, with each class's name counted as one more of its examples."""

    def project(self, vectors: Floats) -> Floats:
        """Carry the encoder's vectors into this space. They are no longer of unit length."""
        return vectors if self._whitening is None else vectors @ self._whitening

    @property
    def whitening(self) -> Floats:
        """The upper triangular matrix that `project` multiplies by."""
        return np.eye(self.means.shape[1], dtype=np.float32) if self._whitening is None else self._whitening

    def neighbour_index(self, index: int) -> NeighbourIndex:
        if self._whitening is None:
            return self._classes[index].neighbour_index
        if index not in self._indexes:
            self._indexes[index] = NeighbourIndex(unit(self.project(self._classes[index].vectors)))
        return self._indexes[index]

    @lazy
    def some_centres(self) -> Floats:
        """A sample of at most 256 centres, taken at even steps through the sorted classes."""
        return self.centres[:: math.ceil(len(self.centres) / _CENTRES_SAMPLED)].copy()

    @lazy
    def between_centres(self) -> float:
        """The mean cosine between two classes' centres."""
        total, count = self.centres.sum(axis=0), len(self.centres)
        return float(total @ total - count) / max(1, count * (count - 1))

    @lazy
    def named(self) -> Floats:
        """1 for each class whose name has a meaning, and 0 for the others."""
        return np.array(self.names.any(axis=1), dtype=np.float32)

    @lazy
    def name_fits(self) -> Floats:
        """The cosine between each class's name and its centre."""
        fits: Floats = np.vecdot(self.names, self.centres)
        return fits


SHORTLIST = 8
APPROXIMATE_FROM = 2500  # classes
_CENTRES_FETCHED, _OUTPOSTS_FETCHED = 64, 32


class Search(ABC):
    """Shortlists classes by their centres and by their outposts, the members that lie farthest from a centre."""

    def __init__(self, classes: Sequence[SeenClass], unwhitened: Space, white: Space) -> None:
        self._unwhitened, self._white = unwhitened, white
        self._outposts = np.concatenate([seen.summary.outposts for seen in classes])
        self._owners = np.repeat(np.arange(len(classes)), [len(seen.summary.outposts) for seen in classes])

    def shortlist(self, queries: Floats) -> Ints:
        """Return each query's likeliest classes, best first: the nearest centres, and the nearest outpost's class."""
        options, nearness = self._near_centres(queries, unit(self._white.project(queries)))
        listed = np.take_along_axis(options, top_indices(nearness, SHORTLIST), axis=1)
        if len(self._unwhitened.centres) > SHORTLIST:
            owner = self._owners[self._nearest_outpost(queries)]
            listed[:, -1] = np.where((listed == owner[:, None]).any(axis=1), listed[:, -1], owner)
        return listed

    @abstractmethod
    def _near_centres(self, queries: Floats, whitened: Floats) -> tuple[Ints, Floats]:
        """Return some classes for each query, and how near their centres are, both `queries × options`."""

    @abstractmethod
    def _nearest_outpost(self, queries: Floats) -> Ints: ...


class ExactSearch(Search):
    """Compares a query with every centre and every outpost."""

    def __init__(self, classes: Sequence[SeenClass], unwhitened: Space, white: Space) -> None:
        super().__init__(classes, unwhitened, white)
        self._directions = unit(self._outposts.astype(np.float32))

    def _near_centres(self, queries: Floats, whitened: Floats) -> tuple[Ints, Floats]:
        nearness = queries @ self._unwhitened.named_centres.T + whitened @ self._white.named_centres.T
        return np.broadcast_to(np.arange(nearness.shape[1]), nearness.shape), nearness

    def _nearest_outpost(self, queries: Floats) -> Ints:
        nearest: Ints = (queries @ self._directions.T).argmax(axis=1)
        return nearest


class FaissSearch(Search):
    """Fetches centres by the unwhitened cosine and outposts by their signs alone, and ranks only those exactly.

    Neither index is trained, so a change rebuilds them quickly, and answers don't depend on the order of changes.
    """

    def __init__(self, classes: Sequence[SeenClass], unwhitened: Space, white: Space) -> None:
        import faiss  # Only here: on macOS it can crash a process that also loads torch.

        super().__init__(classes, unwhitened, white)
        self._centres = faiss.index_factory(self._outposts.shape[1], "SQfp16", faiss.METRIC_INNER_PRODUCT)
        self._centres.add(self._unwhitened.named_centres)
        signs = np.packbits(self._outposts > 0, axis=1)
        self._signs = faiss.IndexBinaryFlat(8 * signs.shape[1])
        self._signs.add(signs)

    def _near_centres(self, queries: Floats, whitened: Floats) -> tuple[Ints, Floats]:
        options = _search(self._centres, queries, _CENTRES_FETCHED)
        unwhitened, white = (space.named_centres[options] for space in (self._unwhitened, self._white))
        return options, np.matvec(unwhitened, queries) + np.matvec(white, whitened)

    def _nearest_outpost(self, queries: Floats) -> Ints:
        options = _search(self._signs, np.packbits(queries > 0, axis=1), _OUTPOSTS_FETCHED)
        cosines = np.matvec(unit(self._outposts[options].astype(np.float32)), queries)
        nearest: Ints = options[np.arange(len(queries)), cosines.argmax(axis=1)]
        return nearest


def _search(index: Any, queries: Floats | Ints, count: int) -> Ints:
    """Search on this thread alone. OWL spreads the queries itself, and faiss's threads would fight numpy's."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        found: Ints = index.search(queries, min(count, index.ntotal))[1]
    finally:
        faiss.omp_set_num_threads(threads)
    return found


def search_for(classes: Sequence[SeenClass], unwhitened: Space, white: Space) -> Search:
    return (ExactSearch if len(classes) < APPROXIMATE_FROM else FaissSearch)(classes, unwhitened, white)
