"""Choosing and opening a browser tab's workspace.

A workspace's *address* is the short name that stands for it in the URL, so that a reload comes back to it.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.shell import access, workspace_files
from owl_core.ui.shell.demo import SURVEY, TICKETS, Demo
from owl_core.ui.shell.state import remembered

_CHOSEN, _IN_URL = "workspace", "workspace-in-url"
_MANY_CLASSES, _MANY_EXAMPLES = 300, 20_000


@dataclass(frozen=True, slots=True)
class Workspace:
    """An open workspace: a file, or the tab's own demo."""

    classifier: Classifier
    path: Path | None
    demo: Demo | None = None

    @property
    def is_demo(self) -> bool:
        return self.path is None

    @property
    def name(self) -> str:
        return (self.demo or TICKETS).address if self.path is None else self.path.stem

    @property
    def identity(self) -> Path | Demo | None:
        """A value that differs between workspaces, for use in the keys of widgets and cached results."""
        return self.path or self.demo

    @property
    def is_large(self) -> bool:
        """Whether work on all examples is so slow that a page should wait for the user to start it."""
        sizes = self.classifier.class_sizes
        return len(sizes) > _MANY_CLASSES or sum(sizes.values()) > _MANY_EXAMPLES

    @property
    def version(self) -> tuple[Classifier, int]:
        """A value that changes whenever the workspace does. Pass it to `remembered` to cache a result until then."""
        return self.classifier, self.classifier.revision


def offered() -> dict[str, Path | None]:
    """Return the path of each workspace by its address, or None for a demo.

    An address from a URL is only looked up here, and is never used as a path.
    """
    return {_address(None): None, SURVEY.address: None} | {_address(path): path for path in workspace_files.paths()}


def demo_at(address: str) -> Demo:
    return SURVEY if address == SURVEY.address else TICKETS


def address() -> str:
    """Return the address of the tab's workspace, which may no longer exist."""
    if _CHOSEN not in st.session_state:
        follow_url()
    return str(st.session_state[_CHOSEN])


def follow_url() -> None:
    """Choose the workspace that the URL names, if the browser has changed that, as its Back button does."""
    asked, launched = st.query_params.get(_CHOSEN, ""), workspace_files.launched()
    if asked == st.session_state.get(_IN_URL):
        return
    st.session_state[_IN_URL] = asked
    is_launched = asked == (launched.name if launched else TICKETS.address) and asked not in offered()
    choose_address("" if is_launched or access.demo_only() else asked)


def query() -> dict[str, str]:
    """Return the query parameters that make a link open the tab's workspace."""
    return {_CHOSEN: address()} if address() else {}


def choose(path: Path | None) -> None:
    choose_address(_address(path))


def choose_address(address: str) -> None:
    st.session_state[_CHOSEN] = address


def open_chosen() -> Workspace:
    """Open the tab's workspace, and put its address in the URL. If it no longer exists, raise an error."""
    if (name := address()) != st.query_params.get(_CHOSEN, ""):  # Each write is a step in the browser's history.
        st.query_params.from_dict(query())
    st.session_state[_IN_URL] = name

    if name not in (known := offered()):
        raise _not_found(name)
    if (path := known[name]) is None:
        demo = demo_at(name)
        return Workspace(remembered(demo.address, None, demo.new_classifier), None, demo)
    return opened(path)


def opened(path: Path) -> Workspace:
    if not path.is_file():
        raise _not_found(path)
    return Workspace(_shared(path, path.stat().st_ino), path)


def rename(path: Path, name: str) -> Path:
    workspace_files.new_path(name)  # Validate the name before closing a file that other tabs may be using.
    _close(path)
    return workspace_files.rename(path, name)


def delete(path: Path) -> None:
    _close(path)
    workspace_files.delete(path)


def _close(path: Path) -> None:
    """Close a workspace for all tabs, once any change under way has ended. Windows can't rename an open file."""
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
    return TICKETS.address if path is None else path.name


@st.cache_resource(show_spinner="Opening the workspace…", max_entries=8)
def _shared(path: Path, inode: int) -> Classifier:
    """Open a file once for all tabs. `inode` is in the cache key, so a replaced file is opened anew."""
    return Classifier.open(path, create=False, source="workbench")
