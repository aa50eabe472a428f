"""Bringing a workspace from an older format to today's, history included.

A migration keeps every row's `version`, so that what was read from a migrated copy holds for the migrated file too.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.text import class_as_text
from owl_core.utils.types import Floats, Progress
from owl_core.workspace import format_2, schema, statistics
from owl_core.workspace.rows import LIVE_AT, as_blob, from_blobs, prepared_column, read_models

_ROWS_AT_ONCE = 10_000
# A label that an older format didn't record as a guess counts as checked.
_NEW_COLUMNS = {
    "classes": {"in_frame": "0"},
    "examples": {"source": "'file'"},
    "counter_examples": {"source": "'file'"},
    "checks": {"guessed_ids": "'[]'"},
}

EncoderOf = Callable[[str, Iterable[bytes]], Encoder]
"""Finds an encoder by its name, given the files of the workspace's trained models, which may include it."""


class Encodings:
    """Caches prepared texts and vectors, because a file is migrated once in memory and later again on disk."""

    def __init__(self, encoder_of: EncoderOf) -> None:
        self._encoder_of = encoder_of
        self._prepared: dict[str, str | None] = {}
        self._vectors: dict[str, dict[str, bytes]] = defaultdict(dict)

    def prepared(self, text: str) -> str | None:
        """Return the part of a text that the encoder reads, or None if that is the whole text."""
        if text not in self._prepared:
            self._prepared[text] = prepared_column(text, prepare(text))
        return self._prepared[text]

    def vectors(self, connection: sqlite3.Connection, encoder: str, prepared: Sequence[str]) -> list[bytes]:
        """Return no vectors if the encoder can't be loaded. The old ones then stay, so that the file still opens."""
        known = self._vectors[encoder]
        if missing := [text for text in dict.fromkeys(prepared) if text not in known]:
            try:
                vectors = self._encoder_of(encoder, read_models(connection)).encode_prepared(missing)
            except OwlError:
                return []
            known.update(zip(missing, map(as_blob, vectors), strict=True))
        return [known[text] for text in prepared]


class _EncoderWithFallback(Encoder):
    """A workspace's encoder during a migration. If it can't be loaded, `known` vectors stand in, or else zeros."""

    def __init__(
        self, encodings: Encodings, connection: sqlite3.Connection, name: str, known: Mapping[str, Floats]
    ) -> None:
        self._encodings, self._connection, self._known = encodings, connection, known
        self.name, self.dimension = name, len(next(iter(known.values())))

    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        texts = list(texts)
        if blobs := self._encodings.vectors(self._connection, self.name, texts):
            return from_blobs(blobs)
        return np.array([self._known.get(text, np.zeros(self.dimension, np.float32)) for text in texts])


class Migration(NamedTuple):
    schema: str
    """The `schema_digest` of the format that it starts from."""
    sqlite: tuple[int, int, int]
    """The oldest SQLite that reads that format."""
    run: Callable[[sqlite3.Connection], None]
    """Moves its rows into today's tables."""


class _Text(NamedTuple):
    """A stored row whose text is now prepared differently."""

    version: int
    class_id: int
    is_live: bool
    text: str
    prepared: str | None

    @property
    def read_as(self) -> str:
        return self.text if self.prepared is None else self.prepared


def migrate(connection: sqlite3.Connection, encodings: Encodings) -> None:
    """Rewrite a workspace of an older format in today's. Call this inside a transaction."""
    [found] = connection.execute("PRAGMA user_version").fetchone()
    MIGRATIONS[found].run(connection)
    statistics.rebuild(
        connection, _prepare_texts_again(connection, encodings) | _encode_names_again(connection, encodings)
    )
    # Kept rows don't record what was read of them. Naming no encoder has them encoded again when they are next used.
    connection.execute("UPDATE files SET encoder = ''")
    connection.execute("DELETE FROM file_arrays WHERE kind = 'answers'")
    connection.execute("DELETE FROM fit")
    if found == 2:
        format_2.learn_waiting_decisions(connection, partial(_EncoderWithFallback, encodings, connection))


