"""The workspace files that the browser may reach: those in one folder, and the one given to `owl app`."""

import os
import re
import tempfile
import unicodedata
from itertools import count
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.shell import access
from owl_core.utils.environment import home, writing_in

LAUNCHED_VARIABLE = "OWL_WORKSPACE"

_NAME_LENGTH = 60
_PATH_CHARACTERS = frozenset('<>:"/\\|?*')
_SPACE_AND_JOINERS = " \u200c\u200d"  # Persian and Indic words need the joiners.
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
    """Suggest a valid and unused workspace name, based on a file's name."""
    words = "".join(char if _is_name_character(char) else " " for char in _tidy(Path(file_name).stem)).split()
    stem = _tidy(" ".join(words).lstrip(". ")[: _NAME_LENGTH - 8])
    if not _is_valid(stem):
        stem = "workspace"
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    return next(name for name in names if not (folder() / f"{name}.owl").exists())


def new_path(name: str) -> Path:
    """Return the path for a new workspace. Refuse a name that is taken, or that could point outside the folder."""
    name = _tidy(name)
    if not _is_valid(name):
        raise OwlError(
            f"“{name}” can't be a workspace's name. Use up to {_NAME_LENGTH} letters, digits, spaces, dots and "
            "dashes, and begin with a letter or digit, as in “support tickets”."
        )
    path = folder() / f"{name}.owl"
    with writing_in(folder()):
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
    """Save an uploaded workspace under an unused name. An upload that isn't a workspace is refused and not kept."""
    if not contents:
        raise OwlError(f"{file_name} is empty. Choose a workspace that was downloaded from OWL.")
    path = new_path(free_name(file_name))
    with writing_in(folder()), tempfile.TemporaryDirectory(dir=folder()) as scratch:
        trial = Path(scratch, path.name)
        trial.write_bytes(contents)
        try:
            with Classifier.open(trial, create=False) as uploaded:
                uploaded.save_backup(path)
        except OwlError as error:
            raise OwlError(str(error).replace(str(trial), file_name)) from error
    return path


def is_managed(path: Path) -> bool:
    """Whether the browser may rename and delete a workspace. It may not touch the one given to `owl app`."""
    return path.parent == folder() and path != launched()


def rename(path: Path, name: str) -> Path:
    """Give a workspace another name, with its history. No file is ever replaced."""
    _check_managed(path)
    target = new_path(name)
    if _journal(path).exists():  # Without its journal, SQLite couldn't roll back an unfinished change.
        raise OwlError(f"A change to “{path.stem}” is under way or was cut short. Try again after the next change.")
    with writing_in(folder()):
        target.touch(exist_ok=False)  # Claims the name, which another tab may want too.
        try:
            return path.replace(target)
        except OSError:
            target.unlink()
            raise


def delete(path: Path) -> None:
    _check_managed(path)
    with writing_in(folder()):
        path.unlink()
        _journal(path).unlink(missing_ok=True)  # SQLite's journal can hold users' texts too.


def _check_managed(path: Path) -> None:
    if not is_managed(path) or not os.path.lexists(path):
        raise OwlError(f"“{path.stem}” is not among the workspaces made in the browser. Nothing was changed.")


def _journal(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def _tidy(name: str) -> str:
    """Normalise a name's Unicode form, and strip surrounding spaces and any `.owl` suffix."""
    return re.sub(r"(\s|\.owl)+$", "", unicodedata.normalize("NFC", name).strip())


def _is_valid(name: str) -> bool:
    begins_well = bool(re.match(r"\w", name)) and not _WINDOWS_DEVICE.fullmatch(name)
    return begins_well and len(name) <= _NAME_LENGTH and all(map(_is_name_character, name))


def _is_name_character(char: str) -> bool:
    """Whether a name may hold this character: any script's letters, digits and punctuation, but no path syntax."""
    is_writing = unicodedata.category(char)[0] in "LMNP" or char in _SPACE_AND_JOINERS
    return is_writing and _PATH_CHARACTERS.isdisjoint(unicodedata.normalize("NFKC", char))
