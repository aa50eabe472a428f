"""One open workspace: snapshots, transactions and history."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from copy import copy
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from owl_core._text import digests
from owl_core.errors import OwlError
from owl_core.memory import _file, _statistics
from owl_core.memory._pile import Pile
from owl_core.memory._reader import Reader, Snapshot
from owl_core.memory._schema import CONTENT
from owl_core.memory._settings import Settings
from owl_core.memory._writer import Writer
from owl_core.results import Change


class Store:
    """Safe to share between threads, and beside other processes that have the same file open."""

    def __init__(self, connection: sqlite3.Connection, path: Path | None) -> None:
        self.path = path
        self._connection = connection
        self._reader = Reader(connection, self._reading)
        self._lock = threading.RLock()
        self._frozen_at: Snapshot | None = None

    @classmethod
    def in_memory(cls, settings: Settings) -> Self:
        return cls(_file.in_memory(settings), None)

    @classmethod
    def from_bytes(cls, contents: bytes) -> Self:
        store = cls(_file.from_bytes(contents), None)
        store.snapshot()
        return store

    @classmethod
    def open(cls, path: Path, settings_if_new: Settings | None) -> Self:
        store = cls(_file.on_disk(path, settings_if_new), path)
        try:
            store.snapshot()
        except OwlError:
            store.close()
            raise
        return store

    def close(self) -> None:
        if not self._frozen_at:
            with self._lock:
                self._connection.close()

    def frozen(self) -> Self:
        """Return a view whose snapshot stays the present one. It can't change or close the workspace."""
        view = copy(self)
        view._frozen_at = self.snapshot()
        return view

    def snapshot(self) -> Snapshot:
        if self._frozen_at:
            return self._frozen_at
        with self._transaction("DEFERRED"):
            return self._read()

    def with_inbox(self) -> tuple[Snapshot, Pile]:
        """The inbox may be large and decides no answer, so it is read only when asked for."""
        with self._transaction("DEFERRED"), self._making_sense():
            return self._frozen_at or self._read(), self._reader.pile("inbox")

    @contextmanager
    def change(self, encoder: str | None = None) -> Iterator[tuple[Snapshot, Writer]]:
        """Make one change, all or nothing. Nobody else can write until it ends, so the snapshot stays current.

        A change that stores vectors names the encoder that made them, in case it was switched in the meantime.
        """
        with self._transaction("IMMEDIATE"):
            now, writer = self._read(), Writer(self._connection)
            if encoder not in (None, now.settings.encoder):
                raise OwlError("The workspace's encoder was switched meanwhile. Nothing was changed. Try again.")
            yield now, writer
            with self._making_sense():
                writer.finish()

    def history(self) -> list[Change]:
        with self._transaction("DEFERRED"):
            return self._changes()

    def undo(self, expected: Change | None = None) -> Change:
        with self._transaction("IMMEDIATE"):
            if not (changes := self._changes()):
                raise OwlError("There is nothing to undo: the workspace's history is empty.")
            newest = changes[0]
            if expected and expected.id != newest.id:
                raise OwlError(f"The workspace has changed since. Its newest change is now: {newest.description}.")
            with self._making_sense():
                _statistics.update(self._connection, newest.id - 1)
            for table in CONTENT:
                self._connection.execute(f"DELETE FROM {table} WHERE added = ?", [newest.id])
                self._connection.execute(f"UPDATE {table} SET removed = NULL WHERE removed = ?", [newest.id])
            self._connection.execute("DELETE FROM changes WHERE id = ?", [newest.id])
            self._connection.execute("UPDATE workspace SET revision = revision + 1")
            return newest

    def clear_history(self) -> None:
        with self._lock, _file.in_plain_words(self.path):
            with self._transaction("IMMEDIATE"):
                _forget(self._connection)
            self._connection.execute("VACUUM")

    def export(self, leaving_out: Iterable[str]) -> bytes:
        """Return the file's contents without the history, and without some inbox items."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as twin:
            with self._lock, _file.in_plain_words(self.path):
                self._connection.backup(twin)
            _forget(twin)
            gone = json.dumps(digests(leaving_out).tolist())
            twin.execute("DELETE FROM inbox WHERE digest IN (SELECT value FROM json_each(?))", [gone])
            twin.execute("VACUUM")
            return twin.serialize()

    def _read(self) -> Snapshot:
        with self._making_sense():
            return self._reader.snapshot()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A change may need a class too, and is then inside its transaction already."""
        with (
            self._lock,
            _file.in_plain_words(self.path),
            self._making_sense(),
            nullcontext() if self._connection.in_transaction else self._transaction("DEFERRED"),
        ):
            yield

    @contextmanager
    def _making_sense(self) -> Iterator[None]:
        try:
            yield
        except (TypeError, ValueError) as error:
            raise _file.damaged(self.path, "some of its rows make no sense") from error

    def _changes(self) -> list[Change]:
        rows = self._connection.execute("SELECT id, description, time FROM changes ORDER BY id DESC")
        return [Change(id, description, datetime.fromisoformat(time)) for id, description, time in rows]

    @contextmanager
    def _transaction(self, kind: Literal["DEFERRED", "IMMEDIATE"]) -> Iterator[None]:
        if self._frozen_at and kind == "IMMEDIATE":
            raise OwlError("A frozen classifier can't be changed. Make the change on the one that it came from.")
        with self._lock, _file.in_plain_words(self.path), self._connection:
            self._connection.execute(f"BEGIN {kind}")
            yield


def _forget(connection: sqlite3.Connection) -> None:
    for table in CONTENT:
        connection.execute(f"DELETE FROM {table} WHERE removed IS NOT NULL")
    connection.execute("DELETE FROM changes")
