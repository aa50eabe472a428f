"""Which workspace a browser tab is on. The address names it too, so that a reload comes back to it."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.shell import demo, workspace_files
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
    def version(self) -> tuple[Path | None, int]:
        """Differs whenever an answer could: the inputs for `remembered`."""
        return self.path, self.classifier.revision


def chosen() -> Path | None:
    """Return the tab's workspace file, or None for the demo."""
    if _CHOSEN not in st.session_state:
        # An address only picks among the known workspaces. It never becomes a path.
        known = {_address(path): path for path in [None, *workspace_files.paths()]}
        choose(known.get(st.query_params.get(_CHOSEN, ""), workspace_files.launched()))
    path: Path | None = st.session_state[_CHOSEN]
    return path


def choose(path: Path | None) -> None:
    st.session_state[_CHOSEN] = path


def open_chosen() -> Workspace:
    """Open the tab's workspace, and name it in the address."""
    path = chosen()
    if address := _address(path):
        st.query_params[_CHOSEN] = address
    else:
        st.query_params.pop(_CHOSEN, None)

    if path is None:
        return Workspace(remembered("demo", None, demo.new_classifier), None)
    if not path.is_file():
        raise OwlError(f"{path} has been moved or deleted. Open another workspace in the sidebar.")
    return Workspace(_shared(path, path.stat().st_ino), path)


def _address(path: Path | None) -> str:
    if path == workspace_files.launched():
        return ""
    return _DEMO_ADDRESS if path is None else path.name


@st.cache_resource(show_spinner="Opening the workspace…", max_entries=8)
def _shared(path: Path, inode: int) -> Classifier:
    """Open a file once for all tabs. `inode` tells it from an earlier file of the same name."""
    return Classifier.open(path, create=False)
