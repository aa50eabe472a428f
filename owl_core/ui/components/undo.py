"""Undoing: the newest change, the history, and a change that was made on the spot."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.ui.components import display
from owl_core.ui.components.controls import paged_table
from owl_core.ui.components.feedback import finish, showing_errors
from owl_core.ui.shell.workspace import Workspace


def last_change(classifier: Classifier) -> None:
    """Offer to take back the newest change, and say what that is."""
    with st.container(horizontal=True, vertical_alignment="center"), showing_errors():
        if not (history := classifier.history):
            return
        newest = history[0]
        # Keyed by the change, so that a click never undoes a newer one made in another tab.
        if st.button("Undo", icon=":material/undo:", key=f"undo-{newest.id}"):
            finish(f"Undone: {classifier.undo(newest).description}")
        display.note(f"Last change: {newest.description}")


def history_list(classifier: Classifier) -> None:
    if not (history := classifier.history):
        display.notice("There is nothing to undo. Each change that you make to the classes will be listed here.")
        return
    changes = [(f"{change.time.astimezone():%Y-%m-%d %H:%M:%S}", change.description) for change in history]
    paged_table(pd.DataFrame(changes, columns=["When", "Change"]), "history")
    with st.popover("Clear the history", icon=":material/delete_forever:"), showing_errors():
        st.write("Removed texts will leave the file for good, and these changes can no longer be undone.")
        if st.button("Clear it for good", type="primary"):
            classifier.clear_history()
            finish("The history is cleared.")


@dataclass(slots=True)
class OwnChanges:
    """The changes that one tab made about one subject, each with an Undo for that change and no other.

    Nothing here reruns the page, so a dialog stays open.
    """

    classifier: Classifier
    changes: list[Change] = field(default_factory=list)
    problem: str | None = None

    def make(self, action: Callable[[], object]) -> None:
        """Run `action`, and keep the change that it made or its error. This suits a widget's callback."""
        before = self.classifier.history[:1]
        self._attempt(action)
        self.changes += [change for change in self.classifier.history[:1] if change not in before]

    @property
    def newest(self) -> Change | None:
        """The latest of these changes that has not been undone."""
        return next((change for change in self.classifier.history if change in self.changes), None)

    def show(self) -> None:
        """Say what was done last, with its Undo, and what went wrong."""
        with st.container():
            self.show_problem()
            if change := self.newest:
                with st.container(horizontal=True, vertical_alignment="center"):
                    self.undo_button(change)
                    display.note(f"Done: {change.description}")

    def show_problem(self) -> None:
        if self.problem:
            display.notice(self.problem, "error")
            self.problem = None

    def undo_button(self, change: Change) -> None:
        is_last = self.classifier.history[:1] == [change]
        st.button(
            "Undo",
            icon=":material/undo:",
            key=f"own-undo-{change.id}",
            on_click=lambda: self._attempt(lambda: self.classifier.undo(change)),
            disabled=not is_last,
            help=None if is_last else "Newer changes must be undone first, on the page Classes.",
        )

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OwlError as error:
            self.problem = str(error)


def own_changes(workspace: Workspace, subject: object) -> OwnChanges:
    by_subject: dict[object, OwnChanges] = st.session_state.setdefault("own-changes", {})
    return by_subject.setdefault((workspace.classifier, subject), OwnChanges(workspace.classifier))
