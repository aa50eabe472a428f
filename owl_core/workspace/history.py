"""Undoing and redoing. Neither deletes a row, so no text is lost until the history is cleared."""

import json
import sqlite3
from datetime import datetime
from typing import Any

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.memory import Memory
from owl_core.results import Change
from owl_core.utils.text import counted
from owl_core.workspace import checks, edits
from owl_core.workspace.rows import LIVE_AT, as_blob
from owl_core.workspace.schema import DECISION
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

_TEXT_TABLES = "examples", "counter_examples", "inbox"

# What a change brought, rather than moved or encoded again, and the workspace now lacks.
_LOST_TEXTS = """
    FROM {table} WHERE added = :change AND {live_at} AND digest NOT IN (
        SELECT digest FROM {table} WHERE removed = :change
        UNION ALL SELECT digest FROM {table} WHERE removed IS NULL
        UNION ALL SELECT digest FROM examples WHERE removed IS NULL
        UNION ALL SELECT digest FROM counter_examples WHERE removed IS NULL
    )
"""
_LOST_DESCRIPTIONS = f"""
    SELECT name, description FROM classes WHERE added = :change AND {LIVE_AT} AND description != ''
    AND NOT EXISTS (
        SELECT 1 FROM classes AS other WHERE instr(other.description, classes.description)
        AND (other.removed IS NULL OR (other.removed = :change AND other.added < :change))
    )
"""
_LOST_DECISIONS = f"""
    SELECT {", ".join(DECISION)} FROM decisions WHERE added = :change AND {LIVE_AT} AND NOT EXISTS (
        SELECT 1 FROM decisions AS other
        WHERE (other.file_id, other.position) = (decisions.file_id, decisions.position) AND other.removed IS NULL
    )
"""


def in_effect(store: Store) -> list[Change]:
    with store.reading() as connection:
        changes = _in_effect(connection)
    store.newest_seen = changes[0].id if changes else None
    return changes


def undone(store: Store) -> list[Change]:
    with store.reading() as connection:
        return [change for change in _undone(connection) if _can_return(connection, change)]


def undo(store: Store, expected: Change | None) -> Change:
    """One who has made a change means their own by "the newest", and not one that came after it unseen."""
    with store.change() as (_, writer):
        if not (changes := _in_effect(writer.connection)):
            raise OwlError("There is nothing to undo: the workspace's history is empty.")
        newest = changes[0]
        if expected and expected.id != newest.id:
            raise OwlError(f"The workspace has changed since. Its newest change is now: {newest.description}.")
        is_unseen = newest.id not in store.own_changes and newest.id != store.newest_seen
        if not expected and is_unseen and any(change.id in store.own_changes for change in changes):
            raise OwlError(
                f"Somebody else has changed the workspace since: {newest.description}. Nothing was undone. "
                "To take that change back too, pass `history[0]`."
            )
        writer.restore(newest.id, newest.id - 1)
    return newest


def redo(store: Store, encoder: Encoder, wanted: Change | None) -> Change:
    """Make an undone change again. Where other changes have taken its place, bring back the texts that it added."""
    with store.change(encoder.name) as (now, writer):
        asked = (change for change in _undone(writer.connection) if wanted is None or change.id == wanted.id)
        if not (change := next((change for change in asked if _can_return(writer.connection, change)), None)):
            raise OwlError("There is nothing to redo." if wanted is None else "That change can't be redone any more.")
        if _is_next(writer.connection, change):
            writer.restore(change.id, change.id)
        else:
            _bring_back(now.memory, writer, encoder, change)
    store.own_changes.add(change.id)
    return change


def _bring_back(memory: Memory, writer: Writer, encoder: Encoder, change: Change) -> None:
    def rows(listing: str) -> list[Any]:
        return writer.connection.execute(listing, {"change": change.id}).fetchall()

    [[encoder_then]] = rows(f"SELECT value FROM settings WHERE name = 'encoder' AND {LIVE_AT}")
    names = dict(rows(f"SELECT id, name FROM classes WHERE {LIVE_AT}"))
    names |= {seen.id: seen.name for seen in memory.classes}  # A class may have been renamed since.
    descriptions, lost = rows(_LOST_DESCRIPTIONS), {}
    for table in _TEXT_TABLES:
        of_class = "class_id" if table == "examples" else "NULL"
        lost[table] = rows(f"SELECT {of_class}, text, digest, prepared, vector {_lost_texts(table)} ORDER BY id")
    class_ids = edits.open_classes(memory, writer, encoder, sorted({names[id] for id, *_ in lost["examples"]}))
    for table, found in lost.items():
        if table != "inbox":
            writer.retire_texts("inbox", np.array([digest for _, _, digest, *_ in found], np.int64))
        vectors = [vector for *_, vector in found]
        if json.loads(encoder_then) != encoder.name:
            vectors = list(map(as_blob, encoder.encode([text for _, text, *_ in found])))
        for (id, text, digest, prepared, _), vector in zip(found, vectors, strict=True):
            place = {"class_id": class_ids[names[id]]} if id else {}
            writer.insert(table, text=text, digest=digest, prepared=prepared, vector=vector, **place)
    for name, description in descriptions:
        present = seen.description if (seen := memory.get(name)) else ""
        edits.describe(memory, writer, encoder, name, edits.joined([present, description]), class_ids.get(name))
    returned = {digest for found in lost.values() for _, _, digest, *_ in found}
    checked = rows(f"SELECT digest, class_ids FROM checks WHERE added = :change AND {LIVE_AT}")
    new_ids = {id: class_ids.get(name, id) for id, name in names.items()}
    checks.write(writer, {d: [new_ids.get(id, id) for id in json.loads(ids)] for d, ids in checked if d in returned})
    for values in (decided := rows(_LOST_DECISIONS)):
        writer.insert("decisions", **dict(zip(DECISION, values, strict=True)))
    writer.connection.execute("DELETE FROM changes WHERE id = ?", [change.id])
    count = sum(map(len, lost.values())) + len(descriptions) or len(decided)
    writer.description = f"Bring back {counted(count, 'text')} of: {change.description}"


def _can_return(connection: sqlite3.Connection, change: Change) -> bool:
    listings = [*(f"SELECT 1 {_lost_texts(table)}" for table in _TEXT_TABLES), _LOST_DESCRIPTIONS, _LOST_DECISIONS]
    lost = (connection.execute(f"{listing} LIMIT 1", {"change": change.id}).fetchone() for listing in listings)
    return _is_next(connection, change) or any(lost)


def _is_next(connection: sqlite3.Connection, change: Change) -> bool:
    """Tell whether the workspace is just as it was when the change was made."""
    listing = "SELECT follows IS (SELECT max(id) FROM changes WHERE undone IS NULL) FROM changes WHERE id = ?"
    return bool(connection.execute(listing, [change.id]).fetchone()[0])


def _lost_texts(table: str) -> str:
    return _LOST_TEXTS.format(table=table, live_at=LIVE_AT)


def _in_effect(connection: sqlite3.Connection) -> list[Change]:
    return _changes(connection, "undone IS NULL ORDER BY id DESC")


def _undone(connection: sqlite3.Connection) -> list[Change]:
    return _changes(connection, "undone IS NOT NULL ORDER BY undone DESC")


def _changes(connection: sqlite3.Connection, which: str) -> list[Change]:
    rows = connection.execute(f"SELECT id, description, time, source, user FROM changes WHERE {which}")
    return [
        Change(id, description, datetime.fromisoformat(time), source or "", user or "")
        for id, description, time, source, user in rows
    ]
