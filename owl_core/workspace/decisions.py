"""Saving people's decisions on the rows of kept files, reading them, and taking them back.

A decision is a change like any other, so the newest one wins and each can be undone. Reviewers also claim the texts
that they are about to decide, so that two of them don't get the same.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.results import Decision
from owl_core.utils.types import Floats
from owl_core.workspace import kept, recording
from owl_core.workspace.labels import GUESS, NO_CLASS, Names, Plan, Relabelling, TextLabels, stored_labels
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.recording import DecidedRow
from owl_core.workspace.rows import LIVE_AT, as_decision
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

_COLUMNS = "class_ids, time, person, sampled, partial"


def read(connection: sqlite3.Connection, file_id: int) -> dict[int, Decision]:
    """Return the decision on each row that has one, with the newest last."""
    names = dict(connection.execute("SELECT id, name FROM classes WHERE removed IS NULL"))
    parse = cache(lambda *values: as_decision(names, *values))
    listing = f"SELECT position, {_COLUMNS} FROM decisions WHERE removed IS NULL AND file_id = ? ORDER BY id"
    return {row: parse(*values) for row, *values in connection.execute(listing, [file_id])}


def save(
    store: Store,
    encoder: Encoder,
    file_id: int,
    rows: Sequence[DecidedRow],
    vectors: Floats,
    *,
    quick: bool,
    replace: bool = True,
) -> dict[int, Decision]:
    """Save one person's decisions in one change, and return them by row. `vectors` has one for each row.

    Unless `replace`, a row that has been decided meanwhile is left as it is. For `quick`, see `Store.change`.
    """
    with store.change(encoder.name, quick=quick) as (now, writer):
        name = kept.entry(writer.connection, file_id).name
        taken = () if replace else {row for row, each in read(writer.connection, file_id).items() if not each.partial}
        if not (free := [at for at, row in enumerate(rows) if row.position not in taken]):
            return {}
        rows = [rows[at] for at in free]
        recording.write_decisions(now, writer, encoder, file_id, rows, vectors[free])
        writer.description = recording.decisions_in_words("Save", [row.decision for row in rows], name)
    return {row.position: row.decision for row in rows}


class _Saved(NamedTuple):
    """A decision as it is stored."""

    id: int
    position: int
    digest: int
    change: int


def take_back(store: Store, encoder: Encoder, file_id: int, made: Mapping[int, Decision]) -> list[int]:
    """Withdraw one person's decisions, whatever has happened since, and return the rows that had still stood.

    The rows and their texts get back the labels that they had before. Everything that came later stays.
    """
    with store.change(encoder.name, quick=True) as (now, writer):
        name, connection = kept.entry(writer.connection, file_id).name, writer.connection
        standing = [each for row, decision in made.items() for each in _saved(connection, file_id, row, decision)]
        [newest] = connection.execute("SELECT max(id) FROM changes WHERE undone IS NULL").fetchone()
        listing = "SELECT count(*) FROM decisions WHERE added = ? AND origin IS NULL"
        is_whole_change = connection.execute(listing, [newest]).fetchone() == (len(standing),)
        if standing and is_whole_change and {each.change for each in standing} == {newest}:
            writer.restore(newest, newest - 1)
        elif standing:
            _withdraw(now, writer, encoder, file_id, standing)
            writer.description = recording.decisions_in_words(
                "Take back", [made[each.position] for each in standing], name
            )
    return [each.position for each in standing]


def present_names(store: Store) -> dict[str, str]:
    """Return, for each name that a class had before it was renamed or merged, that class's name now."""
    with store.reading() as connection:
        names = dict(connection.execute("SELECT id, name FROM classes WHERE removed IS NULL"))
        heirs = recording.successors(connection)
        former = connection.execute("SELECT name, class_id FROM former_classes WHERE removed IS NULL ORDER BY id")
        found = {name: names.get(heirs.get(id, id)) for name, id in former}
    return {old: new for old, new in found.items() if new is not None and old not in names.values()}


def last_said(store: Store, digest: int) -> tuple[str, datetime] | None:
    """Tell who last gave a stored text a checked label, and when. Return None if that is no longer known."""
    listing = """
        SELECT person, time FROM decisions WHERE removed IS NULL AND digest = :digest
        UNION ALL SELECT coalesce(user, ''), time FROM changes WHERE id IN (
            SELECT min(added) FROM examples WHERE digest = :digest AND source != :guess
            AND class_id IN (SELECT id FROM classes) GROUP BY class_id
            UNION SELECT min(added) FROM counter_examples WHERE digest = :digest AND source != :guess
        ) AND undone IS NULL AND id NOT IN (SELECT added FROM decisions WHERE digest = :digest)
        ORDER BY time DESC LIMIT 1
    """
    with store.reading() as connection:
        found = connection.execute(listing, {"digest": digest, "guess": GUESS}).fetchone()
    return (found[0], datetime.fromisoformat(found[1])) if found else None


def claimed_by_others(connection: sqlite3.Connection, file_id: int, reviewer: str) -> set[int]:
    """Return the digests of the texts that other reviewers have before them."""
    listing = "SELECT digest FROM claims WHERE file_id = ? AND reviewer != ? AND until > ?"
    return {digest for [digest] in connection.execute(listing, [file_id, reviewer, time.time()])}


