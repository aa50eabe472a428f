"""Saving people's decisions on the rows of kept files, reading them, and taking them back.

A decision is a change like any other, so the newest one wins and each can be undone. Reviewers also claim the texts
that they are about to decide, so that two of them don't get the same.
"""

import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.results import Decision
from owl_core.utils.types import Floats
from owl_core.workspace import kept, recording, sentiments
from owl_core.workspace.labels import GUESS, Plan, Relabelling, Source, reverted, stored_labels
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.recording import DecidedRow
from owl_core.workspace.rows import LIVE_AT, as_decision, read_labels
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

_COLUMNS = "class_ids, time, person, sampled, partial"
_SAVED = "id, position, digest, coalesce((SELECT added FROM decisions AS first WHERE first.version = decisions.id), 0)"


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
    overwrite: bool = True,
    polarities: Sequence[sentiments.SentimentLabel] = (),
) -> dict[int, Decision]:
    """Save one person's decisions in one change, and return them by row. `vectors` has one for each row.

    Unless `overwrite`, a row that has been decided meanwhile is left as it is. For `quick`, see `Store.change`.
    `polarities` are the sentiment labels that the person gave at the same time.
    """
    with store.change(encoder.name, quick=quick) as (now, writer):
        name = kept.entry(writer.connection, file_id).name
        taken = () if overwrite else {row for row, each in read(writer.connection, file_id).items() if not each.partial}
        if not (free := [at for at, row in enumerate(rows) if row.position not in taken]):
            return {}
        rows = [rows[at] for at in free]
        if kept.column(writer.connection, file_id, "text", [row.position for row in rows]) != [r.text for r in rows]:
            raise OwlError("One of these rows has just been erased. Nothing was saved. Try again.")
        writer.user = rows[0].decision.person or writer.user
        recording.write_decisions(now, writer, encoder, file_id, rows, vectors[free])
        sentiments.write(now, writer, changes := sentiments.planned(now, polarities, overwrite=True), "person")
        writer.description = recording.decisions_in_words("Save", [row.decision for row in rows], name, len(changes))
    return {row.position: replace(row.decision, change=now.revision + 1) for row in rows}


class _Saved(NamedTuple):
    """A decision as it is stored."""

    id: int
    position: int
    digest: int
    change: int
    """The change that first saved it, or 0 if clearing the history has erased that."""


class _Earlier(NamedTuple):
    """A decision as it was before another replaced it."""

    id: int
    place: tuple[int, int, int]
    """The id of its file, its position and its digest."""
    values: tuple[Any, ...]


def take_back(store: Store, encoder: Encoder, file_id: int, made: Mapping[int, Decision]) -> list[int]:
    """Withdraw one person's decisions, whatever has happened since, and return the rows on which they still stood.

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
            taken = [made[each.position] for each in standing]
            writer.user = taken[0].person or writer.user
            _withdraw(now, writer, encoder, file_id, standing)
            writer.description = recording.decisions_in_words("Take back", taken, name)
    return [each.position for each in standing]


def present_names(store: Store) -> dict[str, str]:
    """Return, for each name that a class had before it was renamed or merged, that class's name now."""
    with store.reading() as connection:
        names = recording.names_by_id(connection)
        former = connection.execute("SELECT name, class_id FROM former_classes WHERE removed IS NULL ORDER BY id")
        found = {name: names.get(id) for name, id in former}
    return {old: new for old, new in found.items() if new is not None and old not in names.values()}


