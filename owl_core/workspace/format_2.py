"""Converting the labels of a format 2 workspace, which recorded who said what in several tables.

`proposed` listed the texts that were guesses. `decisions` named classes by their names. A decision waited in
`new_decisions` until a later change learned from it.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import groupby

import numpy as np

from owl_core.encoders import Encoder
from owl_core.preparation import prepare
from owl_core.results import Decision
from owl_core.utils.text import digests, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace import kept, recording, statistics
from owl_core.workspace.labels import CLASSLESS, in_order, labels_of
from owl_core.workspace.reader import Reader, Snapshot
from owl_core.workspace.recording import DecidedRow
from owl_core.workspace.rows import LIVE_AT, from_blobs, read_labels
from owl_core.workspace.writer import Writer

_LAST = 2**62  # A revision after all others.


def convert_labels(connection: sqlite3.Connection) -> None:
    """Fill today's tables from `old_proposed` and `old_decisions`, for every revision in the history."""
    _mark_guesses(connection)
    _convert_decisions(connection)
    for table in ("examples", "counter_examples"):
        connection.execute(
            f"UPDATE {table} SET source = 'person' WHERE source = 'file' AND digest IN (SELECT digest FROM decisions)"
        )
    connection.execute("""
        INSERT INTO former_classes (added, class_id, name, successor)
        SELECT DISTINCT 0, id, name, id FROM classes
        WHERE (id, name) NOT IN (SELECT id, name FROM classes WHERE removed IS NULL)
        AND id IN (SELECT id FROM classes GROUP BY id HAVING count(DISTINCT name) > 1)
    """)
    connection.execute("""
        INSERT INTO former_classes (added, class_id, name, successor)
        SELECT DISTINCT changes.id, merged.id, merged.name, moved.class_id FROM changes
        JOIN examples AS was ON was.removed = changes.id
        JOIN examples AS moved ON moved.added = changes.id AND moved.id = was.id
        JOIN classes AS merged ON merged.removed = changes.id AND merged.id = was.class_id
        WHERE changes.undone IS NULL AND changes.description LIKE 'Merge %' ORDER BY changes.id
    """)
    for table in ("old_proposed", "old_decisions"):
        connection.execute(f"DROP TABLE {table}")


def learn_waiting_decisions(
    connection: sqlite3.Connection, encoder_for: Callable[[str, Mapping[str, Floats]], Encoder]
) -> None:
    """Save the decisions in `old_new_decisions` as changes, one for each run of decisions by the same person.

    `encoder_for` takes the encoder's name, and vectors by prepared text to use if that encoder can't be loaded.
    """
    waiting, reader = list(_waiting_decisions(connection)), Reader(None)
    connection.execute("DROP TABLE old_new_decisions")
    last_labelled = _last_labelled(connection) if waiting else {}
    for (file_id, reviewer), run in groupby(waiting, key=lambda each: (each[0], each[2].person)):
        made = {row: decision for _, row, decision in run}
        now, writer = reader.snapshot(connection), Writer(_OpenTransaction(connection), reviewer)
        texts, blobs = (kept.column(connection, file_id, name, made) for name in ("text", "vector"))
        encoder = encoder_for(now.settings.encoder, dict(zip(map(prepare, texts), from_blobs(blobs), strict=True)))
        rows = [_as_it_stands(now, row, last_labelled) for row in map(DecidedRow, made, texts, made.values())]
        recording.write_decisions(now, writer, encoder, file_id, rows, encoder.encode(texts))
        recording.follow_removed_classes(writer)
        statistics.update(connection)
        writer.description = recording.decisions_in_words(
            "Save", list(made.values()), kept.entry(connection, file_id).name
        )
        writer.finish("workbench")


@dataclass(frozen=True)
class _OpenTransaction:
    connection: sqlite3.Connection

    def begin_writing(self) -> None:
        """Do nothing, since the migration is writing already."""


def _mark_guesses(connection: sqlite3.Connection) -> None:
    """A label was a guess if it was added while its text was listed as proposed, and that listing outlasted it."""
    listed = defaultdict(list)
    listing = """
        SELECT digest, coalesce((SELECT added FROM old_proposed AS first WHERE first.version = own.id), 0),
            added, removed
        FROM old_proposed AS own
    """
    for digest, first, added, removed in connection.execute(listing):
        listed[digest].append((first, added, removed or _LAST))

    def is_listed(digest: int, first_added: int, removed: int | None) -> bool:
        return any(
            first <= first_added and added < (removed or _LAST) <= end for first, added, end in listed.get(digest, ())
        )

    connection.create_function("is_listed", 3, is_listed)
    for table in ("examples", "counter_examples") if listed else ():
        first = f"coalesce((SELECT added FROM {table} AS first WHERE first.version = {table}.id), added)"
        connection.execute(f"UPDATE {table} SET source = 'proposal' WHERE is_listed(digest, {first}, removed)")
    # The classes that a text was "checked" for along with a guess were part of that guess.
    listing = "SELECT version, digest, class_ids, removed FROM checks WHERE is_listed(digest, ?, removed)"
    for version, digest, ids, removed in connection.execute(listing, [_LAST]).fetchall():
        labels = read_labels(connection, digest, (removed or _LAST) - 1)
        guessed = {id for id, source in labels if source == "proposal"}
        was_stored = len(guessed) < len(labels) or read_labels(connection, digest, min(listed[digest])[0] - 1)
        checked = [id for id in json.loads(ids) if was_stored and id not in guessed]
        lists = json.dumps(checked), json.dumps([id for id in json.loads(ids) if id not in checked])
        connection.execute("UPDATE checks SET class_ids = ?, guessed_ids = ? WHERE version = ?", [*lists, version])