def claim(connection: sqlite3.Connection, file_id: int, reviewer: str, digests: Iterable[int], until: float) -> None:
    """Replace a reviewer's claims."""
    connection.execute("DELETE FROM claims WHERE reviewer = ? OR until <= ?", [reviewer, time.time()])
    connection.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", [(file_id, d, reviewer, until) for d in digests])


def _saved(connection: sqlite3.Connection, file_id: int, row: int, decision: Decision) -> list[_Saved]:
    """Find a decision, unless another has replaced it. Its classes aren't compared, since they may have been merged."""
    listing = """
        SELECT id, position, digest,
            coalesce((SELECT added FROM decisions AS first WHERE first.version = decisions.id), added)
        FROM decisions WHERE removed IS NULL AND file_id = ? AND position = ? AND time = ? AND person = ?
    """
    return list(
        map(_Saved._make, connection.execute(listing, [file_id, row, decision.time.isoformat(), decision.person]))
    )


def _withdraw(now: Snapshot, writer: Writer, encoder: Encoder, file_id: int, standing: Sequence[_Saved]) -> None:
    """Reverse what some decisions did to their rows and texts, as a new change."""
    connection, own = writer.connection, {each.id for each in standing}
    texts = kept.column(connection, file_id, "text", [each.position for each in standing])
    stored, names = (
        stored_labels(now, np.array([each.digest for each in standing])),
        cache(lambda change: _names(writer, change)),
    )
    relabellings = {}
    for row, each in enumerate(standing):
        later = {id for id in writer.live_ids("decisions", digest=each.digest) if id > each.id}
        if later <= own and each.digest in stored:
            relabellings[each.digest] = _reversed(connection, row, each, stored[each.digest], names(each.change))
    plan = Plan(texts, [each for each in relabellings.values() if each.after != each.before])
    writer.retire("decisions", own)
    recording.write_labels(now, writer, encoder, plan, encoder.encode(texts), overrules_rows=False)
    ids = writer.class_ids()
    listing = f"SELECT {_COLUMNS} FROM decisions WHERE removed = ? AND added < removed AND file_id = ? AND position = ?"
    for each in standing:
        for values in writer.connection.execute(listing, [each.change, file_id, each.position]).fetchall():
            earlier = as_decision({id: name for id, name in names(each.change).items() if name in ids}, *values)
            fits = now.checks or not (earlier.partial or len(earlier.labels) > 1)
            if fits and (earlier.labels or values[0] == "[]"):
                recording.write_decision(writer, file_id, each.position, each.digest, earlier, ids)


def _names(writer: Writer, change: int) -> dict[int, str]:
    """Return the present name for the id of each class. A class that lost its last example in `change` has its old."""
    connection = writer.connection
    names = dict(connection.execute("SELECT id, name FROM classes WHERE removed IS NULL"))
    merged = {id: names[heir] for id, heir in recording.successors(connection).items() if heir in names}
    listing = (
        f"SELECT id, name FROM classes WHERE removed = :change AND id NOT IN (SELECT id FROM classes WHERE {LIVE_AT})"
    )
    return dict(connection.execute(listing, {"change": change})) | merged | names


def _reversed(
    connection: sqlite3.Connection, row: int, saved: _Saved, now: TextLabels, names: Mapping[int, str]
) -> Relabelling:
    """Reverse what a change did to one text's labels, unless the text has lost those labels since."""
    marks = {"change": saved.change, "digest": saved.digest}
    sides = "added = :change AND removed IS NOT :change", "removed = :change AND added < :change"

    def labels(side: str) -> dict[str | None, str]:
        listing = f"""
            SELECT class_id, source FROM examples WHERE {side} AND digest = :digest
            UNION ALL SELECT NULL, source FROM counter_examples WHERE {side} AND digest = :digest
        """
        return {names.get(id): source for id, source in connection.execute(listing, marks) if id is None or id in names}

    def judged(side: str) -> list[Names]:
        listing = f"SELECT class_ids, guessed_ids FROM checks WHERE {side} AND digest = :digest"
        lists = connection.execute(listing, marks).fetchone() or ("[]", "[]")
        return [frozenset(names[id] for id in json.loads(ids) if id in names) for ids in lists]

    (gained, lost), (judged_after, judged_before) = map(labels, sides), map(judged, sides)
    if not now.checked.issuperset(gained):
        return Relabelling(row, saved.digest, now, now, "person")
    guessed = now.guessed | {name for name, source in lost.items() if source == GUESS}
    checked = now.checked.difference(gained) | (lost.keys() - guessed)
    if (checked | guessed) - NO_CLASS:
        checked, guessed = checked - NO_CLASS, guessed - NO_CLASS
    checked_for = now.checked_for - (judged_after[0] - judged_before[0])
    after = TextLabels(checked, guessed - checked, checked_for, (now.guessed_for | judged_before[1]) - checked_for)
    return Relabelling(row, saved.digest, now, after, "person" if "person" in lost.values() else "file")
