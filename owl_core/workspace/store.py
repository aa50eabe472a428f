"""One open workspace: its snapshots, and the transactions that change or copy it."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from copy import copy
from pathlib import Path
from typing import Self

from owl_core.errors import OwlError
from owl_core.memory.classes import StoredTexts
from owl_core.results import Change
from owl_core.utils.text import digests
from owl_core.workspace import file, kept, recording, statistics
from owl_core.workspace.database import Database
from owl_core.workspace.migrations import EncoderOf
from owl_core.workspace.reader import Reader, Snapshot, snapshot_at
from owl_core.workspace.schema import CONTENT
from owl_core.workspace.writer import Writer, write_fit

FitOf = Callable[[Snapshot], bytes | None]
"""Fits a workspace's model and serialises it, or returns None if there is nothing to store."""

_BRIEFLY = 0.5  # seconds. Long enough for other readers to finish, which a commit has to wait for.
_PAUSE = 0.01  # seconds between tries for a lock


class EncoderSwitchedError(OwlError):
    """The workspace's encoder was switched after a change's texts had been encoded."""

    def __init__(self) -> None:
        super().__init__("The workspace's encoder was switched meanwhile. Nothing was changed. Try again.")


class Store:
    """An open workspace. Threads may share it, and other processes may have the same file open."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        path: Path | None,
        encoder_of: EncoderOf,
        fit_of: FitOf | None,
        *,
        whole: bool = False,
        earlier: Snapshot | None = None,
    ) -> None:
        """With `whole`, every class is read at once, so that a snapshot never needs the file again.

        `earlier` is such a snapshot. If it is of this same workspace, its unchanged classes are reused.
        """
        self.path = path
        self._database = Database(connection, path, encoder_of, self._forget_what_was_read)
        self.fit_of = fit_of
        self._reader = Reader(None if whole else self._reading_a_class)
        self._lock = threading.RLock()
        self._frozen_at: Snapshot | None = None
        self._is_held = self._was_busy = False
        self._watching: ContextVar[tuple[list[Change], ...]] = ContextVar("watching", default=())
        self._user: ContextVar[str | None] = ContextVar("user", default=None)
        self.source = "library"
        self.encoder_named = False
        """Whether the caller chose the encoder on opening. If so, the first examples' language doesn't switch it."""
        self.own_changes: set[int] = set()
        self.newest_seen: int | None = None
        """The id of the change that was the newest when the history was last listed."""
        try:
            with self.reading() as rows:
                if earlier and earlier.leads_to(rows):
                    self._reader.go_on_from(earlier)
                self._read()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if not self._frozen_at:
            with self._lock:
                self._database.close()

    def frozen(self, revision: int | None = None) -> Self:
        """Return a read-only view that keeps the present state, or the state at an earlier revision."""
        view = copy(self)
        view._frozen_at = self.snapshot()
        if revision not in (None, view._frozen_at.revision):
            with self.reading() as connection:
                view._frozen_at = snapshot_at(connection, revision or 0)
        return view

    def snapshot(self) -> Snapshot:
        """Return the newest state. During a write, return the state before it instead of waiting."""
        if self._frozen_at:
            return self._frozen_at
        if not self._lock_unless_held():
            return self._reader.last
        try:
            with self._waiting_at_most(0 if self._was_busy else _BRIEFLY), self.reading():
                self._was_busy = False
                return self._read()
        except file.BusyError:
            self._was_busy = True
            return self._reader.last
        finally:
            self._lock.release()

    def with_inbox(self) -> tuple[Snapshot, StoredTexts]:
        """Return the snapshot and the inbox. The inbox may be large and affects no answer, so snapshots lack it."""
        with self.reading() as connection:
            return self._frozen_at or self._read(), self._reader.inbox(connection)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a read transaction, or in the transaction of the change that this thread is making."""
        with (
            self._lock,
            file.as_owl_errors(self.path),
            file.as_damage_error(self.path),
            nullcontext() if self._database.in_transaction else self._database.transaction("DEFERRED"),
        ):
            yield self._connection

    @contextmanager
    def change(self, encoder: str | None = None, *, quick: bool = False) -> Iterator[tuple[Snapshot, Writer]]:
        """Make one change, all or nothing. Nobody else can write until it ends, so the snapshot stays current.

        A change that stores vectors names the encoder that made them, in case it was switched in the meantime.
        A `quick` change leaves the stored statistics and the fit to `catch_up`, or to the next change.
        """
        with self._sole_writer() as now:
            if encoder not in (None, now.settings.encoder):
                raise EncoderSwitchedError
            yield now, (writer := Writer(self._database, self._user.get()))
            with file.as_damage_error(self.path):
                if writer.has_written and writer.description:
                    recording.follow_removed_classes(writer)
                if writer.has_written and not quick:
                    statistics.update(writer.connection)
                made = writer.finish(self.source)
        if made:
            self.own_changes.add(made.id)
            for changes in self._watching.get():
                changes.append(made)
        if writer.has_written and not quick:
            self._fit_again()

    def catch_up(self) -> None:
        """Store the statistics and the fit that quick changes have left out. Both are only caches."""
        if self.snapshot().fit is None:
            self.if_possible(statistics.update)
            self._fit_again()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection for writing to the tables that have no history, such as kept files, in one transaction."""
        with self._sole_writer():
            self._database.begin_writing()
            yield self._connection

    @contextmanager
    def watching(self, by: str | None = None) -> Iterator[list[Change]]:
        """Yield a list that collects the changes that this thread makes inside the block. `by` is their user."""
        changes: list[Change] = []
        token = self._watching.set((*self._watching.get(), changes))
        user_token = self._user.set(self._user.get() if by is None else by)
        try:
            yield changes
        finally:
            self._watching.reset(token)
            self._user.reset(user_token)

    def keep_fit(self, snapshot: Snapshot, contents: bytes) -> None:
        """Store a snapshot's fit, unless the examples have changed since."""
        self.if_possible(lambda connection: write_fit(connection, snapshot.contents_revision, contents))

    def clear_history(self) -> None:
        with self.writing() as connection:
            _erase_history(connection)
        self.compact()
        self._fit_again()

    def compact(self) -> None:
        """Rebuild the file, so that its unused space holds nothing of the rows that were deleted."""
        with self._lock, file.as_owl_errors(self.path), self._serving_last_snapshot():
            file.compact(self._connection)

    @contextmanager
    def backed_up(self) -> Iterator[Path]:
        """Yield a temporary copy of the whole file, as it is between two changes."""
        with self._copied() as (path, twin, _):
            if file.needs_compacting(twin):
                file.compact(twin)
            yield path

    @contextmanager
    def exported(self, leaving_out: Iterable[str], *, files: bool) -> Iterator[Path]:
        """Yield a temporary copy of the file that has a fit and no history. The inbox items `leaving_out` are gone."""
        with self._copied() as (path, twin, state):
            if not files:
                for entry in kept.entries(twin):
                    kept.delete(twin, entry.id)
                twin.execute("DELETE FROM column_choices")
            _erase_history(twin)
            if (fit := self._missing_fit(state)) is not None:
                write_fit(twin, state.contents_revision, fit)
            gone = set(digests(leaving_out).tolist())
            twin.create_function("is_gone", 1, gone.__contains__)
            twin.execute("DELETE FROM inbox WHERE is_gone(digest)")
            file.compact(twin)
            yield path

    @contextmanager
    def _copied(self) -> Iterator[tuple[Path, sqlite3.Connection, Snapshot]]:
        with file.temporary_copy() as (path, twin):
            with self.reading():
                state = self._read()
                with self._serving_last_snapshot():
                    self._connection.backup(twin)
            yield path, twin, state

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._database.connection

    def if_possible(self, write: Callable[[sqlite3.Connection], object]) -> None:
        """Write to a cache in the file. Do nothing if the file is busy, is read-only or has an older format."""
        with suppress(OwlError):
            if self._database.is_current:
                with self._sole_writer(patience=_BRIEFLY):
                    write(self._connection)

    def _fit_again(self) -> None:
        """Store a new fit for the next process. Errors are ignored, because the change itself is already saved."""
        if self.path and self.fit_of:
            with suppress(OwlError):
                state = self.snapshot()
                if (fit := self._missing_fit(state)) is not None:
                    self.keep_fit(state, fit)

    def _missing_fit(self, state: Snapshot) -> bytes | None:
        if self.fit_of and state.fit is None:
            with suppress(OwlError):  # Whoever needs the fit will meet the same error.
                return self.fit_of(state)
        return None

    def _forget_what_was_read(self) -> None:
        self._reader.start_afresh()

    def _read(self) -> Snapshot:
        with file.as_damage_error(self.path):
            return self._reader.snapshot(self._connection)

    def _lock_unless_held(self) -> bool:
        """Take the lock, or return False if another thread is keeping it for long."""
        while not self._lock.acquire(timeout=0 if self._is_held else _PAUSE):
            if self._is_held:
                return False
        return True

    @contextmanager
    def _reading_a_class(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection for reading one version of a class.

        A version is never altered, so it can be read through a second connection while another thread is writing.
        """
        with ExitStack() as stack:
            if self._lock_unless_held():
                stack.callback(self._lock.release)
            elif self.path and self._database.is_current:
                with file.read_only_connection(self.path) as beside:
                    if self._reader.last.leads_to(beside):
                        yield beside
                        return
            yield stack.enter_context(self.reading())

    @contextmanager
    def _sole_writer(self, patience: float = file.WAIT_FOR_OTHERS) -> Iterator[Snapshot]:
        """Take the write lock, and yield the current state. Between tries for the lock, other threads may read."""
        if self._frozen_at:
            raise OwlError("A frozen classifier can't be changed. Make the change on the one that it came from.")
        deadline = time.monotonic() + patience
        while True:
            with self._lock, self._waiting_at_most(patience), ExitStack() as transaction:
                try:
                    with self._waiting_at_most(0):
                        transaction.enter_context(self._database.transaction("IMMEDIATE"))
                except file.BusyError:
                    if time.monotonic() > deadline:
                        raise
                else:
                    now, was_interrupted = self._read(), file.needs_compacting(self._connection)
                    with self._serving_last_snapshot(), transaction.pop_all():
                        yield now
                    if was_interrupted:
                        with suppress(OwlError):  # The write is saved, and the next one will try again.
                            self.compact()
                    return
            time.sleep(_PAUSE)

    @contextmanager
    def _serving_last_snapshot(self) -> Iterator[None]:
        """Let readers take the last snapshot while this thread keeps the lock for long."""
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False

    @contextmanager
    def _waiting_at_most(self, seconds: float) -> Iterator[None]:
        with file.as_owl_errors(self.path), self._database.waiting_at_most(seconds):
            yield


def _erase_history(connection: sqlite3.Connection) -> None:
    file.mark_for_compacting(connection)
    statistics.update(connection)
    for table in CONTENT:
        connection.execute(f"DELETE FROM {table} WHERE removed IS NOT NULL")
    connection.execute("DELETE FROM changes")
    connection.execute("DELETE FROM sentiments WHERE class_id NOT IN (SELECT id FROM classes)")
    stored = "SELECT digest FROM examples UNION SELECT digest FROM counter_examples"
    for table in "checks", "assistant_labels":
        connection.execute(f"DELETE FROM {table} WHERE digest NOT IN ({stored})")
    connection.execute("DELETE FROM replies")
    # Former names serve only to read a kept file's old downloads.
    connection.execute("DELETE FROM former_classes WHERE NOT EXISTS (SELECT 1 FROM files)")
