"""Which workspace a browser tab is on. The address names it too, so that a reload comes back to it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.shell import access, demo, workspace_files
from owl_core.ui.shell.state import remembered

_CHOSEN = "workspace"
_DEMO_ADDRESS = "demo"
_MANY_CLASSES, _MANY_EXAMPLES = 300, 20_000


@dataclass(frozen=True, slots=True)
class Workspace:
    """An open workspace: a file, or the tab's own demo."""

    classifier: Classifier
    path: Path | None

    @property
    def is_demo(self) -> bool:
        return self.path is None

    @property
    def name(self) -> str:
        return "demo" if self.path is None else self.path.stem

    @property
    def is_large(self) -> bool:
        """Whether going through every example is too slow to start unasked."""
        sizes = self.classifier.class_sizes
        return len(sizes) > _MANY_CLASSES or sum(sizes.values()) > _MANY_EXAMPLES

    @property
    def version(self) -> tuple[Classifier, int]:
        """Differs whenever an answer could: the inputs for `remembered`."""
        return self.classifier, self.classifier.revision


def offered() -> dict[str, Path | None]:
    """Return the workspaces by address, with None for the demo. An address only picks one: it never becomes a path."""
    return {_address(path): path for path in [None, *workspace_files.paths()]}


def address() -> str:
    """Return the address of the tab's workspace, which may no longer exist."""
    if _CHOSEN not in st.session_state:
        asked, launched = st.query_params.get(_CHOSEN, ""), workspace_files.launched()
        is_launched = asked == (launched.name if launched else _DEMO_ADDRESS) and asked not in offered()
        st.session_state[_CHOSEN] = "" if is_launched or access.demo_only() else asked
    return str(st.session_state[_CHOSEN])


def query() -> dict[str, str]:
    """Return what a link needs to lead to the tab's workspace."""
    return {_CHOSEN: address()} if address() else {}


def choose(path: Path | None) -> None:
    st.session_state[_CHOSEN] = _address(path)


def open_chosen() -> Workspace:
    """Open the tab's workspace, and name it in the address. Nothing is ever opened in place of a missing one."""
    if name := address():
        st.query_params[_CHOSEN] = name
    else:
        st.query_params.pop(_CHOSEN, None)

    if name not in (known := offered()):
        raise _not_found(name)
    if (path := known[name]) is None:
        return Workspace(remembered("demo", None, demo.new_classifier), None)
    return opened(path)


def opened(path: Path) -> Workspace:
    if not path.is_file():
        raise _not_found(path)
    return Workspace(_shared(path, path.stat().st_ino), path)


def rename(path: Path, name: str) -> Path:
    workspace_files.new_path(name)  # A name that is refused shouldn't disturb the other tabs.
    _close(path)
    return workspace_files.rename(path, name)


def delete(path: Path) -> None:
    _close(path)
    workspace_files.delete(path)


def _close(path: Path) -> None:
    """Let a change in another tab end, and no other begin. Windows can't rename or delete an open file."""
    with suppress(OwlError, FileNotFoundError):  # A file that doesn't open has nothing to close.
        inode = path.stat().st_ino
        classifier = _shared(path, inode)
        _shared.clear(path, inode)
        classifier.close()


def _not_found(name: str | Path) -> OwlError:
    return OwlError(
        f"The workspace “{name}” wasn't found. It may have been renamed, moved or deleted. Choose one in the sidebar."
    )


def _address(path: Path | None) -> str:
    if path == workspace_files.launched():
        return ""
    return _DEMO_ADDRESS if path is None else path.name


@st.cache_resource(show_spinner="Opening the workspace…", max_entries=8)
def _shared(path: Path, inode: int) -> Classifier:
    """Open a file once for all tabs. `inode` tells it from an earlier file of the same name."""
    return Classifier.open(path, create=False, source="workbench")
