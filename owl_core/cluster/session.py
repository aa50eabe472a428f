"""The client's side of a Dask cluster: submit jobs, collect their results, and notice lost workers."""

# Dask annotates only some of its functions.
# mypy: allow-untyped-calls

import asyncio
import logging
import pickle
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib import metadata, util
from threading import Event
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker, Worker, get_worker

from owl_core.errors import OwlError

Job = TypeVar("Job")
Result = TypeVar("Result")
Setup = Callable[[Event], Callable[[Job], Result]]
"""Called once on each worker, it returns the function that does a job. The event is set when the run is over."""

_SECONDS_TO_CONNECT = 5
_SECONDS_TO_ANSWER = 60
_POLL_SECONDS = 0.2
_BATCHES_A_THREAD = 2  # One that is running, and one that waits.

_log = logging.getLogger("owl_core.cluster")


@contextmanager
def connected(address: str) -> Iterator["Session"]:
    """Connect to a scheduler, and check its workers' versions. On exit, the cluster drops all that it was sent."""
    remedy = "Check that `dask scheduler` is running, and give the address that it printed, such as tcp://HOST:8786."
    if not address.strip():  # Dask would take its own configuration's address, or start a cluster.
        raise OwlError(f"The scheduler's address is empty. {remedy}")
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise OwlError(f"No Dask scheduler answers at {address}. {remedy}") from error
    for name in ("distributed.client", "distributed.batched"):
        logging.getLogger(name).addFilter(_is_worth_logging)
    try:
        yield Session(client, address)
    finally:
        with suppress(OSError):
            client.close(timeout=_SECONDS_TO_CONNECT)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Filter out the tracebacks that Dask logs on losing the scheduler, since OWL raises a clearer error."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | OSError))


class Session:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address, self._task = client, address, _checked_task()
        self._running: dict[Future[bytes], str] = {}  # With the worker that each was offered to.
        with self._as_owl_errors():
            for outcome in client.run(_version_check(), on_error="return").values():
                if isinstance(outcome, ImportError):  # Any other error is from a worker that has just left.
                    raise outcome

    def in_order(self, setup: Setup[Job, Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Run many short jobs, and yield their results in order. Only a few jobs are submitted ahead."""
        shared, line = self._share(setup), deque[Future[bytes]]()
        for job in jobs:
            workers = self._workers()
            line.append(self._submit(shared, job, workers))
            while line and (line[0].done() or len(line) >= _BATCHES_A_THREAD * sum(workers.values())):
                yield self._result(line.popleft())
        while line:
            yield self._result(line.popleft())

    def as_finished(self, setup: Setup[Job, Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Run long jobs, one at a time on each worker, and yield their results as they finish."""
        shared, waiting = self._share(setup), deque(jobs)
        while waiting or self._running:
            workers = self._workers()
            while waiting and len(self._running) < len(workers):
                self._submit(shared, waiting.popleft(), workers)
            if not (done := [future for future in self._running if future.done()]):
                time.sleep(_POLL_SECONDS)
            yield from map(self._result, done)

    def _share(self, setup: Setup[Job, Result]) -> Future[bytes]:
        """Send the setup as a task, which the scheduler can run again. Scattered data would die with its worker."""
        with self._as_owl_errors(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, pickle.dumps(setup), pure=False)

    def _submit(self, shared: Future[bytes], job: object, workers: dict[str, int]) -> Future[bytes]:
        # Left to itself, Dask would heap the jobs on the worker that holds the setup already.
        busy = Counter(worker for future, worker in self._running.items() if not future.done())
        idlest = min(workers, key=lambda worker: busy[worker] / workers[worker])
        arguments = str(shared.key), shared, pickle.dumps(job)
        with self._as_owl_errors():
            future = self._client.submit(self._task, *arguments, workers=[idlest], allow_other_workers=True, pure=False)
        self._running[future] = idlest
        return future

    def _result(self, future: Future[bytes]) -> Any:
        while True:
            # A finished result can still be lost with its worker, and must then be waited for again.
            with self._as_owl_errors(), suppress(TimeoutError):
                result = future.result(timeout=_POLL_SECONDS)
                break
            self._workers()
        del self._running[future]
        return pickle.loads(result)

    def _workers(self) -> dict[str, int]:
        """Wait until there is a worker, and return each worker's number of threads."""
        if not (workers := self._threads()):
            _log.warning("Waiting for a worker. Start one with: dask worker %s --nthreads 1", self._address)
        while not workers:
            time.sleep(_POLL_SECONDS)
            workers = self._threads()
        return workers

    def _threads(self) -> dict[str, int]:
        with self._as_owl_errors():
            if self._client.status != "running":
                raise ConnectionError
            return dict(self._client.nthreads(callback_timeout=_SECONDS_TO_ANSWER))

    @contextmanager
    def _as_owl_errors(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise OwlError(f"{error}. Install the same OWL on every worker, and start them again.") from error
        except KilledWorker as error:
            raise OwlError(
                "Several workers died on the same piece of work, perhaps for lack of memory. "
                "Read their logs, and give them a higher --memory-limit."
            ) from error
        except (OSError, CancelledError) as error:
            raise OwlError(
                f"The connection to the Dask cluster at {self._address} was lost. "
                "Check that its scheduler is running, and try again."
            ) from error


def _version_check() -> Callable[[Worker], None]:
    """Return a function that raises ImportError unless a worker has the same OWL as this machine.

    A nested function is pickled whole, not by name. So the scheduler needs no OWL, and a worker that lacks it raises an
    ordinary error where it would otherwise fail to read its task.
    """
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


def _checked_task() -> Callable[[str, bytes, bytes], bytes]:
    """Return a task that checks the worker's version before each job, since a worker may join at any time."""
    check = _version_check()

    def owl(key: str, setup: bytes, job: bytes) -> bytes:
        check(get_worker())
        from owl_core.cluster.worker import work

        return work(key, setup, job)

    return owl