def last_said(store: Store, digest: int) -> tuple[str, datetime] | None:
    """Tell who last gave a stored text a checked label, and when. Return None if that is no longer known."""
    # A change doesn't count if it merged classes, took decisions back, or only encoded the text again.
    listing = """
        WITH labels AS (
            SELECT class_id, added, removed FROM examples
            WHERE class_id IN (SELECT id FROM classes) AND digest = :digest AND source != :guess
            UNION ALL SELECT NULL, added, removed FROM counter_examples WHERE digest = :digest AND source != :guess
        )
        SELECT person, time, added FROM decisions WHERE removed IS NULL AND digest = :digest
        UNION ALL SELECT coalesce(user, ''), time, id FROM changes WHERE undone IS NULL AND id IN (
            SELECT added FROM labels AS new
            WHERE NOT EXISTS (SELECT 1 FROM labels WHERE removed = new.added AND class_id IS new.class_id)
            EXCEPT SELECT added FROM former_classes
            EXCEPT SELECT added FROM decisions WHERE digest = :digest
            EXCEPT SELECT removed FROM decisions WHERE digest = :digest
        )
        ORDER BY 2 DESC, 3 DESC LIMIT 1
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
    listing = (
        f"SELECT {_SAVED} FROM decisions WHERE removed IS NULL AND (file_id, position, time, person) = (?, ?, ?, ?)"
    )
    found = map(_Saved._make, connection.execute(listing, [file_id, row, decision.time.isoformat(), decision.person]))
    return [each for each in found if decision.change is None or each.change in (0, decision.change)]


def _withdraw(now: Snapshot, writer: Writer, encoder: Encoder, file_id: int, standing: Sequence[_Saved]) -> None:
    """Reverse what some decisions did to their rows and texts, as a new change."""
    writer.retire("decisions", [each.id for each in standing])
    connection, newest = writer.connection, {each.digest: each for each in sorted(standing)}
    earlier = {row.id: row for each in standing for row in _replaced_by(connection, file_id, each)}
    stored = stored_labels(now, np.array(list(newest)))
    reversing = {digest: _changes_to_reverse(writer, newest[digest], earlier.keys()) for digest in stored}
    changes = {each.change for each in standing}.union(*reversing.values())
    names = recording.names_by_id(connection)
    emptied = {id: name for change in changes for id, name in _emptied_by(connection, change) if id not in names}
    names |= emptied

    relabellings = []
    for row, digest in enumerate(reversing):
        labels, sources = stored[digest], set[str]()
        for change in reversing[digest]:
            before, after = (recording.labels_at(connection, digest, at, names) for at in (change - 1, change))
            labels = reverted(labels, before, after)
            sources = {source for _, source in read_labels(connection, digest, change - 1)}
        if labels != stored[digest]:
            source: Source = "person" if "person" in sources else "file"
            relabellings.append(Relabelling(row, digest, stored[digest], labels, source))
    texts = kept.column(connection, file_id, "text", [newest[digest].position for digest in reversing])
    recording.write_labels(now, writer, encoder, Plan(texts, relabellings), encoder.encode(texts), overrules_rows=False)

    ids = writer.class_ids()
    for id, name in emptied.items():
        if name in ids:  # The class has come back with a new id.
            writer.insert("former_classes", class_id=id, name=name, successor=ids[name])
    existing = {id: name for id, name in names.items() if name in ids}
    present_ids = {id: ids[name] for id, name in existing.items()}
    for change in sorted({each.change for each in standing} - {0}, reverse=True):
        sentiments.withdraw(writer, change, {each.digest for each in standing if each.change == change}, present_ids)
    for id, place, values in earlier.values():
        decision = as_decision(existing, *values)
        if recording.fits(now, decision) and (decision.labels or values[0] == "[]"):
            recording.write_decision(writer, *place, decision, ids, origin=id)


def _replaced_by(connection: sqlite3.Connection, file_id: int, saved: _Saved) -> list[_Earlier]:
    """Return the decision that another replaced on its row, and those that it overruled on rows with the same text."""
    listing = f"""
        SELECT id, file_id, position, digest, {_COLUMNS} FROM decisions
        WHERE removed = :change AND added < :change AND digest = :digest AND (
            (file_id, position) = (:file, :position) OR id IN (
                SELECT id FROM decisions AS overruled JOIN decisions AS live USING (id, time, person)
                WHERE overruled.added = :change AND overruled.digest = :digest AND live.removed IS NULL
            )
        )
    """
    return [
        _Earlier(row[0], row[1:4], row[4:]) for row in connection.execute(listing, saved._asdict() | {"file": file_id})
    ]


def _changes_to_reverse(writer: Writer, withdrawn: _Saved, returning: Set[int]) -> list[int]:
    """Return the changes whose labels a text loses with a decision, newest first. It loses none if a newer one stands.

    Besides the decision's own, they are those of earlier decisions that were taken back while it stood.
    """
    live = set(writer.live_ids("decisions", digest=withdrawn.digest))
    if any(id > withdrawn.id for id in live):
        return []
    listing = f"SELECT {_SAVED} FROM decisions WHERE digest = :digest AND {LIVE_AT} ORDER BY id DESC LIMIT 1"
    changes, each = list[int](), withdrawn
    while each.change and each.id not in live and each.id not in returning:
        changes.append(each.change)
        found = writer.connection.execute(listing, {"digest": each.digest, "change": each.change - 1}).fetchone()
        if not found:
            break
        each = _Saved(*found)
    return changes


def _emptied_by(connection: sqlite3.Connection, change: int) -> list[tuple[int, str]]:
    """Return the id and the name of each class that lost its last example in a change."""
    listing = (
        f"SELECT id, name FROM classes WHERE removed = :change AND id NOT IN (SELECT id FROM classes WHERE {LIVE_AT})"
    )
    return connection.execute(listing, {"change": change}).fetchall()
