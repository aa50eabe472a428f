"""Statistics of each class that a large workspace stores, so that opening or changing it reads few examples.

They are derived from the examples, and have no history. A small workspace stores none, since computing them is quick.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from owl_core.memory.classes import USUAL_K, SeenClass, Summary
from owl_core.memory.neighbours import SAMPLE, NeighbourIndex, Tightness
from owl_core.memory.ngrams import GRAMS, SIGNATURE_BITS, Ngrams
from owl_core.memory.totals import Totals
from owl_core.utils.types import Floats
from owl_core.workspace.rows import from_blobs, read_class

KEPT_FROM = 2000  # examples
_SUMMARY_TYPES = "<f4", "<f4", "i1", "<i8"
_DETAIL_TYPES = "<f4", "<u2", "u1", "<u8"


class Matchable(NamedTuple):
    neighbour_index: NeighbourIndex
    ngrams: Ngrams


def update(connection: sqlite3.Connection) -> None:
    """Bring the statistics up to date. The rows that were removed since the last time must still be in the file."""
    sizes = dict(connection.execute("SELECT class_version, size FROM summaries"))
    live = dict(connection.execute("SELECT version, length(name_vector) / 4 FROM classes WHERE removed IS NULL"))
    if live.keys() == sizes.keys() or not (sizes or _is_large(connection)):
        return
    gone, totals = sizes.keys() - live.keys(), _stored_totals(connection)
    connection.execute("DELETE FROM totals")
    if totals is None or 2 * sum(sizes[version] for version in gone) > sum(sizes.values()):
        _drop(connection, sizes)  # Starting again is less work than taking most of it away.
        if not _is_large(connection):
            return
        sizes, gone, totals = {}, set(), Totals.zero(max(live.values()))
    _drop(connection, gone)
    new = _summarised(connection, live.keys() - sizes.keys())
    _write_totals(connection, totals.changed(new, map(partial(read_class, connection), gone)))


def are_current(connection: sqlite3.Connection) -> bool:
    """Tell whether the stored statistics are those of the live classes. A quick change leaves them behind."""
    return _summarised_versions(connection) == _live_versions(connection)


def rebuild(connection: sqlite3.Connection, class_ids: Collection[int]) -> None:
    """Work out the statistics again after a migration has altered the rows of these classes in place."""
    live = connection.execute("SELECT version, id FROM classes WHERE removed IS NULL").fetchall()
    stale = {version for version, id in live if id in class_ids}
    if not stale or not (before := _stored_totals(connection)):
        return
    _drop(connection, stale)
    kept = (version for version, _ in live if version not in stale)
    unchanged = (read_summarised(connection, version, read_summary(connection, version)) for version in kept)
    _write_totals(
        connection, Totals.zero(len(before.scatter)).changed(chain(unchanged, _summarised(connection, stale)))
    )


def read_totals(connection: sqlite3.Connection) -> Totals | None:
    """Return the totals of the live classes, or None if the workspace stores no statistics."""
    if not (totals := _stored_totals(connection)) or are_current(connection):
        return totals
    summarised, live = _summarised_versions(connection), _live_versions(connection)
    read = partial(read_class, connection)
    return totals.changed(map(read, live - summarised), map(read, summarised - live))


def _stored_totals(connection: sqlite3.Connection) -> Totals | None:
    if not (row := connection.execute("SELECT scatter, usage FROM totals").fetchone()):
        return None
    scatter, usage = (np.frombuffer(blob, "<f8") for blob in row)
    if not (np.isfinite(scatter).all() and np.isfinite(usage).all()):
        raise ValueError("a total is not a number")
    return Totals(scatter.reshape(2 * [round(len(scatter) ** 0.5)]), usage.reshape(2, GRAMS))


def read_summary(connection: sqlite3.Connection, version: int) -> Summary | None:
    """Return a class's stored summary, or None if it has no examples or the workspace stores no statistics."""
    listing = "SELECT mean, tightness, outposts, digests, wordless FROM summaries WHERE class_version = ?"
    if not (row := connection.execute(listing, [version]).fetchone()) or row[3] == bytes(8):
        return None
    [mean], [tightness] = from_blobs(row[:1]), from_blobs(row[1:2])
    outposts = np.frombuffer(row[2], np.int8).reshape(-1, len(mean))
    if not len(outposts):
        raise ValueError("a class has no outposts")
    return Summary(mean, tightness.reshape(5), outposts, np.frombuffer(row[3], "<i8"), bool(row[4]))


