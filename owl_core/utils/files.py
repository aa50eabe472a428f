"""Writing a file whole or not at all, while other processes may be reading it."""

import errno
import io
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from owl_core.errors import OwlError

_Result = TypeVar("_Result")

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.0)
"""Seconds between attempts. They outlast a reader or a virus scanner, and soon give up on a file open in Excel."""


def retrying(operation: Callable[[], _Result]) -> _Result:
    """Repeat an operation on a file for as long as another process may briefly be using it.

    Windows refuses to replace or delete a file that is open, and to open one that is being replaced.
    """
    for pause in _PAUSES:
        with suppress(PermissionError):
            return operation()
        time.sleep(pause)
    return operation()


def read_whole(path: Path) -> bytes:
    """Read a file that another process may replace, and close it at once so that it can."""
    return retrying(path.read_bytes)


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that no reader and no crash ever leaves half of it."""
    with _explaining_failure(path):
        if _is_stream(path):
            path.write_bytes(contents)
        else:
            _replace(path.resolve(), io.BytesIO(contents))


def write_new(path: Path, contents: bytes | IO[bytes], *, exist_ok: bool = False) -> None:
    """Create a file in one step, and never overwrite one. An existing file is an error, unless `exist_ok`."""
    try:
        with _draft(path, io.BytesIO(contents) if isinstance(contents, bytes) else contents) as draft:
            try:
                os.link(draft, path)
            except OSError:  # Either the name is taken, or this file system has no hard links.
                if not os.path.lexists(path):
                    retrying(lambda: draft.rename(path))
                elif not exist_ok:
                    raise OwlError(f"{path} exists already. Choose another name, or remove it first.") from None
    except OSError as error:
        remedy = _remedy(error, "Choose a folder that you can write to")
        raise OwlError(f"{path} can't be created ({error.strerror}). {remedy}.") from error


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    """Replace a file in one step, with contents that take long to make and may not fit in memory.

    The pieces are collected in a temporary file, which the system removes however the process ends. The hidden draft,
    which a killed process could leave behind, exists only while they are copied.
    """
    with _explaining_failure(path):
        direct = _is_stream(path)
        file = path.open("wb") if direct else tempfile.TemporaryFile(dir=path.resolve().parent)  # noqa: SIM115
    try:
        for piece in pieces:  # An error in making a piece is not one in writing it.
            with _explaining_failure(path):
                file.write(piece)
                file.flush()
        if not direct:
            with _explaining_failure(path):
                file.seek(0)
                _replace(path.resolve(), file)
    finally:
        with suppress(OSError):  # Closing would try a failed write again.
            file.close()


def _is_stream(path: Path) -> bool:
    """Tell whether the path is a pipe or a device, which must be written to and never replaced."""
    return path.exists() and not path.is_file()


def _replace(path: Path, contents: IO[bytes]) -> None:
    with _draft(path, contents, path.stat().st_mode if path.exists() else 0o666) as draft:
        retrying(lambda: draft.replace(path))


@contextmanager
def _draft(path: Path, contents: IO[bytes], mode: int = 0o666) -> Iterator[Path]:
    """Yield a hidden file beside `path`, whose contents have reached the disk."""
    draft = path.parent / f".owl-{secrets.token_hex(8)}.tmp"
    try:
        draft.touch(mode, exist_ok=False)
        with draft.open("wb") as file:
            shutil.copyfileobj(contents, file)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(PermissionError):  # On Windows, whoever has opened a new file also holds its draft's link.
            retrying(lambda: draft.unlink(missing_ok=True))


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _remedy(error, "Close it if it is open elsewhere, or choose another place")
        raise OwlError(f"{path} can't be written: {error.strerror}. {remedy}.") from error


def _remedy(error: OSError, otherwise: str) -> str:
    return "Free some space, or choose another disk" if error.errno in (errno.ENOSPC, errno.EDQUOT) else otherwise
