"""One open workspace: snapshots, transactions and history."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from copy import copy
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from owl_core.errors import OwlError
from owl_core.memory.classes import Unlabelled
from owl_core.results import Change
from owl_core.utils.text import digests
from owl_core.workspace import file, statistics
from owl_core.workspace.database import Database
from owl_core.workspace.migrations import EncoderOf
from owl_core.workspace.reader import Reader, Snapshot
from owl_core.workspace.rows import Settings
from owl_core.workspace.schema import CONTENT
from owl_core.workspace.writer import Writer, next_revision, write_fit

FitOf = Callable[[Snapshot], bytes | None]
"""Works out a workspace's fit, or returns None if it has none worth storing."""

_BRIEFLY = 0.5  # seconds. Long enough for other readers to finish, which a commit has to wait for.


class EncoderSwitchedError(OwlError):
    """A change was prepared for another encoder than the workspace needs by now."""

    def __init__(self) -> None:
        super().__init__("The workspace's encoder was switched meanwhile. Nothing was changed. Try again.")


class Store:
    """Safe to share between threads, and beside other processes that have the same file open."""

    def __init__(
        self, connection: sqlite3.Connection, path: Path | None, encoder_of: EncoderOf, fit_of: FitOf | None
    ) -> None:
        self.path = path
        self._database = Database(connection, path, encoder_of)
        self._fit_of = fit_of
        self._reader = Reader(self._database, self._reading)
        self._lock = threading.RLock()
        self._frozen_at: Snapshot | None = None
        try:
            self.snapshot()
        except BaseException:
            self.close()
            raise

    @classmethod
    def in_memory(cls, settings: Settings, encoder_of: EncoderOf, fit_of: FitOf | None) -> Self:
        return cls(file.in_memory(settings), None, encoder_of, fit_of)

    @classmethod
    def from_bytes(cls, contents: bytes, encoder_of: EncoderOf, fit_of: FitOf | None) -> Self:
        return cls(file.from_bytes(contents), None, encoder_of, fit_of)

    @classmethod
    def open(cls, path: Path, settings_if_new: Settings | None, encoder_of: EncoderOf, fit_of: FitOf | None) -> Self:
        return cls(file.on_disk(path, settings_if_new), path, encoder_of, fit_of)

    def close(self) -> None:
        if not self._frozen_at:
            with self._lock:
                self._database.close()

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

    def with_inbox(self) -> tuple[Snapshot, Unlabelled]:
        """The inbox may be large and decides no answer, so it is read only when asked for."""
        with self._transaction("DEFERRED"), file.making_sense(self.path):
            return self._frozen_at or self._read(), self._reader.unlabelled("inbox")

    @contextmanager
    def change(self, encoder: str | None = None) -> Iterator[tuple[Snapshot, Writer]]:
        """Make one change, all or nothing. Nobody else can write until it ends, so the snapshot stays current.

        A change that stores vectors names the encoder that made them, in case it was switched in the meantime.
        """
        with self._transaction("IMMEDIATE"):
            now, writer = self._read(), Writer(self._database)
            if encoder not in (None, now.settings.encoder):
                raise EncoderSwitchedError
            yield now, writer
            with file.making_sense(self.path):
                changed = writer.finish()
        if changed:
            self._fit_again()

    def keep_fit(self, snapshot: Snapshot, contents: bytes) -> None:
        """Store the fit of a snapshot whose contents are still current."""
        self._if_possible(lambda: write_fit(self._connection, snapshot.contents_revision, contents))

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
            self._database.begin_writing()
            with file.making_sense(self.path):
                statistics.update(self._connection, newest.id - 1)
            next_revision(self._connection, newest.id)
            for table in CONTENT:
                self._connection.execute(f"DELETE FROM {table} WHERE added = ?", [newest.id])
                self._connection.execute(f"UPDATE {table} SET removed = NULL WHERE removed = ?", [newest.id])
            self._connection.execute("DELETE FROM changes WHERE id = ?", [newest.id])
        self._fit_again()
        return newest

    def clear_history(self) -> None:
        with self._lock, file.as_owl_errors(self.path):
            with self._transaction("IMMEDIATE"):
                self._database.begin_writing()
                _forget(self._connection)
            self._connection.execute("VACUUM")
        self._fit_again()

    @contextmanager
    def exported(self, leaving_out: Iterable[str]) -> Iterator[Path]:
        """Give a temporary copy of the file with a fit, without the history, and without some inbox items."""
        with file.temporary_copy() as (path, twin):
            with self._transaction("DEFERRED"):
                state = self._read()
                self._connection.backup(twin)
            _forget(twin)
            if (fit := self._missing_fit(state)) is not None:
                write_fit(twin, state.contents_revision, fit)
            gone = set(digests(leaving_out).tolist())
            twin.create_function("is_gone", 1, gone.__contains__)
            twin.execute("DELETE FROM inbox WHERE is_gone(digest)")
            twin.execute("VACUUM")
            yield path

    def column_choice(self, header: Sequence[str]) -> dict[str, list[str]]:
        with self._transaction("DEFERRED"), file.making_sense(self.path):
            listing = "SELECT choice FROM column_choices WHERE header = ?"
            [choice] = self._connection.execute(listing, [json.dumps(sorted(header))]).fetchone() or ["{}"]
            return {role: list(names) for role, names in dict(json.loads(choice)).items()}

    def keep_column_choice(self, header: Sequence[str], choice: Mapping[str, Sequence[str]]) -> None:
        known = self.column_choice(header)
        if (merged := known | {role: list(names) for role, names in choice.items()}) != known:
            row = json.dumps(sorted(header)), json.dumps(merged)
            self._if_possible(lambda: self._connection.execute("REPLACE INTO column_choices VALUES (?, ?)", row))

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._database.connection

    def _if_possible(self, write: Callable[[], object]) -> None:
        """Write what only saves work later, unless the file is busy, read-only or of an older format."""
        if not self._lock.acquire(timeout=_BRIEFLY):
            return
        try:
            with suppress(OwlError), file.as_owl_errors(self.path):
                if self._database.is_current:
                    with self._database.waiting_at_most(_BRIEFLY), self._transaction("IMMEDIATE"):
                        write()
        finally:
            self._lock.release()

    def _fit_again(self) -> None:
        """Spare the next process the work. The change is saved by now, so nothing here may report it as failed."""
        if self.path and self._fit_of:
            with suppress(OwlError):
                state = self.snapshot()
                if (fit := self._missing_fit(state)) is not None:
                    self.keep_fit(state, fit)

    def _missing_fit(self, state: Snapshot) -> bytes | None:
        if self._fit_of and state.fit is None:
            with suppress(OwlError):  # Whoever needs the fit will meet the same error.
                return self._fit_of(state)
        return None

    def _read(self) -> Snapshot:
        with file.making_sense(self.path):
            return self._reader.snapshot()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A change may need a class too, and is then inside its transaction already."""
        with (
            self._lock,
            file.as_owl_errors(self.path),
            file.making_sense(self.path),
            nullcontext() if self._database.in_transaction else self._transaction("DEFERRED"),
        ):
            yield

    def _changes(self) -> list[Change]:
        rows = self._connection.execute("SELECT id, description, time FROM changes ORDER BY id DESC")
        return [Change(id, description, datetime.fromisoformat(time)) for id, description, time in rows]

    @contextmanager
    def _transaction(self, kind: Literal["DEFERRED", "IMMEDIATE"]) -> Iterator[None]:
        if self._frozen_at and kind == "IMMEDIATE":
            raise OwlError("A frozen classifier can't be changed. Make the change on the one that it came from.")
        with self._lock, file.as_owl_errors(self.path), self._database.transaction(kind):
            yield


def _forget(connection: sqlite3.Connection) -> None:
    for table in CONTENT:
        connection.execute(f"DELETE FROM {table} WHERE removed IS NOT NULL")
    connection.execute("DELETE FROM changes")
