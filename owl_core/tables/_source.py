"""A file, an upload or a pipe → bytes that can be read as often as needed, a block at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from owl_core.errors import OwlError

_BLOCK_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class Source:
    """The first `size` bytes of `file`, so that rows appended meanwhile are never half seen."""

    file: IO[bytes]
    size: int
    name: str
    """What messages call it."""

    def read(self, count: int, start: int = 0) -> bytes:
        try:
            self.file.seek(start)
            return self.file.read(max(0, min(count, self.size - start)))
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def blocks(self) -> Iterator[bytes]:
        return (self.read(_BLOCK_BYTES, start) for start in range(0, self.size, _BLOCK_BYTES))

    def lines(self, encoding: str, errors: str = "strict") -> Iterator[str]:
        """Yield each line with its own end: LF, CRLF or CR."""
        with io.TextIOWrapper(io.BufferedReader(_Cursor(self), _BLOCK_BYTES), encoding, errors, newline="") as text:
            try:
                yield from text
            except UnicodeError as error:  # The encoding was checked on the whole file.
                raise self.changed() from error

    def changed(self) -> OwlError:
        return OwlError(f"{self.name} changed while it was being read. Try again once it is complete.")


@contextmanager
def opened(origin: Path | bytes | IO[bytes], name: str) -> Iterator[Source]:
    """Open a source. A stream can be read only once, so it is copied to a nameless temporary file."""
    with ExitStack() as stack:
        file: IO[bytes]
        if isinstance(origin, bytes):
            file = io.BytesIO(origin)
        else:
            file = stack.enter_context(_open(origin.expanduser(), name)) if isinstance(origin, Path) else origin
            if file is origin or not file.seekable():
                file = _spool(file, name, stack)
        yield Source(file, file.seek(0, io.SEEK_END), name)


class _Cursor(io.RawIOBase):
    """A reader with a position of its own, so that one pass over a source never disturbs another."""

    def __init__(self, source: Source) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer), self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _open(path: Path, name: str) -> IO[bytes]:
    try:
        if path.is_dir():
            raise OwlError(f"{name} is a folder. Name a file in it.")
        return path.open("rb")
    except FileNotFoundError as error:
        raise OwlError(f"There is no file {name}. Check its name and its folder.") from error
    except OSError as error:
        raise _unreadable(name, error) from error


def _spool(stream: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    try:
        with ExitStack() as attempt:
            copy = attempt.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            copy.flush()
            stack.push(attempt.pop_all())
    except OSError as error:
        raise OwlError(
            f"A temporary copy of {name} can't be made: {error.strerror}. Name a file, or set TMPDIR to a roomy folder."
        ) from error
    return copy


def _unreadable(name: str, error: OSError) -> OwlError:
    return OwlError(f"{name} can't be read: {error.strerror}. Check that you may open it.")