def _into_todays_tables(connection: sqlite3.Connection, set_aside: Collection[str] = ()) -> None:
    """Move each table's rows into today's of the same name, a few at a time, so that the file barely grows.

    The tables that are `set_aside` stay as they are, with `old_` before their names.
    """
    listing = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'"
    indices, tables = ([name for [name] in connection.execute(listing, [kind])] for kind in ("index", "table"))
    for index in indices:
        connection.execute(f"DROP INDEX {index}")
    for table in tables:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    schema.create(connection)
    for table in tables:
        # The count of versions moves too, since one that an undo deleted must not be used again.
        if table in schema.CONTENT or table not in set_aside:
            connection.execute("UPDATE sqlite_sequence SET name = ? WHERE name = ?", [table, f"old_{table}"])
        if table in set_aside:
            continue
        old = {name: name for _, name, *_ in connection.execute(f"PRAGMA table_info(old_{table})")}
        values = old | _NEW_COLUMNS.get(table, {})
        some = f"FROM old_{table} WHERE rowid IN (SELECT rowid FROM old_{table} ORDER BY rowid LIMIT {_ROWS_AT_ONCE})"
        copying = f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} {some}"
        while connection.execute(copying).rowcount:
            connection.execute(f"DELETE {some}")
        connection.execute(f"DROP TABLE old_{table}")


def _from_format_1(connection: sqlite3.Connection) -> None:
    # A release of format 1 checks the format only on opening. Without `workspace`, it can neither read nor write on.
    [[revision]] = connection.execute("SELECT revision FROM workspace").fetchall()
    connection.execute("DROP TABLE workspace")
    _into_todays_tables(connection)
    connection.execute("INSERT INTO revisions (latest, of_contents) VALUES (?, ?)", [revision, revision])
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


def _from_format_2(connection: sqlite3.Connection) -> None:
    _into_todays_tables(connection, set_aside=("proposed", "decisions", "new_decisions"))
    format_2.convert_labels(connection)


def _prepare_texts_again(connection: sqlite3.Connection, encodings: Encodings) -> set[int]:
    """Encode the stored texts of which today's preparation reads other parts. Return the ids of their classes."""
    class_ids = set[int]()
    for table in ("examples", "inbox", "counter_examples"):
        listing = (
            f"SELECT version, added, removed, text, prepared, {'class_id' if table == 'examples' else 0} FROM {table}"
        )
        by_encoder: dict[str, list[_Text]] = defaultdict(list)
        encoder_at = _encoders_by_revision(connection)
        for version, added, removed, text, before, class_id in connection.execute(listing):
            if (prepared := encodings.prepared(text)) != before:
                by_encoder[encoder_at(added)].append(_Text(version, class_id, removed is None, text, prepared))
        for encoder, texts in by_encoder.items():
            if vectors := encodings.vectors(connection, encoder, [each.read_as for each in texts]):
                rows = ((each.prepared, vector, each.version) for each, vector in zip(texts, vectors, strict=True))
                connection.executemany(f"UPDATE {table} SET prepared = ?, vector = ? WHERE version = ?", rows)
                class_ids.update(each.class_id for each in texts if each.is_live)
    return class_ids


def _encode_names_again(connection: sqlite3.Connection, encodings: Encodings) -> set[int]:
    """Encode every class's name with its description, because no format records what was read of those.

    Return the ids of the classes that have no examples, since only their statistics follow from the name's vector.
    """
    by_encoder: dict[str, dict[int, str]] = defaultdict(dict)
    encoder_at = _encoders_by_revision(connection)
    for version, added, name, description in connection.execute(
        "SELECT version, added, name, description FROM classes"
    ):
        if text := class_as_text(name, description):
            prepared = encodings.prepared(text)
            by_encoder[encoder_at(added)][version] = text if prepared is None else prepared
    for encoder, texts in by_encoder.items():
        if vectors := encodings.vectors(connection, encoder, list(texts.values())):
            connection.executemany(
                "UPDATE classes SET name_vector = ? WHERE version = ?", zip(vectors, texts, strict=True)
            )
    listing = "SELECT id FROM classes WHERE id NOT IN (SELECT class_id FROM examples WHERE removed IS NULL)"
    return {id for [id] in connection.execute(listing)}


def _encoders_by_revision(connection: sqlite3.Connection) -> Callable[[int], str]:
    """Return a function that names the encoder at a revision, which made the vectors of the rows added then."""
    listing = f"SELECT value FROM settings WHERE name = 'encoder' AND {LIVE_AT}"

    @cache
    def encoder_at(revision: int) -> str:
        [value] = connection.execute(listing, {"change": revision}).fetchone()
        return str(json.loads(value))

    return encoder_at


MIGRATIONS = {
    1: Migration("72843fb774abd9bf97186d0897fefc38078cd4fea6f1e86999f84bc4c89330b6", (3, 37, 0), _from_format_1),
    2: Migration("45b22055b4e05e49798b60509dfad7806497bc27346243e71ac40bf198d8e5b1", (3, 34, 0), _from_format_2),
}
"""By the format that each starts from."""
