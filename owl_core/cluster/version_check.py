"""Functions that must run even where OWL is missing, in order to say so.

A nested function is pickled whole, not by name. So the scheduler needs no OWL, and a worker that lacks it raises an
ordinary error where it would otherwise fail to read its task.
"""

from collections.abc import Callable
from importlib import metadata, util

from distributed import Worker, get_worker


def version_check() -> Callable[[Worker], None]:
    """Return a function that raises ImportError unless a worker has the same OWL as this machine."""
    ours = metadata.version("owl-workbench")

    def check(dask_worker: Worker) -> None:  # `Client.run` fills in a parameter of this name.
        try:
            theirs = util.find_spec("owl_core") and metadata.version("owl-workbench")
        except ImportError:
            theirs = None
        if theirs != ours:
            found = f"OWL {theirs}" if theirs else "no OWL"
            raise ImportError(f"The worker {dask_worker.address} has {found}, and this machine has OWL {ours}")

    return check


def task() -> Callable[[str, bytes, bytes], bytes]:
    """Return `worker.work` behind that check, since a worker may join at any time."""
    check = version_check()

    def owl(key: str, setup: bytes, job: bytes) -> bytes:
        check(get_worker())
        from owl_core.cluster.worker import work

        return work(key, setup, job)

    return owl
