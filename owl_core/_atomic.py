"""Writing a file whole or not at all."""

import secrets
from pathlib import Path

from owl_core.errors import OwlError


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that no reader and no crash ever leaves half of it."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(contents)  # A pipe or a device must not be replaced by a file.
        else:
            _replace(path.resolve(), contents)
    except OSError as error:
        raise OwlError(
            f"{path} can't be written: {error.strerror}. Close it if it is open elsewhere, or choose another place."
        ) from error


def _replace(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".owl-{secrets.token_hex(8)}.tmp")
    try:
        draft.touch(mode=path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
        draft.write_bytes(contents)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
