"""A workspace's snapshot, as a worker opens it."""

from collections.abc import Callable
from threading import Event

from owl_core.classifier import Classifier
from owl_core.results import Prediction


def open_snapshot(snapshot: bytes, abandoned: Event) -> Callable[[list[str]], list[Prediction]]:
    """Open it in memory, so that a worker that is killed leaves no texts on its disk."""
    return Classifier.from_bytes(snapshot).predict
