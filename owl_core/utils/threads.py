"""Run work in parallel on the cores that this process may use, and cache attributes safely across threads."""

import math
import os
import threading
import traceback
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import accumulate, pairwise, starmap
from typing import Any, Generic, TypeVar

from owl_core.errors import OwlError

T = TypeVar("T")
R = TypeVar("R")

_WORKER = "owl-core"
_limiting = threading.Lock()
_left_free = ContextVar("cores left free", default=0)


def allowed_cores() -> int:
    """Return how many cores to use: the least of the CPU affinity, the container's quota and `OMP_NUM_THREADS`."""
    cores = _cores()
    with suppress(KeyError, ValueError):
        if (asked := int(os.environ["OMP_NUM_THREADS"])) > 0:
            cores = min(asked, cores)
    return max(1, cores - _left_free.get())


@cache
def _cores() -> int:
    from joblib import cpu_count  # It takes 60 ms to import, which one short text never has to wait for.

    return int(cpu_count())


@contextmanager
def leaving_a_core_free() -> Iterator[None]:
    """Have this thread's work use one core fewer, so that a person's clicks don't queue behind it."""
    token = _left_free.set(1)
    try:
        with _one_thread_each():
            yield
    finally:
        _left_free.reset(token)


def may_start_a_thread() -> bool:
    """Tell whether one more thread may be started: not from within `spread`, and not if `OMP_NUM_THREADS` is 1.

    This doesn't count the cores, which is slow, since one more thread does no harm even on a single core.
    """
    return not _is_spread() and os.environ.get("OMP_NUM_THREADS") != "1"


def _is_spread() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def spread(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Apply `work` to the items in parallel threads, and yield the results in order. A nested call runs serially."""
    if len(items) < 2 or _is_spread() or allowed_cores() == 1:
        yield from map(work, items)
        return
    with _one_thread_each(), ThreadPoolExecutor(allowed_cores(), _WORKER) as pool:
        yield from pool.map(work, items)


def equal_loads(costs: Sequence[int], usual: int) -> list[slice]:
    """Cut items into slices of equal total cost, to share among the cores.

    A slice has about `usual` items at most, and each core gets the same number of slices.
    """
    if len(costs) <= usual:
        return [slice(0, len(costs))] if costs else []
    count, totals = allowed_cores() * math.ceil(len(costs) / usual / allowed_cores()), list(accumulate(costs))
    cuts = {bisect_right(totals, totals[-1] * run // count) for run in range(count + 1)}
    return list(starmap(slice, pairwise(sorted({0, *cuts}))))


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is the whole process's, so only the first caller sets and restores it."""
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class lazy(Generic[T]):
    """Like `cached_property`, but without Python 3.11's lock, which all instances share.

    With that lock, a seen class that waited for its workspace could deadlock with a writer that needs another class.
    """

    def __init__(self, work: Callable[[Any], T]) -> None:
        self._work = work
        self.__doc__ = work.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value: T = vars(instance).setdefault(self._work.__name__, self._work(instance))
        return value


def as_problem(error: Exception) -> OwlError:
    """Return what a page may say of a failure in the background. An unexpected one's details go to standard error."""
    if isinstance(error, OwlError):
        return error
    traceback.print_exception(error)
    return OwlError(f"OWL met an unexpected error ({type(error).__name__}). The server's terminal has the details.")
