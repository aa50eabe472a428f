"""Writing the rows of one change."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from owl_core._types import Floats, Ints
from owl_core.memory import _statistics
from owl_core.memory._pile import PileName
from owl_core.memory._schema import CONTENT


def as_blob(vector: Floats) -> bytes:
    return np.asarray(vector, dtype="<f4").tobytes()


class Writer:
    """Adds and retires rows inside an open transaction. A change that writes nothing leaves no trace.

    Table and column names come from this package, never from a user. Values are always bound.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.description = ""
        """What the history will call this change."""

    def insert(self, table: str, **values: object) -> int:
        """Add a row, and return its id."""
        marks = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} (added, {', '.join(values)}) VALUES (?, {marks})"
        return self._connection.execute(statement, (self._change, *values.values())).lastrowid or 0

    def revise(self, table: str, id: int, **values: object) -> None:
        """Replace a row by a new version with the same id. Columns that aren't given are copied."""
        columns = [column.split()[0] for column in CONTENT[table].split(", ")]
        sources = ", ".join(f":{column}" if column in values else column for column in columns)
        [version] = self._connection.execute(
            f"UPDATE {table} SET removed = ? WHERE id = ? AND removed IS NULL RETURNING version", (self._change, id)
        ).fetchone()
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

    def retire_texts(self, pile: PileName, digests: Ints) -> int:
        """Take texts out of a pile, and return how many it had."""
        stored = self.ids_by_digest(pile)
        ids = [stored[digest] for digest in stored.keys() & digests.tolist()]
        self.retire(pile, ids)
        return len(ids)

    def ids_by_digest(self, pile: PileName) -> dict[int, int]:
        return dict(self._connection.execute(f"SELECT digest, id FROM {pile} WHERE removed IS NULL"))

    def class_id(self, name: str) -> int:
        [id] = self._connection.execute("SELECT id FROM classes WHERE name = ? AND removed IS NULL", [name]).fetchone()
        return int(id)

    def classes_of(self, examples: Iterable[int]) -> Iterable[int]:
        """Return the ids of the classes that have these examples."""
        listing = "SELECT class_id FROM examples WHERE id = ? AND removed IS NULL"
        return {id for example in examples for [id] in self._connection.execute(listing, [example])}

    def texts_by_id(self, table: str) -> dict[int, str]:
        return dict(self._connection.execute(f"SELECT id, text FROM {table} WHERE removed IS NULL"))

    def set(self, name: str, value: object) -> None:
        """Change a setting."""
        [id] = self._connection.execute("SELECT id FROM settings WHERE name = ? AND removed IS NULL", [name]).fetchone()
        self.revise("settings", id, value=json.dumps(value))

    def finish(self) -> None:
        if "_change" in vars(self):
            self._connection.execute(
                "UPDATE changes SET description = ? WHERE id = ?", (self.description, self._change)
            )
            _statistics.update(self._connection, self._change)
            self._connection.execute("UPDATE workspace SET revision = revision + 1")

    @cached_property
    def _change(self) -> int:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return self._connection.execute("INSERT INTO changes (description, time) VALUES ('', ?)", [now]).lastrowid or 0
