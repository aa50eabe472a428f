"""Keep serving the current contents of a workspace file, even when another program changes or replaces it."""

import time
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.workspace import file

_BRIEFLY = 0.5  # seconds. Long enough for another program's commit.


class UnavailableError(OwlError):
    """The path holds no workspace that can be opened just now."""


def _stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError, ValueError):
        found = path.stat()
        return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


class _Opened:
    """An open workspace file. It is closed when the last request that uses it has finished."""

    def __init__(self, path: Path, earlier: Classifier | None = None) -> None:
        self._path, self.began, self.stamp = path, time.monotonic(), _stamp(path)
        self.classifier = Classifier.load(path, earlier, source="service")
        weakref.finalize(self, self.classifier.close)
        self.view = self.classifier.frozen()

    @property
    def is_current(self) -> bool:
        return _stamp(self._path) == self.stamp

    def newest_view(self) -> Classifier:
        """Return a read-only view of the newest revision.

        This queries the database, since two changes in quick succession may leave the file's size and times the same.
        """
        with suppress(OwlError):
            if self.is_current:
                view = self.classifier.frozen()
                if self.is_current:
                    self.view = view
                    return view
        return self.view


class FollowedFile:
    """A workspace file that is opened again whenever it changes on disk.

    SQLite doesn't notice by itself when a file is replaced. On opening it again, only what has changed is read.
    """

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        self._opened = _Opened(self._path)
        self._opener = ThreadPoolExecutor(1)  # Opening may have to wait for a lock, and no request may.
        self._was_locked = False
        self.problem: str | None = None
        """Why the last read was answered from an earlier file, if it was."""

    @contextmanager
    def reading(self) -> Iterator[Classifier]:
        """Yield a read-only view. While the file is locked, missing or half copied, yield the last good one."""
        try:
            opened, self.problem = self._current(wait_for_lock=False), None
        except UnavailableError as error:
            opened, self.problem = self._opened, str(error)
        yield opened.newest_view()

    @contextmanager
    def changing(self) -> Iterator[tuple[Classifier, list[Change]]]:
        """Yield the classifier, and a list that collects the changes made to it. Use it from one thread at a time."""
        opened = self._current(wait_for_lock=True)
        with opened.classifier.watching() as made:
            yield opened.classifier, made

    def _current(self, *, wait_for_lock: bool) -> _Opened:
        asked = time.monotonic()
        if self._opened.is_current or (not wait_for_lock and self._is_locked()):
            return self._opened
        opening = self._opener.submit(self._open_again, asked)
        while not wait([opening], _BRIEFLY).done:
            if not wait_for_lock and self._is_locked():
                opening.cancel()
                return self._opened
        return opening.result()

    def _open_again(self, asked: float) -> _Opened:
        if self._opened.began <= asked and not self._opened.is_current:
            try:
                self._opened = _Opened(self._path, self._opened.view)
            except OwlError as error:
                raise UnavailableError(error.message) from error
        return self._opened

    def _is_locked(self) -> bool:
        """Tell whether another program has locked the file. Only the first request to meet a lock waits for it."""
        locked = False
        try:
            with file.read_only_connection(self._path, 0 if self._was_locked else _BRIEFLY) as connection:
                connection.execute("PRAGMA schema_version")
        except OwlError as error:
            locked = isinstance(error, file.BusyError)
        self._was_locked = locked
        return locked
