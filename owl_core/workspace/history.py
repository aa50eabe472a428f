"""Undoing and redoing. Neither deletes a row, so no text is lost until the history is cleared."""

import json
import sqlite3
from datetime import datetime
from typing import Any

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.utils.text import counted
from owl_core.utils.types import Floats
from owl_core.workspace import edits
from owl_core.workspace.adding import Adder
from owl_core.workspace.additions import Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT, as_blob, from_blobs
from owl_core.workspace.schema import DECISION
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer


def in_effect(store: Store) -> list[Change]:
    with store.reading() as connection:
        changes = _in_effect(connection)
    store.newest_seen = changes[0].id if changes else None
    return changes


def undone(store: Store) -> list[Change]:
    with store.reading() as connection:
        return [change for change in _undone(connection) if _can_return(connection, change)]


def undo(store: Store, expected: Change | None) -> Change:
    """Take back the newest change, and return it.

    Refuse if it isn't the `expected` one, or if it is somebody else's and came after this store's own change unseen.
    """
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
            bring_back(now, writer, encoder, change)
    store.own_changes.add(change.id)
    return change


def _can_return(connection: sqlite3.Connection, change: Change) -> bool:
    return _is_next(connection, change) or has_lost_something(connection, change)


def _is_next(connection: sqlite3.Connection, change: Change) -> bool:
    """Tell whether the workspace is just as it was when the change was made."""
    listing = "SELECT follows IS (SELECT max(id) FROM changes WHERE undone IS NULL) FROM changes WHERE id = ?"
    return bool(connection.execute(listing, [change.id]).fetchone()[0])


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


# These queries find what a change added, rather than moved or encoded again, and what the workspace now lacks.
_BROUGHT = "added = :change AND {live_at} AND id NOT IN (SELECT id FROM {table} WHERE removed = :change)"
_IS_STORED = """digest IN (
    SELECT digest FROM examples WHERE removed IS NULL
    UNION ALL SELECT digest FROM counter_examples WHERE removed IS NULL
)"""
_TEXTS = f"""
    SELECT class_id, text, digest, vector FROM examples AS old
    WHERE added = :change AND {LIVE_AT} AND iif(
        :multi_label,
        NOT EXISTS (SELECT 1 FROM examples WHERE (class_id, digest) = (old.class_id, old.digest) AND removed IS NULL)
        AND (id, digest) NOT IN (SELECT id, digest FROM examples WHERE removed = :change),
        NOT {_IS_STORED} AND digest NOT IN (SELECT digest FROM examples WHERE removed = :change)
    )
    UNION ALL SELECT NULL, text, digest, vector FROM counter_examples
    WHERE {_BROUGHT.format(table="counter_examples", live_at=LIVE_AT)} AND NOT {_IS_STORED}
"""
_INBOX = f"""
    SELECT text, digest, prepared, vector FROM inbox WHERE {_BROUGHT.format(table="inbox", live_at=LIVE_AT)}
    AND NOT {_IS_STORED} AND digest NOT IN (SELECT digest FROM inbox WHERE removed IS NULL)
"""
_DESCRIPTIONS = f"""
    SELECT id, description FROM classes WHERE added = :change AND {LIVE_AT} AND description != ''
    AND NOT EXISTS (
        SELECT 1 FROM classes AS other WHERE instr(other.description, classes.description)
        AND (other.removed IS NULL OR (other.removed = :change AND other.added < :change))
    )
"""
_DECISIONS = f"""
    SELECT {", ".join(DECISION)} FROM decisions WHERE added = :change AND {LIVE_AT} AND NOT EXISTS (
        SELECT 1 FROM decisions AS other
        WHERE (other.file_id, other.position) = (decisions.file_id, decisions.position) AND other.removed IS NULL
    )
"""


def has_lost_something(connection: sqlite3.Connection, change: Change) -> bool:
    listings = _TEXTS, _INBOX, _DESCRIPTIONS, _DECISIONS
    return any(_rows(connection, change, f"{listing} LIMIT 1") for listing in listings)


def bring_back(now: Snapshot, writer: Writer, encoder: Encoder, change: Change) -> None:
    """Add again, as a new change, the texts and decisions that an undone change had added."""

    def rows(listing: str) -> list[Any]:
        return _rows(writer.connection, change, listing)

    def vectors(texts: list[str], blobs: list[bytes]) -> Floats:
        [[encoder_then]] = rows(f"SELECT value FROM settings WHERE name = 'encoder' AND {LIVE_AT}")
        return from_blobs(blobs) if blobs and json.loads(encoder_then) == encoder.name else encoder.encode(texts)

    lost, waiting, described, decided = map(rows, (_TEXTS, _INBOX, _DESCRIPTIONS, _DECISIONS))
    names_then = dict(rows(f"SELECT id, name FROM classes WHERE {LIVE_AT}"))
    names = names_then | {seen.id: seen.name for seen in now.memory.classes}  # A class may have been renamed since.
    checked = {digest: json.loads(ids) for digest, ids in rows(f"SELECT digest, class_ids FROM checks WHERE {LIVE_AT}")}
    texts, every_class = [text for _, text, *_ in lost], set(names.values())
    unchecked = [every_class.difference(map(names.get, checked.get(digest, names_then))) for _, _, digest, _ in lost]
    present = {seen.name: seen.description for seen in now.memory.classes}
    descriptions = {names[id]: edits.joined([present.get(names[id], ""), words]) for id, words in described}
    again = Rows(texts, [names.get(id) for id, *_ in lost], descriptions, unchecked=unchecked)
    Adder(now, encoder, again, np.array(vectors(texts, [blob for *_, blob in lost]))).write(now, writer)

    encoded = vectors([text for text, *_ in waiting], [blob for *_, blob in waiting])
    for (text, digest, prepared, _), vector in zip(waiting, encoded, strict=True):
        writer.insert("inbox", text=text, digest=digest, prepared=prepared, vector=as_blob(vector))
    renamed = {name: names[id] for id, name in names_then.items()}
    for values in decided:
        decision = dict(zip(DECISION, values, strict=True))
        labels = [renamed.get(label, label) for label in json.loads(decision["labels"])]
        writer.insert("decisions", **decision | {"labels": json.dumps(labels)})
    writer.connection.execute("DELETE FROM changes WHERE id = ?", [change.id])
    count = len(lost) + len(waiting) + len(described) or len(decided)
    writer.description = f"Bring back {counted(count, 'text')} of: {change.description}"


def _rows(connection: sqlite3.Connection, change: Change, listing: str) -> list[Any]:
    [kind] = connection.execute("SELECT value FROM settings WHERE name = 'multi_label' AND removed IS NULL").fetchone()
    return connection.execute(listing, {"change": change.id, "multi_label": json.loads(kind)}).fetchall()
