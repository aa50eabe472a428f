"""A class whose summary is at hand, and whose examples are read only when a query needs them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from owl_core.memory.classes import SeenClass, Summary
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.memory.ngrams import Ngrams
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints


class Matchable(NamedTuple):
    neighbour_index: NeighbourIndex
    ngrams: Ngrams


class StoredClass(SeenClass):
    def __init__(
        self,
        id: int,
        name: str,
        name_vector: Floats,
        description: str,
        summary: Summary,
        read_whole: Callable[[], SeenClass],
        read_matchable: Callable[[], Matchable | None],
        read_first: Callable[[int], SeenClass],
    ) -> None:
        vars(self).update(id=id, name=name, name_vector=name_vector, description=description, summary=summary)
        self._read_whole, self._read_matchable, self._read_first = read_whole, read_matchable, read_first

    @lazy
    def whole(self) -> SeenClass:
        return self._read_whole()

    @lazy
    def _matchable(self) -> Matchable:
        alone = None if "whole" in vars(self) else self._read_matchable()
        return alone or Matchable(self.whole.neighbour_index, self.whole.ngrams)

    def _first(self, count: int) -> SeenClass:
        return self.whole.first(count) if "whole" in vars(self) else self._read_first(count)

    @property
    def ids(self) -> Ints:
        return self.whole.ids

    @property
    def texts(self) -> Sequence[str]:
        return self.whole.texts

    @property
    def prepared(self) -> Sequence[str]:
        return self.whole.prepared

    @property
    def vectors(self) -> Floats:
        return self.neighbour_index.members

    @property
    def digests(self) -> Ints:
        return self.summary.digests

    @property
    def neighbour_index(self) -> NeighbourIndex:
        return self._matchable.neighbour_index

    @property
    def ngrams(self) -> Ngrams:
        return self._matchable.ngrams
