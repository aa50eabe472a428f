"""A class of a large workspace, whose examples are read from the file only when a query needs them."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from owl_core.memory.classes import SeenClass, Summary
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.memory.ngrams import Ngrams
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints
from owl_core.workspace.rows import from_blobs, read_class
from owl_core.workspace.statistics import Matchable, read_matchable, read_summarised

Later = Callable[[], AbstractContextManager[sqlite3.Connection]]
"""Begins a transaction in which a class's examples can be read."""


class StoredClass(SeenClass):
    def __init__(self, connection: sqlite3.Connection, version: int, summary: Summary, later: Later) -> None:
        listing = "SELECT id, name, name_vector, description FROM classes WHERE version = ?"
        id, name, name_vector, description = connection.execute(listing, [version]).fetchone()
        [vector] = from_blobs([name_vector])
        if len(vector) != len(summary.mean):
            raise ValueError("a summary doesn't fit its class")
        vars(self).update(id=id, name=name, name_vector=vector, description=description, summary=summary)
        self._version, self._later = version, later

    @lazy
    def whole(self) -> SeenClass:
        with self._later() as connection:
            return read_summarised(connection, self._version, self.summary)

    @lazy
    def _matchable(self) -> Matchable:
        if "whole" not in vars(self):
            with self._later() as connection:
                if alone := read_matchable(connection, self._version, self.summary):
                    return alone
        return Matchable(self.whole.neighbour_index, self.whole.ngrams)

    def _first(self, count: int) -> SeenClass:
        if "whole" in vars(self):
            return self.whole.first(count)
        with self._later() as connection:
            return read_class(connection, self._version, count)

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
