"""A workspace's rows in today's format, whatever the format of its file, and the transactions on them."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from owl_core.workspace import file
from owl_core.workspace.migrations import EncoderOf, Encodings, migrate
from owl_core.workspace.schema import FORMAT


class Database:
    """The connection to one workspace file, which hides whether the file has an older format.

    An older file is read through a migrated copy in memory, until `begin_writing` migrates the file itself. Only one
    thread may use a database at a time.
    """

    def __init__(
        self, connection: sqlite3.Connection, path: Path | None, encoder_of: EncoderOf, on_outdated: Callable[[], None]
    ) -> None:
        """`on_outdated` is called when an older release has written to the file, so that rows read earlier are void."""
        self._on_outdated = on_outdated
        self._file, self._path, self._encoder_of = connection, path, encoder_of
        self._encodings = Encodings(encoder_of)
        self._copy: sqlite3.Connection | None = None
        self._format = 0
        self._patience: float = file.WAIT_FOR_OTHERS
        self._seen_at: int | None = None
        """SQLite's `data_version` when the file was last checked. It changes whenever another connection commits."""
        self._migrating = self._writing = False
        self.in_transaction = False

    @property
    def connection(self) -> sqlite3.Connection:
        """The connection to the file or to its copy. Don't keep it, because the next transaction may replace it."""
        return self._copy if self._copy and not self._migrating else self._file

    @property
    def is_current(self) -> bool:
        """Whether the file itself had today's format when it was last checked."""
        return self._format == FORMAT

    def close(self) -> None:
        self._drop_copy()
        self._file.close()

    @contextmanager
    def transaction(self, kind: Literal["DEFERRED", "IMMEDIATE"]) -> Iterator[None]:
        if not self.is_current:
            self._catch_up()
        if self._copy and kind == "DEFERRED":
            with self._entered():
                yield
            return
        with self._entered(), self._file:
            self._file.execute(f"BEGIN {kind}")
            if (version := self._data_version()) != self._seen_at:
                self._check_format()
                if self.is_current:
                    self._seen_at = version
                else:  # An older release wrote after the copy was made, and could do so again after another copy.
                    self._on_outdated()
                    self._migrate_file()
            yield
            migrated = self._migrating and self._writing
            if self._migrating and not self._writing:
                self._file.rollback()
        if migrated:
            self._format = FORMAT
            self._drop_copy()

    def begin_writing(self) -> None:
        """Migrate the file if it has an older format. Call this in an immediate transaction, before the first write."""
        self._writing = True
        if not self.is_current and not self._migrating:
            self._migrate_file()

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        if self.in_transaction:  # It has its lock on the file already.
            yield
            return
        usual = self._patience
        self._wait_at_most(seconds)
        try:
            yield
        finally:
            self._wait_at_most(usual)

    def _wait_at_most(self, seconds: float) -> None:
        if seconds != self._patience:
            self._file.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")
            self._patience = seconds

    @contextmanager
    def _entered(self) -> Iterator[None]:
        self.in_transaction = True
        try:
            yield
        finally:
            self.in_transaction = self._migrating = self._writing = False

    def _catch_up(self) -> None:
        """Make a new migrated copy if the file has changed. The file is locked only while its pages are copied."""
        with self._file:
            self._file.execute("BEGIN")
            if (version := self._data_version()) == self._seen_at:
                return
            self._check_format()
            if self.is_current:
                return
            copy = file.connect(":memory:")
            self._file.backup(copy)
        with file.as_damage_error(self._path), copy:
            copy.execute("BEGIN")
            migrate(copy, self._encodings)
        if self._copy:
            self._copy.close()
            self._on_outdated()
        self._copy, self._seen_at = copy, version

    def _migrate_file(self) -> None:
        self._migrating = True
        with file.as_damage_error(self._path):
            migrate(self._file, self._encodings)

    def _check_format(self) -> None:
        self._format = file.validated_format(self._file, self._path)
        if self.is_current:
            self._drop_copy()

    def _drop_copy(self) -> None:
        if self._copy:
            self._copy.close()
            self._copy, self._encodings = None, Encodings(self._encoder_of)

    def _data_version(self) -> int:
        return int(self._file.execute("PRAGMA data_version").fetchone()[0])
