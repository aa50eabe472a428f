"""Undoing and redoing. Neither deletes a row, so no text is lost until the history is cleared.

An undone change is redone exactly if nothing has changed since. Otherwise the later changes stay, and only what the
undone one added is brought back.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.utils.text import counted, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace import edits, recording, sentiments
from owl_core.workspace.labels import GUESS, Plan, Rows, labels_of
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.recording import DecidedRow
from owl_core.workspace.rows import LIVE_AT, as_blob, as_decision, from_blobs, read_settings
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

_PLANNED_AT_ONCE = 100  # labels, when the only question is whether any can come back

# These queries find what a change added, rather than moved or encoded again.
_IS_NEW = f"added = :change AND {LIVE_AT}"
_STORED = """
    SELECT digest, source FROM examples WHERE removed IS NULL
    UNION ALL SELECT digest, source FROM counter_examples WHERE removed IS NULL
"""
_IN_ITS_CLASS = """
    SELECT digest, source FROM examples WHERE (class_id, digest) = (old.class_id, old.digest) AND removed IS NULL
"""
# The text isn't among some rows. For a checked label, the guesses among them don't count.
_LACKS = """
    old.digest NOT IN (SELECT digest FROM ({0}) WHERE source != 'proposal')
    AND (old.source != 'proposal' OR old.digest NOT IN (SELECT digest FROM ({0})))
"""
_LABELS = f"""
    SELECT class_id, text, digest, vector, source FROM examples AS old WHERE {_IS_NEW}
    AND (id, source = 'proposal') NOT IN (SELECT id, source = 'proposal' FROM examples WHERE removed = :change)
    AND iif(:multi_label, {_LACKS.format(_IN_ITS_CLASS)}, {_LACKS.format(_STORED)})
    UNION ALL SELECT NULL, text, digest, vector, source FROM counter_examples AS old WHERE {_IS_NEW}
    AND (id, source) NOT IN (SELECT id, source FROM counter_examples WHERE removed = :change)
    AND {_LACKS.format(_STORED)}
"""
_EDIT = f"""
    SELECT id, text FROM examples AS edited WHERE {_IS_NEW} AND id IN (
        SELECT was.id FROM examples AS was JOIN examples AS live USING (id, text)
        WHERE was.removed = :change AND live.removed IS NULL
    ) AND (id, text) NOT IN (SELECT id, text FROM examples WHERE removed = :change) AND digest NOT IN (
        SELECT digest FROM examples WHERE removed IS NULL AND id NOT IN (SELECT id FROM examples WHERE added = :change)
    ) LIMIT 1
"""
_INBOX = f"""
    SELECT text, digest, prepared, vector FROM inbox WHERE {_IS_NEW}
    AND id NOT IN (SELECT id FROM inbox WHERE removed = :change)
    AND digest NOT IN (SELECT digest FROM ({_STORED}) UNION ALL SELECT digest FROM inbox WHERE removed IS NULL)
"""
_DESCRIPTIONS = f"""
    SELECT id, description FROM classes WHERE {_IS_NEW} AND description != '' AND NOT EXISTS (
        SELECT 1 FROM classes AS other WHERE instr(other.description, classes.description)
        AND (other.removed IS NULL OR (other.removed = :change AND other.added < :change))
    )
"""
_DECISIONS = f"""
    SELECT file_id, position, text, digest, class_ids, time, person, sampled, partial
    FROM decisions JOIN file_rows USING (file_id, position) WHERE {_IS_NEW} AND origin IS NULL AND NOT EXISTS (
        SELECT 1 FROM decisions AS other WHERE (other.file_id, other.position) = (decisions.file_id, decisions.position)
        AND other.removed IS NULL AND other.id > decisions.id
    ) ORDER BY version
