"""Storing kept files: their rows, their vectors, and cached arrays such as their answers.

Kept files have no history. So keeping or deleting one can't be undone, and doesn't alter the revision.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from owl_core.errors import OwlError
from owl_core.utils.limits import CLASS_NAME_CHARACTERS
from owl_core.utils.text import folded, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace.rows import as_blob
from owl_core.workspace.schema import OF_KEPT_FILES

Kind = Literal["digests", "answers", "clauses", "to label", "to answer"]
"""The last two hold the rows that an unfinished run of the assistant was to ask about."""

ERASED = "[]"
"""The `cells` of a row that was forgotten. The row stays, so that the others keep their numbers."""


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    name: str
    columns: list[str]
    text_columns: list[str]
    time: datetime
    encoder: str
    """The encoder that made the stored vectors, which may no longer be the workspace's. Empty if they are outdated."""
    size: int
    edition: int
    """A number that changes when a text is forgotten, which is the only way in which a file's rows or names change."""


def entries(connection: sqlite3.Connection) -> list[Entry]:
    return [entry(connection, id) for [id] in connection.execute("SELECT id FROM files ORDER BY id")]


def entry(connection: sqlite3.Connection, file_id: int) -> Entry:
    listing = """
        SELECT name, columns, text_columns, time, encoder, size,
            (SELECT max(version) FROM file_arrays WHERE file_id = files.id AND kind = 'digests')
        FROM files WHERE id = ?
    """
    if not (found := connection.execute(listing, [file_id]).fetchone()):
        raise OwlError("This file has been deleted from the workspace. Choose another, or keep it again.")
    name, columns, texts, time, *rest = found
    return Entry(file_id, name, list(json.loads(columns)), list(json.loads(texts)), datetime.fromisoformat(time), *rest)


def check_name(connection: sqlite3.Connection, name: str) -> None:
    if is_blank(name) or len(name) > CLASS_NAME_CHARACTERS:
        raise OwlError(f"A kept file needs a name, of up to {CLASS_NAME_CHARACTERS} characters. Type one.")
    if folded(name) in (folded(each.name) for each in entries(connection)):
        raise OwlError(f"The workspace keeps a file called “{name}” already. Choose another name, or delete that one.")


def insert(
    connection: sqlite3.Connection,
    name: str,
    columns: Sequence[str],
    text_columns: Sequence[str],
    encoder: str,
    rows: Iterable[tuple[str, Sequence[str], Floats]],
) -> int:
    """Store a new file, and return its id. `rows` yields the text, the cells and the vector of each row."""
    check_name(connection, name)
    about = name, json.dumps(columns), json.dumps(text_columns), datetime.now(UTC).isoformat(timespec="seconds")
    id = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, 0)", [*about, encoder]).lastrowid or 0
    stored = (
        (id, position, text, json.dumps(cells, ensure_ascii=False), as_blob(vector))
        for position, (text, cells, vector) in enumerate(rows)
    )
    size = connection.executemany("INSERT INTO file_rows VALUES (?, ?, ?, ?, ?)", stored).rowcount
    connection.execute("UPDATE files SET size = ? WHERE id = ?", [size, id])
    return id


def delete(connection: sqlite3.Connection, file_id: int) -> None:
    """Erase a file with its rows and decisions, and take its name and its reviewers' out of the history."""
    connection.execute(
        "UPDATE changes SET description = substr(description, 1, instr(description, :on) - 1) || ' on a deleted file', "
        "user = NULL WHERE instr(description, :on)",
        {"on": f" on “{entry(connection, file_id).name}”"},
    )
    connection.execute("DELETE FROM files WHERE id = ?", [file_id])
    connection.execute("DELETE FROM replies")  # A name that the assistant proposed may quote the file's texts.
    for table in OF_KEPT_FILES:
        connection.execute(f"DELETE FROM {table} WHERE file_id = ?", [file_id])


def column(
    connection: sqlite3.Connection, file_id: int, name: Literal["text", "cells", "vector"], rows: Iterable[int] | None
) -> list[Any]:
    """Return the text, cells or vector of each of these rows, or with None of all rows."""
    size, listing = entry(connection, file_id).size, f"SELECT {name} FROM file_rows WHERE file_id = ?"
    if rows is None:
        return [value for [value] in connection.execute(f"{listing} ORDER BY position", [file_id])]
    return [
        connection.execute(f"{listing} AND position = ?", [file_id, validated_row(row, size)]).fetchone()[0]
        for row in rows
    ]


def erased_rows(connection: sqlite3.Connection, file_id: int) -> list[int]:
    listing = "SELECT position FROM file_rows WHERE file_id = ? AND text = '' AND cells = ? ORDER BY position"
    return [position for [position] in connection.execute(listing, [file_id, ERASED])]


def stand_in(noun: str, number: int | str) -> str:
    """Return the name that a class, file or column gets when its own has been forgotten."""
    return f"Unnamed {noun} {number}"


def validated_row(row: int, size: int) -> int:
    if isinstance(row, bool) or row not in range(size):
        raise OwlError(f"There is no row {row!r}. This file's rows have the positions 0 to {size - 1:,}.")
    return int(row)


def replace_vectors(connection: sqlite3.Connection, file_id: int, encoder: str, vectors: Floats) -> None:
    rows = ((as_blob(vector), file_id, position) for position, vector in enumerate(vectors))
    connection.executemany("UPDATE file_rows SET vector = ? WHERE file_id = ? AND position = ?", rows)
    connection.execute("UPDATE files SET encoder = ? WHERE id = ?", [encoder, file_id])


def array_version(connection: sqlite3.Connection, file_id: int, kind: Kind) -> int | None:
    listing = "SELECT max(version) FROM file_arrays WHERE file_id = ? AND kind = ?"
    version: int | None = connection.execute(listing, [file_id, kind]).fetchone()[0]
    return version


def read_array(connection: sqlite3.Connection, file_id: int, kind: Kind) -> bytes:
    listing = "SELECT contents FROM file_arrays WHERE file_id = ? AND kind = ?"
    [contents] = connection.execute(listing, [file_id, kind]).fetchone() or [b""]
    return bytes(contents)


def write_array(connection: sqlite3.Connection, file_id: int, kind: Kind, contents: bytes) -> None:
    entry(connection, file_id)
    connection.execute("DELETE FROM file_arrays WHERE file_id = ? AND kind = ?", [file_id, kind])
    connection.execute("INSERT INTO file_arrays VALUES (NULL, ?, ?, ?)", [file_id, kind, contents])
