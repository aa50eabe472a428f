"""The ranker's first step: the few classes that a query could belong to, found exactly or, among many, by faiss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.memory.space import Space
from owl_core.utils.arrays import top_indices, unit
from owl_core.utils.types import Floats, Ints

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
