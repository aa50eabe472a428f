"""A workspace's snapshot, as a worker opens it."""

import sqlite3
from collections.abc import Callable
from threading import Event

from owl_core.classifier import Classifier
from owl_core.memory import Store
from owl_core.results import Prediction


def open_snapshot(snapshot: bytes, abandoned: Event) -> Callable[[list[str]], list[Prediction]]:
    """Open it in memory, so that a worker that is killed leaves no texts on its disk."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.deserialize(snapshot)
    classifier = Classifier.__new__(Classifier)
    classifier._store = Store(connection, None)
    return classifier.predict
