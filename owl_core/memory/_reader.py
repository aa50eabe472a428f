"""Reading a workspace's live rows into a snapshot."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from owl_core._types import Floats
from owl_core.memory._memory import Memory
from owl_core.memory._pile import Pile, PileName
from owl_core.memory._seen import SeenClass
from owl_core.memory._settings import Settings


@dataclass(frozen=True)
class Snapshot:
    """A workspace at one revision."""

    revision: int
    settings: Settings
    memory: Memory
    counter_examples: Pile
    model: bytes | None = None
    """The file of the trained model that is switched on, if any."""

    @property
    def deciding(self) -> list[SeenClass | Pile]:
        """The stored texts that have a say in answers."""
        return [*self.memory.classes, self.counter_examples]


def from_blobs(blobs: Sequence[bytes]) -> Floats:
    """Return `blobs × dimension`. Raises ValueError if they aren't vectors of one length."""
    vectors = np.frombuffer(b"".join(blobs), dtype="<f4").reshape(len(blobs), len(blobs[0]) // 4)
    if not np.isfinite(vectors).all():
        raise ValueError("a stored vector is not a list of numbers")
    return vectors


class Reader:
    """Keeps the last snapshot, and reads only the classes that have changed since.

    Any change to a class's examples also gives the class's own row a new version, so the version identifies both.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._snapshot = Snapshot(-1, Settings(), Memory(), Pile())
        self._classes: dict[int, SeenClass] = {}
        self._piles: dict[PileName, tuple[list[int], Pile]] = {}
        self._model_version: int | None = None

    def snapshot(self) -> Snapshot:
        """Call inside a transaction, before it has written anything."""
        [revision] = self._connection.execute("SELECT revision FROM workspace").fetchone()
        if revision != self._snapshot.revision:
            settings = self._connection.execute("SELECT name, value FROM settings WHERE removed IS NULL")
            chosen = Settings(**{name: json.loads(value) for name, value in settings})
            self._snapshot = Snapshot(revision, chosen, self._memory(), self.pile("counter_examples"), self._model())
        return self._snapshot

    def pile(self, name: PileName) -> Pile:
        live = f"FROM {name} WHERE removed IS NULL"
        versions = self._connection.execute(f"SELECT version {live}").fetchall()
        if not versions:
            return Pile()
        if name not in self._piles or self._piles[name][0] != versions:
            rows = self._connection.execute(f"SELECT id, text, digest, vector {live} ORDER BY id")
            ids, texts, digests, blobs = zip(*rows, strict=True)
            self._piles[name] = versions, Pile(np.array(ids), texts, np.array(digests, np.int64), from_blobs(blobs))
        return self._piles[name][1]

    def _model(self) -> bytes | None:
        [version] = self._connection.execute("SELECT max(version) FROM models WHERE removed IS NULL").fetchone()
        if version == self._model_version:
            return self._snapshot.model
        self._model_version = version
        row = self._connection.execute("SELECT contents FROM models WHERE version = ?", [version]).fetchone()
        return row[0] if row else None

    def _memory(self) -> Memory:
        versions = [
            version for [version] in self._connection.execute("SELECT version FROM classes WHERE removed IS NULL")
        ]
        if set(versions) == set(self._classes):
            return self._snapshot.memory
        self._classes = {version: self._classes.get(version) or self._class(version) for version in versions}
        return self._snapshot.memory.with_classes(self._classes.values())

    def _class(self, version: int) -> SeenClass:
        id, name, description, name_vector = self._connection.execute(
            "SELECT id, name, description, name_vector FROM classes WHERE version = ?", [version]
        ).fetchone()
        rows = self._connection.execute(
            "SELECT id, text, digest, vector FROM examples WHERE class_id = ? AND removed IS NULL ORDER BY digest", [id]
        ).fetchall()
        if not rows:
            return SeenClass.from_name(id, name, from_blobs([name_vector])[0], description)
        ids, texts, digests, blobs = zip(*rows, strict=True)
        vectors = from_blobs([name_vector, *blobs])
        return SeenClass(
            id, name, vectors[0], np.array(ids), texts, np.array(digests, dtype=np.int64), vectors[1:], description
        )
