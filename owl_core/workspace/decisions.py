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

from owl_core.results import Decision
from owl_core.workspace import kept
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


def _values(file_id: int, row: int, decision: Decision) -> list[Any]:
    return [file_id, row, json.dumps(decision.labels), decision.time.isoformat(), decision.person, decision.sampled]
