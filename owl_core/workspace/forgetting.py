"""Erasing a text from a workspace for good, with everything that was derived from it.

The history is rewritten in place, as if the text had never been there, so other changes can still be undone and redone.
`traces.py` finds what goes.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from math import inf

import numpy as np

from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.text import class_as_text, digests, folded
from owl_core.workspace import file, kept, statistics
from owl_core.workspace.migrations import EncoderOf, Encodings
from owl_core.workspace.rows import read_settings
from owl_core.workspace.schema import CONTENT
from owl_core.workspace.store import Store
from owl_core.workspace.traces import FIELDS, ClassVersion, Needle, Search, Traces, comparable

CACHES = "fit", "summaries", "details", "totals", "claims", "replies"
"""The tables that are emptied. OWL fills them again from what is left."""

_UNDESCRIBED = "A change whose description was erased"


class _NothingFoundError(Exception):
    """Rolls back a change that has turned out to have nothing to erase."""


def preview(store: Store, text: str) -> Traces:
    needle = Needle(text)
    with store.reading() as connection:
        return Search(connection, needle).traces()


def forget(store: Store, encoder_of: EncoderOf, text: str, shown: Traces | None, *, most: bool) -> Traces:
    """Erase a text in one transaction, compact the file, and return what was erased."""
    needle = Needle(text)
    try:
        with store.change(quick=True) as (_, writer):
            writer.invalidate_fit()  # This also migrates an older file, so it comes before the search.
            search = Search(writer.connection, needle)
            if not (traces := search.traces()):
                raise _NothingFoundError
            _check_confirmed(traces, shown, most=most)
            _erase(writer.connection, search, Encodings(encoder_of))
            writer.connection.execute("UPDATE revisions SET of_forgetting = latest + 1")
            statistics.update(writer.connection)
    except _NothingFoundError:
        if not _is_in_bytes(store, needle):
            return traces
        with store.writing():  # An older format may hold what a migration drops.
            pass
    try:
        store.compact()
    except OwlError as error:
        raise OwlError(
            "The text is erased, but the file's unused space may still hold parts of it, because the file couldn't be "
            "compacted. Check that no other program is using it and that the disk has room, and forget the text again."
        ) from error
    store.catch_up()  # The fit is slow, and compacting mustn't wait for it.
    return traces


def has_forgotten_since(store: Store, revision: int) -> bool:
    """Tell whether a text has been erased after a revision, so that texts which were read then mustn't be used."""
    with store.reading() as connection:
        return bool(connection.execute("SELECT of_forgetting > ? FROM revisions", [revision]).fetchone()[0])


def _check_confirmed(traces: Traces, shown: Traces | None, *, most: bool) -> None:
    if shown is not None and shown != traces:
        raise OwlError("What would be erased has changed since it was shown. Nothing was erased. Look at it again.")
    if traces.is_most and not most:
        raise OwlError(
            f"{traces.summary} Nothing was erased. Give a text that only one person has, such as an e-mail address, "
            "or pass `most=True` to go ahead."
        )


def _is_in_bytes(store: Store, needle: Needle) -> bool:
    """Tell whether the file's pages may hold a text that no row has, as after a crash before compacting."""
    if store.path is None:
        return False
    # Some builds of SQLite can't serialise, and none can beyond 2 GiB.
    with file.read_only_connection(store.path) as connection, suppress(AttributeError, MemoryError, sqlite3.Error):
        return needle.words in comparable(connection.serialize().decode(errors="ignore"))
    return True


def _erase(connection: sqlite3.Connection, search: Search, encodings: Encodings) -> None:
    for table in CACHES:
        connection.execute(f"DELETE FROM {table}")
    connection.create_function("is_forgotten", 1, search.digests.__contains__)
    for table, columns in CONTENT.items():
        if "digest" in columns:
            connection.execute(f"DELETE FROM {table} WHERE is_forgotten(digest)")
    connection.executemany("DELETE FROM column_choices WHERE header = ?", [[header] for header in search.headers])
    new = _replacements(connection, search)
    for kind, places in FIELDS.items():
        for table, column in places if new[kind] else ():
            connection.create_function("replacement", 1, new[kind].get)
            setting = f"{column} = replacement({column}) WHERE replacement({column}) IS NOT NULL"
            connection.execute(f"UPDATE {table} SET {setting}")
    for entry in search.files:
        rows = [position for id, position in search.rows if id == entry.id]
        _erase_from_file(connection, entry, rows, new["column name"], encodings)
    _rewrite_classes(connection, search, new, encodings)


