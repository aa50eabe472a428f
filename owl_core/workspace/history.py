"""Undoing and redoing. Neither deletes a row, so no text is lost until the history is cleared."""

import sqlite3
from datetime import datetime

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.remains import Remains
from owl_core.workspace.store import Store


def in_effect(store: Store) -> list[Change]:
    with store.reading() as connection:
        changes = _in_effect(connection)
    store.newest_seen = changes[0].id if changes else None
    return changes


def undone(store: Store) -> list[Change]:
    with store.reading() as connection:
        now = store.snapshot()
        return [change for change in _undone(connection) if _can_return(now, connection, change)]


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
        if not (change := next((change for change in asked if _can_return(now, writer.connection, change)), None)):
            raise OwlError("There is nothing to redo." if wanted is None else "That change can't be redone any more.")
        if _is_next(writer.connection, change):
            writer.restore(change.id, change.id)
        else:
            Remains(now, writer.connection, change).bring_back(writer, encoder)
    store.own_changes.add(change.id)
    return change


def _can_return(now: Snapshot, connection: sqlite3.Connection, change: Change) -> bool:
    return _is_next(connection, change) or bool(Remains(now, connection, change))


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
