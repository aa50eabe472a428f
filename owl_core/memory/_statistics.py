"""The statistics that a workspace keeps, so that opening it reads few examples and a change only those it touches.

They follow from the examples and have no history. A small workspace has none: working them out is as quick.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import safetensors.numpy

from owl_core._types import Floats, Tensors
from owl_core.memory._cloud import Cloud, Tightness
from owl_core.memory._rows import LIVE_AT, from_blobs, read_class
from owl_core.memory._seen import USUAL_K, SeenClass, Summary
from owl_core.memory._stored import Matchable
from owl_core.memory._totals import Totals
from owl_core.memory.spelling import GRAMS, SIGNATURE_BITS, Spelling

KEPT_FROM = 2000  # examples


def update(connection: sqlite3.Connection, change: int) -> None:
    """Make the statistics those of the workspace just after a change. The rows of both states must still be there."""
    sizes = dict(connection.execute("SELECT class_version, size FROM summaries"))
    live = dict(
        connection.execute(f"SELECT version, length(name_vector) / 4 FROM classes WHERE {LIVE_AT}", {"change": change})
    )
    if not sizes and not _is_large(connection, change):
        return
    if live.keys() == sizes.keys():
        return
    gone, totals = sizes.keys() - live.keys(), read_totals(connection)
    connection.execute("DELETE FROM totals")
    if totals is None or 2 * sum(sizes[version] for version in gone) > sum(sizes.values()):
        _forget(connection, sizes)  # Starting again is less work than taking most of it away.
        if not _is_large(connection, change):
            return
        sizes, gone, totals = {}, set(), Totals.zero(max(live.values()))
    _forget(connection, gone)
    totals = totals.changed(
        _summarised(connection, live.keys() - sizes.keys()), map(partial(read_class, connection), gone)
    )
    blobs = [array.astype("<f8").tobytes() for array in (totals.scatter, totals.usage)]
    connection.execute("INSERT INTO totals VALUES (?, ?)", blobs)


def read_totals(connection: sqlite3.Connection) -> Totals | None:
    if not (row := connection.execute("SELECT scatter, usage FROM totals").fetchone()):
        return None
    scatter, usage = (np.frombuffer(blob, "<f8") for blob in row)
    if not (np.isfinite(scatter).all() and np.isfinite(usage).all()):
        raise ValueError("a total is not a number")
    return Totals(scatter.reshape(2 * [round(len(scatter) ** 0.5)]), usage.reshape(2, GRAMS))


def read_summary(connection: sqlite3.Connection, version: int) -> Summary | None:
    """Return None for a provisional class, and in a workspace that keeps no statistics."""
    listing = "SELECT mean, tightness, outposts, digests, wordless FROM summaries WHERE class_version = ?"
    if not (row := connection.execute(listing, [version]).fetchone()) or row[3] == bytes(8):
        return None
    [mean], [tightness] = from_blobs(row[:1]), from_blobs(row[1:2])
    outposts = np.frombuffer(row[2], np.int8).reshape(-1, len(mean))
    return Summary(mean, tightness.reshape(5), outposts, np.frombuffer(row[3], "<i8"), bool(row[4]))


def read_summarised(connection: sqlite3.Connection, version: int, summary: Summary) -> SeenClass:
    """Return a class with what is stored about it in place, so that it needn't be worked out."""
    seen = read_class(connection, version)
    vars(seen)["summary"] = _fitting(summary, seen.vectors)
    if details := _details(connection, version, seen.vectors):
        vars(seen)["cloud"], vars(seen)["spelling"] = details
    return seen


def read_matchable(connection: sqlite3.Connection, version: int, summary: Summary) -> Matchable | None:
    """Return just what a matcher needs of a class, which is quicker to read than the class with its texts."""
    listing = """
        SELECT vector FROM examples JOIN classes ON class_id = classes.id
        WHERE classes.version = ? AND classes.removed IS NULL AND examples.removed IS NULL ORDER BY digest
    """
    if not (blobs := [blob for [blob] in connection.execute(listing, [version])]):
        return None
    vectors = from_blobs(blobs)
    _fitting(summary, vectors)
    return _details(connection, version, vectors)


def _fitting(summary: Summary, vectors: Floats) -> Summary:
    if vectors.shape != (len(summary.digests), len(summary.mean)):
        raise ValueError("a summary doesn't fit its class")
    return summary


def _details(connection: sqlite3.Connection, version: int, vectors: Floats) -> Matchable | None:
    """A version that has been replaced since has none any more."""
    if not (row := connection.execute("SELECT arrays FROM details WHERE class_version = ?", [version]).fetchone()):
        return None
    arrays, cloud = _arrays(row[0]), Cloud(vectors)
    cloud.known[USUAL_K] = Tightness(*(arrays[name] for name in ("to_centre", "to_neighbours", "summary")))
    return Matchable(cloud, Spelling(*(arrays[name] for name in ("grams", "counts", "in_name", "signatures"))))


def _arrays(contents: bytes) -> Tensors:
    try:
        arrays = safetensors.numpy.load(contents)
    except safetensors.SafetensorError as error:
        raise ValueError("a class's details can't be read") from error
    sampled, grams = (arrays[name].size if name in arrays else 0 for name in ("to_centre", "grams"))
    texts = len(arrays.get("signatures", ())) or 1
    expected = {
        **dict.fromkeys(["to_centre", "to_neighbours"], (np.float32, (sampled,))),
        **dict.fromkeys(["counts", "in_name"], (np.uint8, (grams,))),
        "summary": (np.float32, (5,)),
        "grams": (np.uint16, (grams,)),
        "signatures": (np.uint64, (texts, SIGNATURE_BITS // 64 + 1)),
    }
    if {name: (array.dtype.type, array.shape) for name, array in arrays.items()} != expected or not arrays[
        "counts"
    ].any():
        raise ValueError("a class's details don't fit together")
    return arrays


def _summarised(connection: sqlite3.Connection, versions: Iterable[int]) -> Iterator[SeenClass]:
    """Yield classes one at a time, so that they are never all in memory, and store the summary of each."""
    for version in sorted(versions):
        seen = read_class(connection, version)
        summary = seen.summary
        arrays = (
            summary.mean.astype("<f4"),
            summary.tightness.astype("<f4"),
            summary.outposts,
            seen.digests.astype("<i8"),
        )
        blobs = [array.tobytes() for array in arrays]
        connection.execute(
            "INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?)", [version, len(seen), summary.wordless, *blobs]
        )
        details = vars(seen.cloud.tightness(USUAL_K)) | vars(seen.spelling)
        contents = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in details.items()})
        connection.execute("INSERT INTO details VALUES (?, ?)", [version, contents])
        yield seen


def _forget(connection: sqlite3.Connection, versions: Iterable[int]) -> None:
    for table in ("summaries", "details"):
        connection.executemany(f"DELETE FROM {table} WHERE class_version = ?", [[version] for version in versions])


def _is_large(connection: sqlite3.Connection, change: int) -> bool:
    listing = f"SELECT 1 FROM examples WHERE {LIVE_AT} LIMIT 1 OFFSET {KEPT_FROM - 1}"
    return connection.execute(listing, {"change": change}).fetchone() is not None
