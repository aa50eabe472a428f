"""Bringing a workspace from an older format to today's, history included.

A migration keeps every row's `version`, so that what was read from a migrated copy holds for the migrated file too.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.text import class_as_text
from owl_core.workspace import schema, statistics
from owl_core.workspace.rows import LIVE_AT, as_blob, prepared_column

_ROWS_AT_ONCE = 10_000

EncoderOf = Callable[[str, Iterable[bytes]], Encoder]
"""Finds an encoder by its name, given the files of the workspace's trained models, which may include it."""


class Encodings:
    """Remembers the slow part of a migration, so that doing it again costs only what is new."""

    def __init__(self, encoder_of: EncoderOf) -> None:
        self._encoder_of = encoder_of
        self._prepared: dict[str, str | None] = {}
        self._vectors: dict[str, dict[str, bytes]] = defaultdict(dict)

    def prepared(self, text: str) -> str | None:
        """Return None where nothing differs."""
        if text not in self._prepared:
            self._prepared[text] = prepared_column(text, prepare(text))
        return self._prepared[text]

    def vectors(self, encoder: str, models: Iterable[bytes], prepared: Sequence[str]) -> list[bytes]:
        known = self._vectors[encoder]
        if missing := [text for text in dict.fromkeys(prepared) if text not in known]:
            vectors = self._encoder_of(encoder, models).encode_prepared(missing)
            known.update(zip(missing, map(as_blob, vectors), strict=True))
        return [known[text] for text in prepared]


class Migration(NamedTuple):
    schema: str
    """The `schema_digest` of the format that it starts from."""
    sqlite: tuple[int, int, int]
    """The oldest SQLite that reads that format."""
    run: Callable[[sqlite3.Connection, Encodings], set[int]]
    """Makes today's format of it, and returns the ids of the classes whose statistics no longer hold."""


def migrate(connection: sqlite3.Connection, encodings: Encodings) -> None:
    """Call inside a transaction."""
    [found] = connection.execute("PRAGMA user_version").fetchone()
    statistics.rebuild(connection, MIGRATIONS[found].run(connection, encodings))


def _into_todays_tables(connection: sqlite3.Connection) -> None:
    """Move each table's rows into today's of the same name, a few at a time, so that the file barely grows."""
    listing = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'"
    indices, tables = ([name for [name] in connection.execute(listing, [kind])] for kind in ("index", "table"))
    for index in indices:
        connection.execute(f"DROP INDEX {index}")
    for table in tables:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    schema.create(connection)
    for table in tables:
        # The count of versions moves too, since one that an undo deleted must not be used again.
        connection.execute("UPDATE sqlite_sequence SET name = ? WHERE name = ?", [table, f"old_{table}"])
        columns = ", ".join(name for _, name, *_ in connection.execute(f"PRAGMA table_info(old_{table})"))
        some = f"FROM old_{table} WHERE rowid IN (SELECT rowid FROM old_{table} ORDER BY rowid LIMIT {_ROWS_AT_ONCE})"
        while connection.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} {some}").rowcount:
            connection.execute(f"DELETE {some}")
        connection.execute(f"DROP TABLE old_{table}")


def _from_format_1(connection: sqlite3.Connection, encodings: Encodings) -> set[int]:
    # A release of format 1 checks the format only on opening. Without `workspace`, it can neither read nor write on.
    [[revision]] = connection.execute("SELECT revision FROM workspace").fetchall()
    connection.execute("DROP TABLE workspace")
    _into_todays_tables(connection)
    connection.execute("INSERT INTO revisions VALUES (?, ?)", [revision, revision])
    connection.execute(
        "UPDATE changes SET follows = (SELECT max(id) FROM changes AS other WHERE other.id < changes.id)"
    )
    connection.execute("""
        INSERT INTO settings (added, name, value) VALUES (0, 'encoder_named', iif(
            EXISTS (SELECT 1 FROM classes WHERE removed IS NULL)
            OR EXISTS (SELECT 1 FROM models WHERE removed IS NULL)
            OR EXISTS (SELECT 1 FROM settings WHERE removed IS NULL AND name = 'encoder' AND value != '"fast"'),
            'true', 'false'
        ))
    """)
    connection.execute("INSERT INTO settings (added, name, value) VALUES (0, 'multi_label', 'false')")
    # Only the history knows the encoder from before the latest model that replaced no other.
    connection.execute("""
        INSERT INTO settings (added, name, value) VALUES (0, 'encoder_before_model', coalesce((
            SELECT value FROM settings, (
                SELECT max(added) AS switch FROM models
                WHERE added NOT IN (SELECT removed FROM models WHERE removed IS NOT NULL)
            ) WHERE name = 'encoder' AND added < switch AND (removed IS NULL OR removed >= switch)
        ), 'null'))
    """)
    for table in ("examples", "inbox", "counter_examples"):
        texts = connection.execute(f"SELECT version, added, removed, text FROM {table}")
        rows = _encoded_again(connection, encodings, texts)
        connection.executemany(f"UPDATE {table} SET prepared = ?, vector = ? WHERE version = ?", rows)
    classes = connection.execute("SELECT version, added, removed, name, description FROM classes")
    spelled = ((version, added, removed, class_as_text(*words)) for version, added, removed, *words in classes)
    names = _encoded_again(connection, encodings, spelled)
    renaming = "UPDATE classes SET name_vector = ? WHERE version = ? RETURNING id"
    changed = {id for _, *values in names for [id] in connection.execute(renaming, values)}
    listing = "SELECT DISTINCT class_id FROM examples WHERE removed IS NULL AND prepared IS NOT NULL"
    return changed | {id for [id] in connection.execute(listing)}


def _encoded_again(
    connection: sqlite3.Connection, encodings: Encodings, rows: Iterable[tuple[int, int, int | None, str]]
) -> list[tuple[str, bytes, int]]:
    """Return the prepared form, new vector and version of each `(version, added, removed, text)` that differs.

    A switch of the encoder replaces every live row, so a row's encoder is that of the change that added it.
    """
    differing: dict[str, dict[int, str]] = defaultdict(dict)
    encoder_at: dict[int, str] = {}
    in_use = set()
    for version, added, removed, text in rows:
        if (prepared := encodings.prepared(text)) is None:
            continue
        if added not in encoder_at:
            listing = f"SELECT value FROM settings WHERE name = 'encoder' AND {LIVE_AT}"
            [value] = connection.execute(listing, {"change": added}).fetchone()
            encoder_at[added] = str(json.loads(value))
        differing[encoder_at[added]][version] = prepared
        if removed is None:
            in_use.add(encoder_at[added])
    found: list[tuple[str, bytes, int]] = []
    for encoder, texts in differing.items():
        models = (contents for [contents] in connection.execute("SELECT contents FROM models").fetchall())
        try:
            vectors = encodings.vectors(encoder, models, list(texts.values()))
        except OwlError:
            if encoder in in_use:
                raise
            continue  # An encoder that only the history needs, and that is gone, must not lock the user out.
        found += zip(texts.values(), vectors, texts, strict=True)
    return found


MIGRATIONS = {
    1: Migration("72843fb774abd9bf97186d0897fefc38078cd4fea6f1e86999f84bc4c89330b6", (3, 37, 0), _from_format_1),
}
"""By the format that each starts from."""
