"""Reading a workspace's live rows into a snapshot."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from owl_core.errors import OwlError
from owl_core.memory.checks import Checks
from owl_core.memory.classes import SeenClass, Unlabelled, UnlabelledTable
from owl_core.memory.memory import Memory
from owl_core.workspace.database import Database
from owl_core.workspace.lazy_class import StoredClass
from owl_core.workspace.rows import LIVE_AT, Settings, from_blobs, from_prepared_column, read_checks, read_class
from owl_core.workspace.statistics import read_matchable, read_summarised, read_summary, read_totals

A = TypeVar("A")
T = TypeVar("T")

READ_WHOLE_BELOW = 50_000  # examples
_NO_TEXTS = Unlabelled()


@dataclass(frozen=True)
class Snapshot:
    """A workspace at one revision."""

    revision: int
    settings: Settings
    memory: Memory
    counter_examples: Unlabelled
    model: bytes | None = None
    """The file of the trained model that is switched on, if any."""
    contents_revision: int = 0
    """The revision that last touched what the fit follows from: memory, counter-examples, encoder and model."""
    fit: bytes | None = None
    """The stored fit of exactly these contents, if there is one."""
    checks: Checks | None = None
    """None in a single-label workspace."""

    @property
    def encoder_is_open(self) -> bool:
        """Whether the next examples may choose the encoder: nobody has named one, and they are the first."""
        chosen = self.settings.encoder_named or self.model is not None
        return not chosen and not any(seen.examples for seen in self.memory.classes)


class Reader:
    """Keeps the last snapshot, and reads only the classes that have changed since.

    A large workspace's classes are read when they are needed, each inside a `reading()`.
    """

    def __init__(self, database: Database, reading: Callable[[], AbstractContextManager[object]]) -> None:
        self._database, self._reading = database, reading
        self._forget()

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._database.connection

    def _forget(self) -> None:
        self._snapshot = Snapshot(-1, Settings(), Memory(), _NO_TEXTS)
        self._classes: dict[int, SeenClass] = {}
        self._unlabelled: dict[UnlabelledTable, tuple[list[int], Unlabelled]] = {}
        self._model_version: int | None = None
        self._fit_version: int | None = None

    def snapshot(self) -> Snapshot:
        """Call inside a transaction, before it has written anything."""
        listing = "SELECT latest, of_contents, (SELECT max(version) FROM fit) FROM revisions"
        revision, of_contents, fit_version = self._connection.execute(listing).fetchone()
        try:
            if revision != self._snapshot.revision:
                settings = self._connection.execute("SELECT name, value FROM settings WHERE removed IS NULL")
                chosen = Settings(**{name: json.loads(value) for name, value in settings})
                contents = self._memory(), self.unlabelled("counter_examples"), self._model()
                is_known = of_contents == self._snapshot.contents_revision and self._snapshot.revision >= 0
                checks = self._snapshot.checks if is_known else read_checks(self._connection, chosen, revision)
                self._snapshot = Snapshot(revision, chosen, *contents, of_contents, self._snapshot.fit, checks)
            if fit_version != self._fit_version:
                row = self._connection.execute("SELECT contents FROM fit WHERE version = ?", [fit_version]).fetchone()
                self._snapshot, self._fit_version = replace(self._snapshot, fit=row[0] if row else None), fit_version
        except BaseException:  # Even Ctrl-C: the parts that were read must not pass for those of the old snapshot.
            self._forget()
            raise
        return self._snapshot

    def unlabelled(self, name: UnlabelledTable) -> Unlabelled:
        live = f"FROM {name} WHERE removed IS NULL"
        versions = self._connection.execute(f"SELECT version {live}").fetchall()
        if not versions:
            return _NO_TEXTS
        if name not in self._unlabelled or self._unlabelled[name][0] != versions:
            self._unlabelled[name] = versions, _unlabelled(self._connection, live, {})
        return self._unlabelled[name][1]

    def _model(self) -> bytes | None:
        [version] = self._connection.execute("SELECT max(version) FROM models WHERE removed IS NULL").fetchone()
        if version == self._model_version:
            return self._snapshot.model
        self._model_version = version
        row = self._connection.execute("SELECT contents FROM models WHERE version = ?", [version]).fetchone()
        return row[0] if row else None

    def _memory(self) -> Memory:
        live = [version for [version] in self._connection.execute("SELECT version FROM classes WHERE removed IS NULL")]
        if set(live) == set(self._classes):
            return self._snapshot.memory
        [examples] = self._connection.execute("SELECT total(size) FROM summaries").fetchone()
        whole = examples < READ_WHOLE_BELOW
        classes = {version: self._classes.get(version) or self._class(version, whole) for version in live}
        totals = read_totals(self._connection)
        memory = Memory(classes.values(), totals) if totals else self._snapshot.memory.with_classes(classes.values())
        widths = {len(seen.name_vector) for seen in memory.classes}
        if len(widths) > 1 or (totals and widths != {len(totals.scatter)}):
            raise ValueError("vectors of several lengths")
        self._classes = classes
        return memory

    def _class(self, version: int, whole: bool) -> SeenClass:
        summary = read_summary(self._connection, version)
        if summary is None:
            return read_class(self._connection, version)
        if whole:
            return read_summarised(self._connection, version, summary)
        listing = "SELECT id, name, name_vector, description FROM classes WHERE version = ?"
        id, name, name_vector, description = self._connection.execute(listing, [version]).fetchone()
        [vector] = from_blobs([name_vector])
        if len(vector) != len(summary.mean):
            raise ValueError("a summary doesn't fit its class")
        whole_later = partial(self._later, read_summarised, version, summary)
        matchable_later = partial(self._later, read_matchable, version, summary)
        first_later = partial(self._later, read_class, version)
        return StoredClass(id, name, vector, description, summary, whole_later, matchable_later, first_later)

    def _later(self, read: Callable[[sqlite3.Connection, int, A], T], version: int, argument: A) -> T:
        with self._reading():
            return read(self._connection, version, argument)


def snapshot_at(connection: sqlite3.Connection, revision: int) -> Snapshot:
    """Read an earlier state whole. It has no stored statistics and no stored fit."""
    [latest, oldest] = connection.execute(
        "SELECT latest, coalesce((SELECT min(id) - 1 FROM changes), latest) FROM revisions"
    ).fetchone()
    if revision not in range(oldest, latest + 1):
        raise OwlError(f"The history has no revision {revision!r}. It goes from {oldest} to {latest}: choose one.")
    then = {"change": int(revision)}

    def rows(listing: str) -> sqlite3.Cursor:
        return connection.execute(f"SELECT {listing} WHERE {LIVE_AT}", then)

    settings = Settings(**{name: json.loads(value) for name, value in rows("name, value FROM settings")})
    memory = Memory([read_class(connection, version) for [version] in rows("version FROM classes")])
    counter_examples = _unlabelled(connection, f"FROM counter_examples WHERE {LIVE_AT}", then)
    [model] = rows("contents FROM models").fetchone() or [None]
    checks = read_checks(connection, settings, revision)
    return Snapshot(revision, settings, memory, counter_examples, model, revision, None, checks)


def _unlabelled(connection: sqlite3.Connection, source: str, values: dict[str, int]) -> Unlabelled:
    listing = f"SELECT id, text, digest, vector, prepared {source} ORDER BY id"
    if not (rows := connection.execute(listing, values).fetchall()):
        return _NO_TEXTS
    ids, texts, digests, blobs, prepared = zip(*rows, strict=True)
    members = np.array(ids), texts, np.array(digests, np.int64), from_blobs(blobs)
    return Unlabelled(*members, from_prepared_column(texts, prepared))
