"""Writing a file whole or not at all."""

import errno
import io
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from owl_core.errors import OwlError


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that no reader and no crash ever leaves half of it."""
    with _in_plain_words(path):
        if _is_stream(path):
            path.write_bytes(contents)
        else:
            _replace(path.resolve(), io.BytesIO(contents))


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    """Do as `write_whole` with contents that take long to make, and may not fit in memory.

    They gather in a temporary file, which the system removes however the process ends. A draft that a kill could leave
    behind exists only for the moment that it takes to copy them.
    """
    with _in_plain_words(path):
        direct = _is_stream(path)
        file = path.open("wb") if direct else tempfile.TemporaryFile(dir=path.resolve().parent)  # noqa: SIM115
    try:
        for piece in pieces:  # An error in making a piece is not one in writing it.
            with _in_plain_words(path):
                file.write(piece)
                file.flush()
        if not direct:
            with _in_plain_words(path):
                file.seek(0)
                _replace(path.resolve(), file)
    finally:
        with suppress(OSError):  # Closing would try a failed write again.
            file.close()


def _is_stream(path: Path) -> bool:
    """A pipe or a device must not be replaced by a file."""
    return path.exists() and not path.is_file()


def _replace(path: Path, contents: IO[bytes]) -> None:
    draft = path.with_name(f".owl-{secrets.token_hex(8)}.tmp")
    try:
        draft.touch(mode=path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            shutil.copyfileobj(contents, file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _in_plain_words(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = remedy_for(error, "Close it if it is open elsewhere, or choose another place")
        raise OwlError(f"{path} can't be written: {error.strerror}. {remedy}.") from error


def remedy_for(error: OSError, otherwise: str) -> str:
    return "Free some space, or choose another disk" if error.errno in (errno.ENOSPC, errno.EDQUOT) else otherwise
