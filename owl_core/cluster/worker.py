"""The worker's side of a Dask cluster: load a run's setup for its first job, and drop it when the run ends."""

import asyncio
import gc
import pickle
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock
from typing import Any

from distributed import Worker, get_worker

from owl_core.errors import OwlError

_SECONDS_BETWEEN_LOOKS = 0.5

_opened: dict[str, Callable[[Any], object]] = {}
_opening = Lock()


def work(key: str, setup: bytes, job: bytes) -> bytes:
    """Do one job. `key` is the name under which Dask holds `setup`."""
    worker = get_worker()
    try:
        with _opening:
            if (do := _opened.get(key)) is None:
                abandoned = Event()
                do = _opened[key] = pickle.loads(setup)(abandoned)
                worker.loop.add_callback(_drop_when_released, worker, key, abandoned)
        return pickle.dumps(do(pickle.loads(job)))
    except OwlError as error:
        raise OwlError(f"On the worker {worker.address}: {error}") from None


async def _drop_when_released(worker: Worker, key: str, abandoned: Event) -> None:
    """Wait until the scheduler no longer holds the setup, then stop the run's work and free its memory.

    The scheduler releases a client's keys however the client ends, so the client needn't announce its end.
    """
    with suppress(OSError):
        while (await worker.scheduler.who_has(keys=[key]))[key]:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    abandoned.set()
    del _opened[key]
    gc.collect()  # An idle worker might not get round to it for days.
