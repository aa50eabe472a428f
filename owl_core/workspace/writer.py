"""Writing the rows of one change, and keeping the stored fit in step with them."""

import getpass
import json
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol

from owl_core.results import Change
from owl_core.utils.types import Ints
from owl_core.workspace.rows import LIVE_AT
from owl_core.workspace.schema import CONTENT

_TOUCHED = "(added = :change OR removed = :change)"
_TOUCHES_CONTENTS = f"""
    SELECT EXISTS (SELECT 1 FROM classes WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM counter_examples WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM checks WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM assistant_labels WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM models WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM settings WHERE {_TOUCHED} AND name IN ('encoder', 'multi_label'))
"""


class Database(Protocol):
    """What a writer needs of an open workspace file."""

    @property
    def connection(self) -> sqlite3.Connection: ...

    def begin_writing(self) -> None: ...


class Writer:
    """Adds and retires rows inside an open transaction. A change that writes nothing leaves no trace.

    Table and column names come from this package, never from a user. Values are always bound.
    """

    def __init__(self, database: Database, user: str | None = None) -> None:
        self._database = database
        self.user = this_user() if user is None else user
        self.description = ""
        """What the history will call this change. An undo or a redo has none, and makes no entry."""

    def insert(self, table: str, **values: object) -> int:
        """Add a row, and return its id."""
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} (added, {', '.join(values)}) VALUES (?, {marks})"
        change = self._change
        return self.connection.execute(statement, (change, *values.values())).lastrowid or 0

    def revise(self, table: str, id: int, **values: object) -> None:
        """Replace a row by a new version with the same id. Columns that aren't given are copied."""
        columns = CONTENT[table]
        sources = ", ".join(f":{column}" if column in values else column for column in columns)
        change = self._change
        listing = f"SELECT version FROM {table} WHERE id = ? AND removed IS NULL"
        [version] = self.connection.execute(listing, [id]).fetchone()
        self.connection.execute(f"UPDATE {table} SET removed = ? WHERE version = ?", (change, version))
        self.connection.execute(
            f"INSERT INTO {table} (origin, added, {', '.join(columns)}) "
            f"SELECT id, removed, {sources} FROM {table} WHERE version = :version",
            values | {"version": version},
        )

    def retire(self, table: str, ids: Iterable[int]) -> None:
        if rows := [(self._change, id) for id in ids]:
            self.connection.executemany(f"UPDATE {table} SET removed = ? WHERE id = ? AND removed IS NULL", rows)

    def retire_where(self, table: str, **values: int | str) -> None:
        """Retire the rows that have these values, or all rows if none are given."""
        self.retire(table, self.live_ids(table, **values))

    def retire_texts(self, table: str, digests: Ints) -> int:
        """Take texts out of a table that has each at most once, and return how many it had."""
        stored = self.ids_by_digest(table)
        ids = [stored[digest] for digest in stored.keys() & digests.tolist()]
        self.retire(table, ids)
        return len(ids)

    def ids_by_digest(self, table: str) -> dict[int, int]:
        return dict(self.connection.execute(f"SELECT digest, id FROM {table} WHERE removed IS NULL"))

    def live_ids(self, table: str, **values: int | str) -> list[int]:
        """Return the ids of the live rows that have these values."""
        listing = f"SELECT id FROM {table} WHERE removed IS NULL" + "".join(f" AND {name} = ?" for name in values)
        return [id for [id] in self.connection.execute(listing, list(values.values()))]

    def has_live_rows(self, table: str) -> bool:
        return bool(self.connection.execute(f"SELECT 1 FROM {table} WHERE removed IS NULL LIMIT 1").fetchone())

    def class_ids(self) -> dict[str, int]:
        """Return the id of each class by its name, with what this change has written so far."""
        return dict(self.connection.execute("SELECT name, id FROM classes WHERE removed IS NULL"))

    def removed_classes(self) -> frozenset[int]:
        """Return the ids of the classes that this change has removed."""
        listing = "SELECT id FROM classes WHERE removed = ? EXCEPT SELECT id FROM classes WHERE removed IS NULL"
        return frozenset(id for [id] in self.connection.execute(listing, [self._change]))

    def classes_of(self, examples: Iterable[int]) -> Iterable[int]:
        """Return the ids of the classes that have these examples."""
        listing = "SELECT class_id FROM examples WHERE id = ? AND removed IS NULL"
        return {id for example in examples for [id] in self.connection.execute(listing, [example])}

    def prepared_by_id(self, table: str) -> dict[int, str]:
        return dict(self.connection.execute(f"SELECT id, coalesce(prepared, text) FROM {table} WHERE removed IS NULL"))

    def set(self, name: str, value: object) -> None:
        """Change a setting. A file of an older format has no row for a newer setting until it is first changed."""
        if ids := self.live_ids("settings", name=name):
            self.revise("settings", ids[0], value=json.dumps(value))
        else:
            self.insert("settings", name=name, value=json.dumps(value))

    def restore(self, change: int, state: int) -> None:
        """Restore the rows that a change touched to revision `state`: the one before it to undo, or its own to redo."""
        marks = {"change": change, "state": state, "now": self._change}
        for table, columns in CONTENT.items():
            touched, names = f"FROM {table} WHERE {_TOUCHED}", ", ".join(columns)
            retiring = f"UPDATE {table} SET removed = :now WHERE removed IS NULL AND id IN (SELECT id {touched})"
            copies = f"SELECT id, :now, {names} {touched} AND {LIVE_AT.replace(':change', ':state')} ORDER BY version"
            self.connection.execute(retiring, marks)
            self.connection.execute(f"INSERT INTO {table} (origin, added, {names}) {copies}", marks)
        undone = self._change if state < change else None
        self.connection.execute("UPDATE changes SET undone = ? WHERE id = ?", [undone, change])

    def invalidate_fit(self) -> None:
        """Make this change a revision of the contents, for a caller that rewrites their rows in place."""
        change = self._change
        self.connection.execute("UPDATE revisions SET of_contents = ?", [change])
        self.connection.execute("DELETE FROM fit")

    @property
    def has_written(self) -> bool:
        return "_change" in vars(self)

    def finish(self, source: str) -> Change | None:
        """Record the new revision, and return its entry in the history.

        The stored fit is deleted if the change touched the classes, the counter-examples, the checks or the model.
        """
        if not self.has_written:
            return None
        self.connection.execute("UPDATE revisions SET latest = ?", [self._change])
        self.connection.execute("REPLACE INTO marks VALUES (?, random())", [self._change])
        if self.connection.execute(_TOUCHES_CONTENTS, {"change": self._change}).fetchone()[0]:
            self.connection.execute("UPDATE revisions SET of_contents = latest")
            self.connection.execute("DELETE FROM fit")
        if not self.description:
            return None
        change = Change(self._change, self.description, this_moment(), source, self.user)
        self.connection.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, (SELECT max(id) FROM changes WHERE undone IS NULL), NULL)",
            [change.id, change.description, change.time.isoformat(), change.source, change.user],
        )
        return change

    @property
    def connection(self) -> sqlite3.Connection:
        """The current connection. Don't keep it, because the first write may migrate the file and replace it."""
        return self._database.connection

    @cached_property
    def _change(self) -> int:
        """The number of the revision that is being made. Asking for it marks the change as having written."""
        self._database.begin_writing()
        return int(self.connection.execute("SELECT latest + 1 FROM revisions").fetchone()[0])


def this_user() -> str:
    with suppress(KeyError, OSError, ImportError):  # A container's account may have no name.
        return getpass.getuser()
    return ""


def this_moment() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def write_fit(connection: sqlite3.Connection, contents_revision: int, fit: bytes) -> None:
    """Store a fit, unless the contents have changed since it was worked out."""
    if connection.execute("SELECT of_contents FROM revisions").fetchone() == (contents_revision,):
        connection.execute("DELETE FROM fit")
        connection.execute("INSERT INTO fit (contents) VALUES (?)", [fit])