def read_summarised(connection: sqlite3.Connection, version: int, summary: Summary | None) -> SeenClass:
    """Return a class with its stored statistics filled in, so that they needn't be computed."""
    seen = read_class(connection, version)
    if summary:
        details = _details(connection, version, summary, seen.vectors)
        vars(seen).update(details._asdict() if details else {}, summary=summary)
    return seen


def read_matchable(connection: sqlite3.Connection, version: int, summary: Summary) -> Matchable | None:
    """Return just what a matcher needs of a class, which is quicker to read than the class with its texts."""
    listing = """
        SELECT vector FROM examples JOIN classes ON class_id = classes.id
        WHERE classes.version = ? AND classes.removed IS NULL AND examples.removed IS NULL ORDER BY digest
    """
    if not (blobs := [blob for [blob] in connection.execute(listing, [version])]):
        return None
    return _details(connection, version, summary, from_blobs(blobs))


def _write_totals(connection: sqlite3.Connection, totals: Totals) -> None:
    connection.execute("DELETE FROM totals")
    connection.execute("INSERT INTO totals VALUES (?, ?)", _blobs(["<f8"] * 2, totals.scatter, totals.usage))


def _details(connection: sqlite3.Connection, version: int, summary: Summary, vectors: Floats) -> Matchable | None:
    """Return the stored neighbour index and n-grams of a class, or None if this version has been replaced."""
    if vectors.shape != (len(summary.digests), len(summary.mean)):
        raise ValueError("a summary doesn't fit its class")
    listing = "SELECT cosines, grams, uses, signatures FROM details WHERE class_version = ?"
    if not (row := connection.execute(listing, [version]).fetchone()):
        return None
    cosines, grams, uses, signatures = map(np.frombuffer, row, _DETAIL_TYPES)
    (counts, in_name), neighbour_index = uses.reshape(2, len(grams)), NeighbourIndex(vectors)
    if not (counts.any() and signatures.size):
        raise ValueError("a class has no n-grams")
    to_centre, to_neighbours = cosines.reshape(2, min(len(vectors), SAMPLE) if len(vectors) > 1 else 0)
    neighbour_index.known[USUAL_K] = Tightness(to_centre, to_neighbours, summary.tightness)
    return Matchable(neighbour_index, Ngrams(grams, counts, in_name, signatures.reshape(-1, SIGNATURE_BITS // 64 + 1)))


def _summarised(connection: sqlite3.Connection, versions: Iterable[int]) -> Iterator[SeenClass]:
    """Yield classes one at a time, so that they are never all in memory, and store the summary of each."""
    for version in sorted(versions):
        seen = read_class(connection, version)
        summary, tight, ngrams = seen.summary, seen.neighbour_index.tightness(USUAL_K), seen.ngrams
        arrays = _blobs(_SUMMARY_TYPES, summary.mean, summary.tightness, summary.outposts, seen.digests)
        row = version, len(seen), summary.wordless, *arrays
        connection.execute("INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        cosines, uses = [tight.to_centre, tight.to_neighbours], [ngrams.counts, ngrams.in_name]
        arrays = _blobs(_DETAIL_TYPES, cosines, ngrams.grams, uses, ngrams.signatures)
        connection.execute("INSERT INTO details VALUES (?, ?, ?, ?, ?)", [version, *arrays])
        yield seen


def _blobs(types: Iterable[str], *arrays: object) -> list[bytes]:
    return [np.asarray(array, kind).tobytes() for array, kind in zip(arrays, types, strict=True)]


def _drop(connection: sqlite3.Connection, versions: Iterable[int]) -> None:
    for table in ("summaries", "details"):
        connection.executemany(f"DELETE FROM {table} WHERE class_version = ?", [[version] for version in versions])


def _summarised_versions(connection: sqlite3.Connection) -> set[int]:
    return {version for [version] in connection.execute("SELECT class_version FROM summaries")}


def _live_versions(connection: sqlite3.Connection) -> set[int]:
    return {version for [version] in connection.execute("SELECT version FROM classes WHERE removed IS NULL")}


def _is_large(connection: sqlite3.Connection) -> bool:
    listing = f"SELECT 1 FROM examples WHERE removed IS NULL LIMIT 1 OFFSET {KEPT_FROM - 1}"
    return connection.execute(listing).fetchone() is not None
