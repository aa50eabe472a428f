"""Work on several machines, through a Dask scheduler. Importing this package needs no Dask."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from threading import Event

from owl_core.classifier import Classifier
from owl_core.results import Prediction
from owl_core.utils import environment
from owl_core.utils.text import as_strings

__all__ = ["predict"]


def predict(scheduler: str, classifier: Classifier, batches: Iterable[list[str]]) -> Iterator[list[Prediction]]:
    """Yield each batch's answers, in order, reading at most two batches ahead for each worker thread.

    Every answer comes from the workspace as it is when the first one is asked for.
    """
    environment.require("cluster", "Working on a cluster")
    from owl_core.cluster.session import connected

    classifier.predict([])  # A workspace that can't answer is refused before anything is sent.
    with connected(scheduler) as session:
        yield from session.in_order(partial(_open_snapshot, classifier.to_bytes()), map(as_strings, batches))


def _open_snapshot(snapshot: bytes, abandoned: Event) -> Callable[[list[str]], list[Prediction]]:
    """Open a copy of the workspace in memory, so that a worker that is killed leaves no texts on its disk."""
    return Classifier.from_bytes(snapshot).predict
