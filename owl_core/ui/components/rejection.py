"""“Accept only when 90% right”: finding the threshold for a precision, and saving it."""

import streamlit as st

from owl_core.results import threshold_in_words
from owl_core.review.precision import HeldOut
from owl_core.ui.components import display
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.feedback import finish, plain_errors, progress_bar
from owl_core.ui.shell.state import is_remembered, remembered, reset
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_HELD_OUT = "held-out"


def control(workspace: Workspace, batch: Batch | None) -> None:
    percent = st.number_input(
        "Accepted texts that must be right, in percent", 50, 99, 90, key="precision", persist_state="session"
    )
    with plain_errors():
        if (held_out := _on_request(workspace)) is None:
            return
        target = held_out.target(percent / 100)
        if not target.supported:
            display.notice(target.summary, "warning")
            return
        if batch is not None:
            accepted = batch.outcomes(target.threshold) == "accepted"
            rows = f"{accepted.sum():,} of {counted(len(accepted), 'row')}"
            display.notice(f"That accepts {accepted.mean():.0%} of this file: {rows}.")
        display.note(target.summary)
        if target.threshold == workspace.classifier.threshold:
            display.notice("This is the saved threshold.", "done")
        elif st.button(f"Save {threshold_in_words(target.threshold)} as the threshold", type="primary"):
            _save(workspace, target.threshold, held_out)


def _on_request(workspace: Workspace) -> HeldOut | None:
    def compute() -> HeldOut:
        with progress_bar("Testing your examples") as progress:
            return workspace.classifier.held_out(progress=progress)

    version, place = workspace.version, st.empty()
    if not is_remembered(_HELD_OUT, version):
        with place.container():
            if not st.button("Find the threshold"):
                st.caption("OWL tests your examples as if they were new. Nothing is saved yet.")
                return None
        place.empty()
    return remembered(_HELD_OUT, version, compute)


def _save(workspace: Workspace, threshold: float, held_out: HeldOut) -> None:
    workspace.classifier.threshold = threshold
    path, revision = workspace.version
    if is_remembered(_HELD_OUT, (path, revision - 1)):  # A threshold has no say in the probabilities.
        remembered(_HELD_OUT, (path, revision), lambda: held_out)
    reset("threshold")
    finish(f"The threshold is now {threshold_in_words(threshold)}.")
