"""A workspace's rows as objects. Rows that make no sense raise ValueError or TypeError."""

import sqlite3
from collections.abc import Sequence

import numpy as np

from owl_core._types import Floats
from owl_core.errors import OwlError
from owl_core.memory._seen import SeenClass

LIVE_AT = "added <= :change AND (removed IS NULL OR removed > :change)"
"""The rows that were live just after a change."""


class StaleError(OwlError):
    """A snapshot needs rows that an undo, or the clearing of the history, has deleted since."""


def from_blobs(blobs: Sequence[bytes]) -> Floats:
    """Return `blobs × dimension`."""
    vectors = np.frombuffer(b"".join(blobs), dtype="<f4").reshape(len(blobs), len(blobs[0]) // 4)
    if not np.isfinite(vectors).all():
        raise ValueError("a stored vector is not a list of numbers")
    return vectors


def read_class(connection: sqlite3.Connection, version: int) -> SeenClass:
    """Return a class as it was in one version, live or not. Any change to its examples gives it a new one."""
    listing = "SELECT id, name, description, name_vector, added FROM classes WHERE version = ?"
    if not (found := connection.execute(listing, [version]).fetchone()):
        raise StaleError("A change to the workspace was taken back while it was being read. Try again.")
    id, name, description, name_vector, change = found
    rows = connection.execute(
        f"SELECT id, text, digest, vector FROM examples WHERE class_id = :id AND {LIVE_AT} ORDER BY digest",
        {"id": id, "change": change},
    ).fetchall()
    if not rows:
        return SeenClass.from_name(id, name, from_blobs([name_vector])[0], description)
    ids, texts, digests, blobs = zip(*rows, strict=True)
    vectors = from_blobs([name_vector, *blobs])
    return SeenClass(id, name, vectors[0], np.array(ids), texts, np.array(digests, np.int64), vectors[1:], description)
