"""People's decisions on the rows of kept files, and who is about to decide which.

A decision is saved at once in `new_decisions`, which costs no revision. It moves to `decisions`, where it can be
undone, in the change that learns from it.
"""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

from owl_core.results import Decision
from owl_core.workspace.schema import DECISION
from owl_core.workspace.writer import Writer

_COLUMNS = ", ".join(DECISION)
_SOURCES = {"learned": "decisions WHERE removed IS NULL AND", "new": "new_decisions WHERE"}


def read(connection: sqlite3.Connection, file_id: int, which: Literal["learned", "new"]) -> dict[int, Decision]:
    """Return each row's latest, with the latest of all last."""
    found: dict[int, Decision] = {}
    listing = f"SELECT {_COLUMNS} FROM {_SOURCES[which]} file_id = ? ORDER BY version"
    for _, row, labels, made, person, sampled in connection.execute(listing, [file_id]):
        found.pop(row, None)
        found[row] = Decision(tuple(map(str, json.loads(labels))), datetime.fromisoformat(made), person, bool(sampled))
    return found


def save(connection: sqlite3.Connection, file_id: int, decisions: Mapping[int, Decision]) -> None:
    rows = (_values(file_id, *each) for each in decisions.items())
    connection.executemany(f"INSERT INTO new_decisions ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", rows)


def mark_learned(writer: Writer, file_id: int, decisions: Mapping[int, Decision]) -> None:
    """`decisions` must include all the file's new ones."""
    listing = "SELECT id FROM decisions WHERE removed IS NULL AND file_id = ? AND position = ?"
    for row, decision in decisions.items():
        writer.retire("decisions", [id for [id] in writer.connection.execute(listing, [file_id, row])])
        writer.insert("decisions", **dict(zip(DECISION, _values(file_id, row, decision), strict=True)))
    writer.connection.execute("DELETE FROM new_decisions WHERE file_id = ?", [file_id])


def rename(writer: Writer, labels: Collection[str], into: str) -> None:
    """Have the learned decisions follow classes that are renamed or merged."""
    for id, stored in writer.connection.execute("SELECT id, labels FROM decisions WHERE removed IS NULL").fetchall():
        if not set(old := json.loads(stored)).isdisjoint(labels):
            new = dict.fromkeys(into if label in labels else label for label in old)
            writer.revise("decisions", id, labels=json.dumps(list(new)))


def claimed_by_others(connection: sqlite3.Connection, file_id: int, reviewer: str) -> set[int]:
    """Return the digests of the texts that other reviewers have before them."""
    listing = "SELECT digest FROM claims WHERE file_id = ? AND reviewer != ? AND until > ?"
    return {digest for [digest] in connection.execute(listing, [file_id, reviewer, time.time()])}


def claim(connection: sqlite3.Connection, file_id: int, reviewer: str, digests: Iterable[int], until: float) -> None:
    """Replace a reviewer's claims."""
    connection.execute("DELETE FROM claims WHERE reviewer = ? OR until <= ?", [reviewer, time.time()])
    connection.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", [(file_id, d, reviewer, until) for d in digests])


def _values(file_id: int, row: int, decision: Decision) -> list[Any]:
    return [file_id, row, json.dumps(decision.labels), decision.time.isoformat(), decision.person, decision.sampled]
