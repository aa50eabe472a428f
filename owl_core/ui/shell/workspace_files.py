"""The workspace files that the browser may reach: those in one folder, and the one given to `owl app`."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.shell import access
from owl_core.utils.environment import HOME_VARIABLE, home

LAUNCHED_VARIABLE = "OWL_WORKSPACE"

_NAME_LENGTH = 60
_NAME = re.compile(rf"\w[\w .()-]{{0,{_NAME_LENGTH - 1}}}")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)


def folder() -> Path:
    """Return the folder of the workspaces that are made in the browser."""
    access.refuse_in_demo("Keeping workspaces")
    return home() / "workspaces"


def launched() -> Path | None:
    """Return the workspace that the workbench was started on, if any."""
    path = os.environ.get(LAUNCHED_VARIABLE)
    return Path(path) if path and not access.demo_only() else None


def paths() -> list[Path]:
    """Return every workspace that can be opened, the launched one first."""
    if access.demo_only():
        return []
    found = sorted(folder().glob("*.owl"), key=lambda path: path.stem.casefold())
    return list(dict.fromkeys(filter(None, [launched(), *found])))


def free_name(file_name: str) -> str:
    """Suggest a valid workspace name after a file, and one that is not taken."""
    stem = " ".join(re.findall(r"\w[\w-]*", Path(file_name).stem))[: _NAME_LENGTH - 8].strip()
    if not _is_valid(stem):
        stem = "workspace"
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    return next(name for name in names if not (folder() / f"{name}.owl").exists())


def new_path(name: str) -> Path:
    """Return the place for a new workspace. A name that is taken, or that could lead elsewhere, is refused."""
    name = name.strip().removesuffix(".owl")
    if not _is_valid(name):
        raise OwlError(
            f"“{name}” can't be a workspace's name. Use up to {_NAME_LENGTH} letters, digits, spaces, dots and "
            "dashes, such as “support tickets”."
        )
    path = folder() / f"{name}.owl"
    with _writing():
        if os.path.lexists(path):
            raise OwlError(f"There is a workspace called “{name}” already. Open it, or choose another name.")
    return path


def create(name: str, copy_of: Classifier | None = None) -> Path:
    """Make a workspace that is empty, or that starts with another's classes."""
    path = new_path(name)
    if copy_of is None:
        Classifier.open(path).close()
    else:
        copy_of.save_copy(path)
    return path


def receive(file_name: str, contents: bytes) -> Path:
    """Keep an uploaded workspace under a free name. Anything else is refused, and leaves no file behind."""
    if not contents:
        raise OwlError(f"{file_name} is empty. Choose a workspace that was downloaded from OWL.")
    path = new_path(free_name(file_name))
    with _writing(), tempfile.TemporaryDirectory(dir=folder()) as scratch:
        trial = Path(scratch, path.name)
        trial.write_bytes(contents)
        try:
            with Classifier.open(trial, create=False) as uploaded:
                uploaded.save_copy(path)
        except OwlError as error:
            raise OwlError(str(error).replace(str(trial), file_name)) from error
    return path


def _is_valid(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _WINDOWS_DEVICE.fullmatch(name)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        folder().mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise OwlError(
            f"OWL can't write in {folder()}: {error.strerror}. Set {HOME_VARIABLE} to a folder where it can."
        ) from error
