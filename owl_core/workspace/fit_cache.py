"""Keeping the workspace's fit: bytes that follow from its contents, and that a reader could work out again.

The contents are the classes with their examples, the counter-examples, the encoder and the trained model.
"""

import sqlite3

_TOUCHED = "(added = :change OR removed = :change)"
_TOUCHES_CONTENTS = f"""
    SELECT EXISTS (SELECT 1 FROM classes WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM counter_examples WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM models WHERE {_TOUCHED})
        OR EXISTS (SELECT 1 FROM settings WHERE {_TOUCHED} AND name = 'encoder')
"""


def next_revision(connection: sqlite3.Connection, change: int) -> None:
    """Count a change or its undoing, while its rows are there. If it touches the contents, the fit goes."""
    connection.execute("UPDATE revisions SET latest = latest + 1")
    if connection.execute(_TOUCHES_CONTENTS, {"change": change}).fetchone()[0]:
        connection.execute("UPDATE revisions SET of_contents = latest")
        connection.execute("DELETE FROM fit")


def write(connection: sqlite3.Connection, contents_revision: int, fit: bytes) -> None:
    """Store a fit, unless the contents have changed since it was worked out."""
    if connection.execute("SELECT of_contents FROM revisions").fetchone() == (contents_revision,):
        connection.execute("DELETE FROM fit")
        connection.execute("INSERT INTO fit (contents) VALUES (?)", [fit])
