"""People's decisions on the rows of kept files, and who is about to decide which.

A decision is saved at once in `new_decisions`, which costs no revision. It moves to `decisions`, where it can be
undone, in the change that learns from it.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Literal

import numpy as np

from owl_core.errors import OwlError
from owl_core.results import Decision
from owl_core.workspace import kept
from owl_core.workspace.schema import DECISION
from owl_core.workspace.writer import Writer

_COLUMNS = ", ".join(DECISION)
_SOURCES = {
    "learned": "decisions WHERE removed IS NULL AND",
    "new": "new_decisions WHERE",
    "just learned": "decisions WHERE origin IS NULL AND added = (SELECT max(id) FROM changes WHERE undone IS NULL) AND",
}


def read(connection: sqlite3.Connection, file_id: int, which: Literal["learned", "new"]) -> dict[int, Decision]:
    """Return each row's latest, with the latest of all last."""
    found: dict[int, Decision] = {}
    for row, decision in _listed(connection, file_id, which):
        found.pop(row, None)
        found[row] = decision
    return found


def save(connection: sqlite3.Connection, file_id: int, decisions: Iterable[tuple[int, Decision]]) -> None:
    rows = (_values(file_id, *each) for each in decisions)
    connection.executemany(f"INSERT INTO new_decisions ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def take_back(writer: Writer, file_id: int, made: Mapping[int, Decision]) -> None:
    """If the newest change has learned from them, it is undone, and its other decisions wait to be learned again."""
    connection, gone = writer.connection, set(made.items())
    if not gone.issubset(waiting := _listed(connection, file_id, "new")):
        if not gone.issubset(learned := _listed(connection, file_id, "just learned")):
            raise OwlError("The workspace has changed since. Correct the row instead, or undo on the page Classes.")
        [newest] = connection.execute("SELECT max(id) FROM changes WHERE undone IS NULL").fetchone()
        writer.restore(newest, newest - 1)
        waiting = learned + waiting
    connection.execute("DELETE FROM new_decisions WHERE file_id = ?", [file_id])
    save(connection, file_id, (each for each in waiting if each not in gone))


def mark_learned(writer: Writer, file_id: int, decisions: Mapping[int, Decision]) -> None:
    """`decisions` must include all the file's new ones."""
    listing = "SELECT id FROM decisions WHERE removed IS NULL AND file_id = ? AND position = ?"
    for row, decision in decisions.items():
        writer.retire("decisions", [id for [id] in writer.connection.execute(listing, [file_id, row])])
        writer.insert("decisions", **dict(zip(DECISION, _values(file_id, row, decision), strict=True)))
    writer.connection.execute("DELETE FROM new_decisions WHERE file_id = ?", [file_id])


def rename(writer: Writer, labels: Collection[str], into: str) -> None:
    """Have the learned decisions follow classes that are renamed or merged."""
    _revise(writer, lambda _, old: [into if label in labels else label for label in old])


def withdraw(writer: Writer, label: str) -> None:
    """Take a removed class out of the decisions. A row that had no other is unchecked again."""
    _revise(writer, lambda _, old: [each for each in old if each != label] or None if label in old else old)


def follow(writer: Writer, lost: Mapping[int, Collection[str]], gained: Mapping[int, Sequence[str]]) -> None:
    """Have the decisions follow a later correction of their texts, which are named by their digests."""

    def corrected(digest: int, old: list[str]) -> list[str]:
        return [*(label for label in old if label not in lost.get(digest, ())), *gained.get(digest, ())]

    if lost or gained:
        _revise(writer, corrected)


def _revise(writer: Writer, revised: Callable[[int, list[str]], list[str] | None]) -> None:
    """`revised` takes a text's digest and its decided labels. With None, the decision goes."""
    digests = cache(lambda file_id: np.frombuffer(kept.read_array(writer.connection, file_id, "digests"), "<i8"))
    listing = "SELECT id, file_id, position, labels FROM decisions WHERE removed IS NULL"
    for id, file_id, row, stored in writer.connection.execute(listing).fetchall():
        if (new := revised(int(digests(file_id)[row]), old := json.loads(stored))) is None:
            writer.retire("decisions", [id])
        elif set(new) != set(old):
            writer.revise("decisions", id, labels=json.dumps(list(dict.fromkeys(new))))


def claimed_by_others(connection: sqlite3.Connection, file_id: int, reviewer: str) -> set[int]:
    """Return the digests of the texts that other reviewers have before them."""
    listing = "SELECT digest FROM claims WHERE file_id = ? AND reviewer != ? AND until > ?"
    return {digest for [digest] in connection.execute(listing, [file_id, reviewer, time.time()])}


def claim(connection: sqlite3.Connection, file_id: int, reviewer: str, digests: Iterable[int], until: float) -> None:
    """Replace a reviewer's claims."""
    connection.execute("DELETE FROM claims WHERE reviewer = ? OR until <= ?", [reviewer, time.time()])
    connection.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", [(file_id, d, reviewer, until) for d in digests])


def _listed(connection: sqlite3.Connection, file_id: int, which: str) -> list[tuple[int, Decision]]:
    rows = connection.execute(f"SELECT {_COLUMNS} FROM {_SOURCES[which]} file_id = ? ORDER BY version", [file_id])
    return [
        (row, Decision(tuple(map(str, json.loads(labels))), datetime.fromisoformat(made), person, *map(bool, flags)))
        for _, row, labels, made, person, *flags in rows
    ]


def _values(file_id: int, row: int, each: Decision) -> list[Any]:
    return [file_id, row, json.dumps(each.labels), each.time.isoformat(), each.person, each.sampled, each.partial]
