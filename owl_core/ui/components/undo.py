"""A change made on the spot, with an Undo for that change and no other.

Nothing here reruns the page, so a dialog stays open.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.ui.components import display
from owl_core.ui.shell.workspace import Workspace


@dataclass(slots=True)
class Receipt:
    """The changes that one tab made about one subject."""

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
            key=f"receipt-{change.id}",
            on_click=lambda: self._attempt(lambda: self.classifier.undo(change)),
            disabled=not is_last,
            help=None if is_last else "Newer changes must be undone first, on the page Classes.",
        )

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OwlError as error:
            self.problem = str(error)


def receipt_for(workspace: Workspace, subject: object) -> Receipt:
    receipts: dict[object, Receipt] = st.session_state.setdefault("receipts", {})
    return receipts.setdefault((workspace.classifier, subject), Receipt(workspace.classifier))