def _replacements(connection: sqlite3.Connection, search: Search) -> dict[str, dict[str, str]]:
    """Return, for each kind of value, what takes the place of those that contain the text."""
    found = search.values
    classes = connection.execute("SELECT name FROM classes UNION SELECT name FROM former_classes")
    taken = {
        "class": [name for [name] in classes],
        "file": [each.name for each in search.files],
        "column": [name for each in search.files for name in each.columns],
    }
    new = {kind: dict.fromkeys(values, "") for kind, values in found.items()}
    for noun, names in taken.items():
        new[f"{noun} name"] = dict(zip(found[f"{noun} name"], _stand_ins(noun, names), strict=False))

    def redescribed(description: str) -> str:
        for old, name in [*new["class name"].items(), *new["file name"].items()]:
            description = description.replace(f"“{old}”", f"“{name}”")
        for person in sorted(found["person's name"], key=len, reverse=True):
            description = description.replace(f", by {person}", ", by somebody")
        return _UNDESCRIBED if search.needle.is_in(description) else description

    return new | {"change description": {old: redescribed(old) for old in found["change description"]}}


def _stand_ins(noun: str, taken: Iterable[str]) -> Iterator[str]:
    used = set(map(folded, taken))
    return (name for number in count(1) if folded(name := kept.stand_in(noun, number)) not in used)


def _erase_from_file(
    connection: sqlite3.Connection,
    entry: kept.Entry,
    rows: Sequence[int],
    columns: Mapping[str, str],
    encodings: Encodings,
) -> None:
    """Empty some rows of a kept file, rename its columns, and drop its cached answers."""
    names = (json.dumps([columns.get(name, name) for name in each]) for each in (entry.columns, entry.text_columns))
    connection.execute("UPDATE files SET columns = ?, text_columns = ? WHERE id = ?", [*names, entry.id])
    if rows:
        [old] = kept.column(connection, entry.id, "vector", rows[:1])
        blank, where = _vector(connection, encodings, entry.encoder, "", len(old)), "file_id = ? AND position = ?"
        connection.executemany(
            f"UPDATE file_rows SET text = '', cells = ?, vector = ? WHERE {where}",
            [(kept.ERASED, blank, entry.id, row) for row in rows],
        )
        connection.executemany(f"DELETE FROM decisions WHERE {where}", [(entry.id, row) for row in rows])
    hashes = np.frombuffer(kept.read_array(connection, entry.id, "digests"), "<i8").copy()
    hashes[list(rows)] = digests([""])
    connection.execute("DELETE FROM file_arrays WHERE file_id = ?", [entry.id])
    kept.write_array(connection, entry.id, "digests", hashes.tobytes())  # This gives the file a new edition.


def _rewrite_classes(
    connection: sqlite3.Connection, search: Search, new: Mapping[str, Mapping[str, str]], encodings: Encodings
) -> None:
    """Give every version of the changed classes a new number, so that no reader takes them for those it has read."""
    emptied = set(search.emptied)
    for each in search.classes:
        [vector] = connection.execute("SELECT name_vector FROM classes WHERE version = ?", [each.version]).fetchone()
        words = class_as_text(
            new["class name"].get(each.name, each.name),
            new["class description"].get(each.description, each.description),
        )
        if not words:
            vector = bytes(len(vector))
        elif each.name in new["class name"] or each.description in new["class description"]:
            vector = _vector(connection, encodings, read_settings(connection, each.added).encoder, words, len(vector))
        if each not in emptied:
            connection.execute(
                "INSERT INTO classes (origin, added, removed, name, description, in_frame, name_vector) "
                "SELECT id, added, removed, name, description, in_frame, ? FROM classes WHERE version = ?",
                [vector, each.version],
            )
        connection.execute("DELETE FROM classes WHERE version = ?", [each.version])
    if emptied:
        _withdraw_decisions(connection, search.emptied)


def _withdraw_decisions(connection: sqlite3.Connection, emptied: Sequence[ClassVersion]) -> None:
    """Take classes out of the decisions that stood while nothing was left of them, as removing a class does."""
    ids = {each.id for each in emptied}
    listing = "SELECT version, added, removed, class_ids FROM decisions"
    for version, added, removed, stored in connection.execute(listing).fetchall():
        if ids.isdisjoint(old := json.loads(stored)):
            continue
        gone = {each.id for each in emptied if max(added, each.added) < min(removed or inf, each.removed or inf)}
        if left := [id for id in old if id not in gone]:
            connection.execute("UPDATE decisions SET class_ids = ? WHERE version = ?", [json.dumps(left), version])
        else:
            connection.execute("DELETE FROM decisions WHERE version = ?", [version])


def _vector(connection: sqlite3.Connection, encodings: Encodings, encoder: str, text: str, size: int) -> bytes:
    """Encode a text. If the encoder can't be loaded, return `size` zero bytes, since erasing must not depend on it."""
    models = [contents for [contents] in connection.execute("SELECT contents FROM models")]
    return next(iter(encodings.vectors(encoder, models, [prepare(text)]) if encoder else ()), bytes(size))
