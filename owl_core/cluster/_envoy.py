"""Functions that must run even where OWL is missing, in order to say so.

A nested function is pickled whole, not by name. So the scheduler needs no OWL, and a worker that lacks it raises an
ordinary error where it would otherwise fail to read its task.
"""

from collections.abc import Callable
from importlib import metadata


def version_check() -> Callable[[], None]:
    """Return a function that raises ImportError unless its machine has the same OWL as this one."""
    ours = metadata.version("owl-workbench")

    def check() -> None:
        from importlib import metadata, util

        from distributed import get_worker

        try:
            theirs = util.find_spec("owl_core") and metadata.version("owl-workbench")
        except ImportError:
            theirs = None
        if theirs != ours:
            found = f"OWL {theirs}" if theirs else "no OWL"
            raise ImportError(f"The worker {get_worker().address} has {found}, and this machine has OWL {ours}")

    return check


def task() -> Callable[[str, bytes, bytes], bytes]:
    """Return `_worker.work` behind that check, since a worker may join at any time."""
    check = version_check()

    def owl(key: str, setup: bytes, job: bytes) -> bytes:
        check()
        from owl_core.cluster._worker import work

        return work(key, setup, job)

    return owl