"""
_SENTIMENTS = f"""
    SELECT text, class_id, polarity, picked, source FROM sentiments AS old
    WHERE {_IS_NEW} AND origin IS NULL AND NOT EXISTS (
        SELECT 1 FROM sentiments WHERE (digest, class_id) = (old.digest, old.class_id) AND removed IS NULL
        AND id > old.id
    )
"""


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
            _Recoverable(now, writer.connection, change).bring_back(writer, encoder)
    store.own_changes.add(change.id)
    return change


def _can_return(now: Snapshot, connection: sqlite3.Connection, change: Change) -> bool:
    return _is_next(connection, change) or bool(_Recoverable(now, connection, change))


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


@dataclass(frozen=True)
class _Recoverable:
    """The labels, decisions, sentiments, edit, rejected texts and descriptions that only an undone change has.

    It is false if later changes have left none of them to bring back.
    """

    now: Snapshot
    connection: sqlite3.Connection
    change: Change

    def __bool__(self) -> bool:
        if self._sentiments(self.now.memory.position):
            return True
        if self._saved_decisions:
            return any(self._decisions())
        if any(self._rows(listing).fetchone() for listing in (_EDIT, _INBOX, _DESCRIPTIONS)):
            return True
        labels = self._rows(_LABELS)
        return any(self._plan(some).relabellings for some in iter(lambda: labels.fetchmany(_PLANNED_AT_ONCE), []))

    def bring_back(self, writer: Writer, encoder: Encoder) -> None:
        """Add them again as a new change, which takes the undone one's place. Each label keeps its source."""
        counts = {}
        if decisions := list(self._decisions()):
            file_ids, rows = zip(*decisions, strict=True)
            vectors = encoder.encode([row.text for row in rows])
            recording.write_decisions(self.now, writer, encoder, file_ids[0], rows, vectors)
            counts["decision"] = len(rows)
        elif not self._saved_decisions:
            counts["text"] = self._bring_back_texts(writer, encoder)
        for source, changes in self._sentiments(writer.class_ids()).items():
            sentiments.write(self.now, writer, changes, source)
            counts["sentiment"] = len(changes)
        what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        writer.connection.execute("DELETE FROM changes WHERE id = ?", [self.change.id])
        writer.description = f"Bring back {what} of: {self.change.description}"

    def _bring_back_texts(self, writer: Writer, encoder: Encoder) -> int:
        labels, edited, waiting, described = (
            self._rows(listing).fetchall() for listing in (_LABELS, _EDIT, _INBOX, _DESCRIPTIONS)
        )
        plan, vectors = self._plan(labels, described), self._vectors(encoder, [(row[1], row[3]) for row in labels])
        inbox_vectors = self._vectors(encoder, [(row[0], row[3]) for row in waiting])
        recording.write_labels(self.now, writer, encoder, plan, vectors, overrules_rows=False)
        for id, text in edited:
            edits.write_edit(self.now, writer, id, text, encoder.encode([text]))
        for (text, digest, prepared, _), vector in zip(waiting, inbox_vectors, strict=True):
            writer.insert("inbox", text=text, digest=digest, prepared=prepared, vector=as_blob(vector))
        return len(plan.relabellings) + len(edited) + len(waiting) + len(described)

    def _sentiments(self, classes: Collection[str]) -> dict[str, list[sentiments.SentimentLabel]]:
        """Return the sentiment labels of these classes by their source, except where a newer one stands."""
        rows = [row for row in self._rows(_SENTIMENTS).fetchall() if self._names.get(row[1]) in classes]
        said = [sentiments.SentimentLabel(text, self._names[id], *rest) for text, id, *rest, _ in rows]
        changes = sentiments.planned(self.now, said, overwrite=True)
        return {rows[0][-1]: changes} if changes else {}

    @cached_property
    def _saved_decisions(self) -> bool:
        return bool(self._rows("SELECT 1 FROM decisions WHERE added = :change AND origin IS NULL").fetchone())

    def _decisions(self) -> Iterator[tuple[int, DecidedRow]]:
        """Yield the decisions with their file's id, except where a row or a text has got another label since."""
        for file_id, row, text, digest, *values in self._rows(_DECISIONS):
            decision = as_decision(self._names, *values)
            checked = labels_of(self.now, digest).checked
            then = (recording.labels_at(self.connection, digest, self.change.id - back, self._names) for back in (0, 1))
            is_overruled = checked and all(checked != each.checked for each in then)
            lacks_class = is_blank(text) and any(label not in self.now.memory for label in decision.labels)
            if recording.fits(self.now, decision) and not is_overruled and not lacks_class:
                yield file_id, DecidedRow(row, text, decision)

    def _plan(self, labels: Sequence[Any], described: Sequence[tuple[int, str]] = ()) -> Plan:
        names, every_class = self._names, set(self._names.values())
        held = defaultdict(set)
        for id, _, digest, *_ in labels:
            held[digest].add(names.get(id))
        # A text has a row for each class, so each row must say nothing about the text's other classes.
        unchecked = [
            every_class - ({names.get(id) for id in self._judged(digest, source)} - held[digest])
            for _, _, digest, _, source in labels
            if self.now.checks
        ]
        present = {seen.name: seen.description for seen in self.now.memory.classes}
        descriptions = {names[id]: edits.joined([present.get(names[id], ""), words]) for id, words in described}
        classes = [[] if id is None else [names[id]] for id, *_ in labels]
        rows = Rows([row[1] for row in labels], classes, [row[4] for row in labels], unchecked, descriptions)
        plan = rows.plan(self.now)[0]
        present |= {name: "" for each in plan.relabellings for name in each.after.held if name is not None}
        given = {digest: names for digest, names in self._assistant_labels.items() if present.keys() >= names}
        return replace(plan, assistant_labels=given)

    @cached_property
    def _assistant_labels(self) -> dict[int, frozenset[str]]:
        """The classes that the assistant gave in the change, to the texts that it hasn't labelled again since."""
        rows = self._rows(f"SELECT digest, class_ids FROM assistant_labels WHERE {_IS_NEW} AND origin IS NULL")
        newer = self.now.guesses.assistant_labels
        return {
            digest: frozenset(self._names[id] for id in json.loads(ids) if id in self._names)
            for digest, ids in rows
            if digest not in newer
        }

    def _judged(self, digest: int, source: str) -> list[int]:
        """Return the ids of the classes that the change judged a text for. A single label judged them all."""
        if not self._was_multi_label:
            return list(self._names_then)
        return list(json.loads(self._checks.get(digest, ("[]", "[]"))[source == GUESS]))

    @cached_property
    def _checks(self) -> dict[int, list[str]]:
        listing = f"SELECT digest, class_ids, guessed_ids FROM checks WHERE {_IS_NEW}"
        return {digest: lists for digest, *lists in self._rows(listing)}

    @cached_property
    def _was_multi_label(self) -> bool:
        return read_settings(self.connection, self.change.id).multi_label

    @cached_property
    def _names_then(self) -> dict[int, str]:
        return dict(self._rows(f"SELECT id, name FROM classes WHERE {LIVE_AT}"))

    @cached_property
    def _names(self) -> dict[int, str]:
        """The present name for each class id. A class that is gone comes back under the name that it had."""
        return self._names_then | recording.names_by_id(self.connection)

    def _vectors(self, encoder: Encoder, stored: Sequence[tuple[str, bytes]]) -> Floats:
        """Return the stored vectors of some texts, or encode them if the encoder has been switched since."""
        if stored and read_settings(self.connection, self.change.id).encoder == encoder.name:
            return from_blobs([blob for _, blob in stored])
        return encoder.encode([text for text, _ in stored])

    def _rows(self, listing: str) -> sqlite3.Cursor:
        return self.connection.execute(listing, {"change": self.change.id, "multi_label": self.now.checks is not None})
