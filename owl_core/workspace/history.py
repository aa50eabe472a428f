"""Undoing and redoing. Neither deletes a row, so no text is lost until the history is cleared."""

import json
import sqlite3
from collections import defaultdict
from datetime import datetime
from typing import Any

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.utils.text import counted
from owl_core.utils.types import Floats
from owl_core.workspace import edits, recording
from owl_core.workspace.labels import GUESS, Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT, as_blob, as_decision, from_blobs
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


def _lacks(rows: str) -> str:
    """Return the condition that `old`'s text isn't among some rows. For a checked label, the guesses don't count."""
    return f"""old.digest NOT IN (SELECT digest FROM ({rows}) WHERE source != 'proposal')
        AND (old.source != 'proposal' OR old.digest NOT IN (SELECT digest FROM ({rows})))"""


# These queries find what a change added, rather than moved, edited or encoded again, and the workspace now lacks.
_LABELS = """
    SELECT digest, source FROM examples WHERE removed IS NULL
    UNION ALL SELECT digest, source FROM counter_examples WHERE removed IS NULL
"""
_IN_ITS_CLASS = """
    SELECT digest, source FROM examples WHERE (class_id, digest) = (old.class_id, old.digest) AND removed IS NULL
"""
_IS_NEW = f"added = :change AND {LIVE_AT}"
_TEXTS = f"""
    SELECT class_id, text, digest, vector, source FROM examples AS old WHERE {_IS_NEW}
    AND (id, source = 'proposal') NOT IN (SELECT id, source = 'proposal' FROM examples WHERE removed = :change)
    AND iif(:multi_label, {_lacks(_IN_ITS_CLASS)}, {_lacks(_LABELS)})
    UNION ALL SELECT NULL, text, digest, vector, source FROM counter_examples AS old WHERE {_IS_NEW}
    AND (id, source) NOT IN (SELECT id, source FROM counter_examples WHERE removed = :change)
    AND {_lacks(_LABELS)}
"""
_EDITS = f"""
    SELECT id, text FROM examples AS edited WHERE {_IS_NEW} AND id IN (
        SELECT was.id FROM examples AS was JOIN examples AS live USING (id, digest)
        WHERE was.removed = :change AND live.removed IS NULL
    ) AND (id, text) NOT IN (SELECT id, text FROM examples WHERE removed = :change)
"""
_INBOX = f"""
    SELECT text, digest, prepared, vector FROM inbox WHERE {_IS_NEW}
    AND id NOT IN (SELECT id FROM inbox WHERE removed = :change)
    AND digest NOT IN (SELECT digest FROM ({_LABELS}))
    AND digest NOT IN (SELECT digest FROM inbox WHERE removed IS NULL)
"""
_DESCRIPTIONS = f"""
    SELECT id, description FROM classes WHERE added = :change AND {LIVE_AT} AND description != ''
    AND NOT EXISTS (
        SELECT 1 FROM classes AS other WHERE instr(other.description, classes.description)
        AND (other.removed IS NULL OR (other.removed = :change AND other.added < :change))
    )
"""
_DECISIONS = f"""
    SELECT {", ".join(DECISION)} FROM decisions WHERE {_IS_NEW} AND origin IS NULL AND NOT EXISTS (
        SELECT 1 FROM decisions AS other
        WHERE (other.file_id, other.position) = (decisions.file_id, decisions.position) AND other.removed IS NULL
    )
"""


def has_lost_something(connection: sqlite3.Connection, change: Change) -> bool:
    listings = _TEXTS, _EDITS, _INBOX, _DESCRIPTIONS, _DECISIONS
    return any(_rows(connection, change, f"{listing} LIMIT 1") for listing in listings)


def bring_back(now: Snapshot, writer: Writer, encoder: Encoder, change: Change) -> None:
    """Add again, as a new change, the texts and decisions that an undone change had added, with their sources."""

    def rows(listing: str) -> list[Any]:
        return _rows(writer.connection, change, listing)

    def vectors(texts: list[str], blobs: list[bytes]) -> Floats:
        [[encoder_then]] = rows(f"SELECT value FROM settings WHERE name = 'encoder' AND {LIVE_AT}")
        return from_blobs(blobs) if blobs and json.loads(encoder_then) == encoder.name else encoder.encode(texts)

    lost, edited, waiting, described, decided = map(rows, (_TEXTS, _EDITS, _INBOX, _DESCRIPTIONS, _DECISIONS))
    names_then = dict(rows(f"SELECT id, name FROM classes WHERE {LIVE_AT}"))
    names = names_then | {seen.id: seen.name for seen in now.memory.classes}  # A class may have been renamed since.
    names |= {id: names[heir] for id, heir in recording.successors(writer.connection).items() if heir in names}
    checks = rows(f"SELECT digest, class_ids, guessed_ids FROM checks WHERE {LIVE_AT}")
    judged = {digest: (json.loads(checked), json.loads(guessed)) for digest, checked, guessed in checks}
    held = defaultdict(set)
    for id, _, digest, *_ in lost:
        held[digest].add(names.get(id))
    # A text has a row for each class, so each row must say nothing about the text's other classes.
    every_class, texts = set(names.values()), [text for _, text, *_ in lost]
    unchecked = [
        every_class - ({names.get(id) for id in judged.get(digest, [names_then] * 2)[source == GUESS]} - held[digest])
        for _, _, digest, _, source in lost
    ]
    labels = [[] if id is None else [names[id]] for id, *_ in lost]
    present = {seen.name: seen.description for seen in now.memory.classes}
    descriptions = {names[id]: edits.joined([present.get(names[id], ""), words]) for id, words in described}
    plan, _ = Rows(texts, labels, [source for *_, source in lost], unchecked, descriptions).plan(now)
    recording.write_labels(now, writer, encoder, plan, vectors(texts, [row[3] for row in lost]), overrules_rows=False)
    for id, text in edited[:1]:
        edits.write_edit(now, writer, id, text, encoder.encode([text]))

    encoded = vectors([text for text, *_ in waiting], [blob for *_, blob in waiting])
    for (text, digest, prepared, _), vector in zip(waiting, encoded, strict=True):
        writer.insert("inbox", text=text, digest=digest, prepared=prepared, vector=as_blob(vector))
    ids = writer.class_ids()
    for file_id, row, digest, *values in decided:
        decision = as_decision(names, *values)
        fits = now.checks or not (decision.partial or len(decision.labels) > 1)
        if fits and ids.keys() >= set(decision.labels):
            recording.write_decision(writer, file_id, row, digest, decision, ids)
    if not writer.has_written:
        raise OwlError("Nothing was brought back, because later changes have replaced all that this change did.")
    writer.connection.execute("DELETE FROM changes WHERE id = ?", [change.id])
    count = len(lost) + len(edited[:1]) + len(waiting) + len(described) or len(decided)
    writer.description = f"Bring back {counted(count, 'text')} of: {change.description}"


def _rows(connection: sqlite3.Connection, change: Change, listing: str) -> list[Any]:
    [kind] = connection.execute("SELECT value FROM settings WHERE name = 'multi_label' AND removed IS NULL").fetchone()
    return connection.execute(listing, {"change": change.id, "multi_label": json.loads(kind)}).fetchall()
