"""Writing the rows of one change, and keeping the stored fit in step with them."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property

from owl_core.memory.classes import UnlabelledTable
from owl_core.utils.types import Ints
from owl_core.workspace import statistics
from owl_core.workspace.database import Database
from owl_core.workspace.schema import CONTENT

_TOUCHED = "(added = :change OR removed = :change)"
_TOUCHES_CONTENTS = f"""
    SELECT EXISTS (SELECT 1 FROM classes WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM counter_examples WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM models WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM settings WHERE {_TOUCHED} AND name = 'encoder')
"""


class Writer:
    """Adds and retires rows inside an open transaction. A change that writes nothing leaves no trace.

    Table and column names come from this package, never from a user. Values are always bound.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.description = ""
        """What the history will call this change."""

    def insert(self, table: str, **values: object) -> int:
        """Add a row, and return its id."""
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} (added, {', '.join(values)}) VALUES (?, {marks})"
        change = self._change
        return self._connection.execute(statement, (change, *values.values())).lastrowid or 0

    def revise(self, table: str, id: int, **values: object) -> None:
        """Replace a row by a new version with the same id. Columns that aren't given are copied."""
        columns = CONTENT[table]
        sources = ", ".join(f":{column}" if column in values else column for column in columns)
        change = self._change
        listing = f"SELECT version FROM {table} WHERE id = ? AND removed IS NULL"
        [version] = self._connection.execute(listing, [id]).fetchone()
        self._connection.execute(f"UPDATE {table} SET removed = ? WHERE version = ?", (change, version))
        self._connection.execute(
            f"INSERT INTO {table} (origin, added, {', '.join(columns)}) "
            f"SELECT id, removed, {sources} FROM {table} WHERE version = :version",
            values | {"version": version},
        )

    def retire(self, table: str, ids: Iterable[int]) -> None:
        if rows := [(self._change, id) for id in ids]:
            self._connection.executemany(f"UPDATE {table} SET removed = ? WHERE id = ? AND removed IS NULL", rows)

    def retire_all(self, table: str) -> None:
        self.retire(table, [id for [id] in self._connection.execute(f"SELECT id FROM {table} WHERE removed IS NULL")])

    def retire_texts(self, table: UnlabelledTable, digests: Ints) -> int:
        """Take texts out of the inbox or the counter-examples, and return how many it had."""
        stored = self.ids_by_digest(table)
        ids = [stored[digest] for digest in stored.keys() & digests.tolist()]
        self.retire(table, ids)
        return len(ids)

    def ids_by_digest(self, table: UnlabelledTable) -> dict[int, int]:
        return dict(self._connection.execute(f"SELECT digest, id FROM {table} WHERE removed IS NULL"))

    def class_id(self, name: str) -> int:
        [id] = self._connection.execute("SELECT id FROM classes WHERE name = ? AND removed IS NULL", [name]).fetchone()
        return int(id)

    def classes_of(self, examples: Iterable[int]) -> Iterable[int]:
        """Return the ids of the classes that have these examples."""
        listing = "SELECT class_id FROM examples WHERE id = ? AND removed IS NULL"
        return {id for example in examples for [id] in self._connection.execute(listing, [example])}

    def prepared_by_id(self, table: str) -> dict[int, str]:
        return dict(self._connection.execute(f"SELECT id, coalesce(prepared, text) FROM {table} WHERE removed IS NULL"))

    def set(self, name: str, value: object) -> None:
        """Change a setting."""
        [id] = self._connection.execute("SELECT id FROM settings WHERE name = ? AND removed IS NULL", [name]).fetchone()
        self.revise("settings", id, value=json.dumps(value))

    def finish(self) -> bool:
        """Return whether anything was written."""
        if "_change" not in vars(self):
            return False
        self._connection.execute("UPDATE changes SET description = ? WHERE id = ?", (self.description, self._change))
        statistics.update(self._connection, self._change)
        next_revision(self._connection, self._change)
        return True

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._database.connection

    @cached_property
    def _change(self) -> int:
        """The change's id. Take it before `_connection`, which the first write may replace by migrating the file."""
        self._database.begin_writing()
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return self._connection.execute("INSERT INTO changes (description, time) VALUES ('', ?)", [now]).lastrowid or 0


def next_revision(connection: sqlite3.Connection, change: int) -> None:
    """Count a change or its undoing, while its rows are there. If it touches the contents, the fit goes.

    The contents are the classes with their examples, the counter-examples, the encoder and the trained model.
    """
    connection.execute("UPDATE revisions SET latest = latest + 1")
    if connection.execute(_TOUCHES_CONTENTS, {"change": change}).fetchone()[0]:
        connection.execute("UPDATE revisions SET of_contents = latest")
        connection.execute("DELETE FROM fit")


def write_fit(connection: sqlite3.Connection, contents_revision: int, fit: bytes) -> None:
    """Store a fit, unless the contents have changed since it was worked out."""
    if connection.execute("SELECT of_contents FROM revisions").fetchone() == (contents_revision,):
        connection.execute("DELETE FROM fit")
        connection.execute("INSERT INTO fit (contents) VALUES (?)", [fit])
