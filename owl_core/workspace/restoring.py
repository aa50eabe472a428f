"""Bringing back what an undone change had added, once other changes have taken its place."""

import json
import sqlite3
from typing import Any

import numpy as np

from owl_core.encoders import Encoder
from owl_core.results import Change
from owl_core.utils.text import counted
from owl_core.utils.types import Floats
from owl_core.workspace import edits
from owl_core.workspace.adding import Adder
from owl_core.workspace.additions import Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT, as_blob, from_blobs
from owl_core.workspace.schema import DECISION
from owl_core.workspace.writer import Writer

# What a change brought, rather than moved or encoded again, and the workspace now lacks.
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
    """Make it a new change, in place of the undone one."""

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
