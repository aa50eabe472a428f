"""What the pages that show a kept file share: which file it is, and whether its answers are up to date."""

from contextlib import suppress

import streamlit as st

from owl_core.errors import OwlError
from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display, pickers
from owl_core.ui.components.feedback import redraw, warn
from owl_core.ui.shell.workspace import Workspace

_CHOSEN = "kept-files"
_POLL_SECONDS = 1


def current(workspace: Workspace) -> KeptFile | None:
    """Return the file that the tab has chosen in this workspace, or else the newest."""
    files = {file.id: file for file in workspace.classifier.files.values()}
    return files.get(st.session_state.get(_CHOSEN, {}).get(workspace.identity, 0), files.get(max(files, default=0)))


def choose(workspace: Workspace, file: KeptFile) -> None:
    st.session_state.setdefault(_CHOSEN, {})[workspace.identity] = file.id


def chosen(workspace: Workspace) -> KeptFile | None:
    """Show a picker of the kept files, and return the chosen one. The choice holds on all of the tab's pages."""
    if (shown := current(workspace)) is None:
        return None
    choose(workspace, shown)  # A file that a colleague keeps meanwhile mustn't take its place.
    files, key = dict(workspace.classifier.files), f"kept-file-{hash(workspace.identity)}"

    def pick() -> None:
        if st.session_state[key] in files:
            choose(workspace, files[st.session_state[key]])

    st.session_state[key] = shown.name
    names = pickers.told_apart(list(files))
    st.selectbox("Kept file", list(reversed(files)), format_func=names.__getitem__, key=key, on_change=pick)
    return shown


def freshness(file: KeptFile, *, rerun: bool = True, was_stale: bool = False) -> None:
    """If the file's answers are out of date, update them in the background, and tell the user.

    With `rerun`, the page is drawn again when they are ready. A page that has already shown the answers passes
    `was_stale`, which says whether they were out of date when it read them.
    """
    review = file.review
    problem, lags = review.problem, was_stale or file.is_stale
    review.refresh_soon()
    with st.container():  # Always there, so that what follows keeps its place.
        if lags and problem:
            warn([f"The answers lag behind your classes, and couldn't be updated. {problem}"])
        elif lags:
            _watch(file, rerun)


@st.fragment(run_every=_POLL_SECONDS)
def _watch(file: KeptFile, rerun: bool) -> None:
    review = file.review
    with suppress(OwlError):  # The file may have been deleted meanwhile.
        if file.is_stale and not review.problem:
            review.refresh_soon()
            display.note("Updating the answers after the latest changes. Until then, some may be out of date.")
            return
    if rerun:
        redraw()