def _convert_decisions(connection: sqlite3.Connection) -> None:
    """Name each decision's classes by their ids. One whose classes didn't exist takes those of its text, if any."""
    hashes = cache(lambda file_id: np.frombuffer(kept.read_array(connection, file_id, "digests"), "<i8"))

    @cache
    def state_at(revision: int) -> tuple[dict[str, int], bool]:
        ids = dict(connection.execute(f"SELECT name, id FROM classes WHERE {LIVE_AT}", {"change": revision}))
        listing = f"SELECT value FROM settings WHERE name = 'multi_label' AND {LIVE_AT}"
        return ids, json.loads(connection.execute(listing, {"change": revision}).fetchone()[0])

    listing = """
        SELECT version, origin, added, removed, file_id, position, labels, time, person, sampled, partial
        FROM old_decisions
    """
    for version, origin, added, removed, file_id, row, labels, *rest in connection.execute(listing).fetchall():
        revision, digest, names = (removed or _LAST) - 1, int(hashes(file_id)[row]), json.loads(labels)
        ids, multi_label = state_at(revision)
        classes = [ids[name] for name in names if name in ids]
        if names and (not classes or (len(classes) > 1 and not multi_label)):
            own = [id for id, source in read_labels(connection, digest, revision) if source != "proposal"]
            if not own and not classes:
                continue
            classes = ([id for id in own if id is not None] if own else classes)[: None if multi_label else 1]
        connection.execute(
            "INSERT INTO decisions (version, origin, added, removed, file_id, position, digest, class_ids, time, "
            "person, sampled, partial) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [version, origin, added, removed, file_id, row, digest, json.dumps(classes), *rest],
        )


def _waiting_decisions(connection: sqlite3.Connection) -> Iterator[tuple[int, int, Decision]]:
    """Yield each waiting decision after its file's id and its row, with the oldest first.

    A class that was renamed or merged while the decision waited has its present name. One that was removed is left out,
    and so is a decision that had no other class.
    """
    names = recording.names_by_id(connection)
    listing = """
        SELECT name, classes.id, time FROM classes JOIN changes ON changes.id = removed
        WHERE undone IS NULL AND name NOT IN (SELECT name FROM classes WHERE removed IS NULL) ORDER BY removed
    """
    ended = {name: (names.get(id), datetime.fromisoformat(time)) for name, id, time in connection.execute(listing)}
    listing = "SELECT file_id, position, labels, time, person, sampled, partial FROM old_new_decisions ORDER BY version"
    for file_id, row, stored, when, person, *flags in connection.execute(listing):
        old, time = json.loads(stored), datetime.fromisoformat(when)
        present = (ended[name][0] if name in ended and ended[name][1] >= time else name for name in old)
        if (labels := tuple(dict.fromkeys(filter(None, present)))) or not old:
            yield file_id, row, Decision(labels, time, person, *map(bool, flags))


def _last_labelled(connection: sqlite3.Connection) -> dict[int, tuple[datetime, str]]:
    """Return when each text last got a new checked label, and from whom, as far as the history tells."""
    listing = """
        SELECT digest, max(time), coalesce(user, '') FROM changes JOIN (
            SELECT digest, min(added) AS change FROM examples WHERE source != 'proposal' GROUP BY class_id, digest
            UNION ALL SELECT digest, min(added) FROM counter_examples WHERE source != 'proposal' GROUP BY digest
        ) ON change = changes.id WHERE undone IS NULL AND id NOT IN (SELECT added FROM former_classes) GROUP BY digest
    """
    return {digest: (datetime.fromisoformat(time), user) for digest, time, user in connection.execute(listing)}


def _as_it_stands(now: Snapshot, row: DecidedRow, last_labelled: Mapping[int, tuple[datetime, str]]) -> DecidedRow:
    """Return a waiting decision as it should be today. A later label of its text wins, in its giver's name."""
    digest, decision = int(digests([row.text])[0]), row.decision
    stored = labels_of(now, digest)
    time, person = last_labelled.get(digest, (decision.time, ""))
    if stored.checked and time > decision.time:
        unjudged = frozenset(decision.labels if now.checks else ()) - stored.checked_for
        if not (stored.checked | unjudged).issuperset(decision.labels or CLASSLESS):
            decision = replace(decision, time=time, person=person)
        decision = replace(decision, labels=tuple(in_order(stored.checked | unjudged, decision.labels)))
    labels = tuple(label for label in decision.labels if label in now.memory or not is_blank(row.text))
    return row._replace(decision=replace(decision, labels=labels if now.checks else labels[:1]))
