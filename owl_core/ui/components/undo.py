"""The Undo and Redo buttons, and the list of a workspace's changes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.ui.components import display, reviewer
from owl_core.ui.components.feedback import NOTHING_CHANGED, finish, nothing_changed, showing_errors, tell
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted
from owl_core.workspace.writer import this_user

_UNDONE_IN_VIEW, _MOST_UNDONE = 5, 50
_OFTEN = 5  # A change that the history has this many times is routine, as a decision on one row is.
_KINDS_NAMED = 3
_WIDE = {"Change": st.column_config.TextColumn(width="large")}
_PLACES = {
    "workbench": "in the workbench",
    "command": "with the owl command",
    "service": "through the service",
    "library": "in a Python program",
}


def last_change(classifier: Classifier) -> None:
    """Offer to take back the newest change and to redo the last undone, and say what and whose each is."""
    with st.container(gap="xsmall"), showing_errors():
        if nothing_changed():
            return
        history = classifier.history
        for change in history[:1]:
            with st.container(horizontal=True, vertical_alignment="center"):
                button("Undo", classifier, change)
                display.note(f"Last change: {change.description}. {_whose(change)}")
        if undone := _to_redo(classifier, history):
            with st.container(horizontal=True, vertical_alignment="center"):
                _redo_button("Redo", classifier, undone)
                display.note(f"Taken back: {undone.description}")


def button(label: str, classifier: Classifier, change: Change) -> None:
    """Draw a button that takes back this very change, so that a click can't undo another tab's newer one."""
    st.button(
        label, icon=":material/undo:", key=f"{label.lower()}-{change.id}", on_click=_undo, args=(classifier, change)
    )


def history_list(classifier: Classifier) -> None:
    history, undone = classifier.history, classifier.undone
    if history:
        changes = [(_when(run[0]), _sources(run), run_in_words(run)) for run in runs(history)]
        display.paged_table(pd.DataFrame(changes, columns=["When", "From", "Change"]), "history", column_config=_WIDE)
    else:
        display.notice("There is nothing to undo. Each change that you make to the classes will be listed here.")
    if undone:
        _undone_list(classifier, undone)
    if not (history or undone):
        return
    with st.popover("Clear the history", icon=":material/delete_forever:"), showing_errors():
        st.write("Removed texts will leave the file for good, and these changes can no longer be undone or redone.")
        if st.button("Clear it for good", type="primary"):
            classifier.clear_history()
            finish("The history is cleared.")


def runs(history: Sequence[Change]) -> list[list[Change]]:
    """Split a history into the entries of a list. Routine changes that follow one another make a single entry."""
    times = Counter(change.description for change in history)
    grouped = groupby(history, lambda change: None if times[change.description] >= _OFTEN else change.id)
    return [list(run) for _, run in grouped]


def run_in_words(run: Sequence[Change]) -> str:
    if len(run) == 1:
        return run[0].description
    kinds = Counter(change.description for change in run).most_common()
    named = "; ".join(f"{times:,} × {description}" for description, times in kinds[:_KINDS_NAMED])
    return f"{counted(len(run), 'change')}: {named}{'; and others' if kinds[_KINDS_NAMED:] else ''}"


def _undone_list(classifier: Classifier, undone: list[Change]) -> None:
    st.subheader("Undone changes", anchor=False)
    st.caption(
        "Later changes stay as they are. If there are any, only the texts that the undone change added come back."
    )
    with st.container(height=300 if len(undone) > _UNDONE_IN_VIEW else "content", gap="xsmall"):
        for change in undone[:_MOST_UNDONE]:
            with st.container(horizontal=True, vertical_alignment="center"):
                _redo_button("Bring back", classifier, change)
                display.note(" · ".join(filter(None, [_when(change), _sources([change]), change.description])))
    if undone[_MOST_UNDONE:]:
        st.caption(f"These are the last {_MOST_UNDONE} of {len(undone):,}. Bring one back to see the next.")


def _when(change: Change) -> str:
    return f"{change.time.astimezone():%Y-%m-%d %H:%M:%S}"


def _sources(run: Sequence[Change]) -> str:
    parts = [change.source for change in run] + [_person(change) for change in run]
    return ", ".join(filter(None, dict.fromkeys(parts)))


def _person(change: Change) -> str:
    """Return who made a change, if that is known. The account that runs the workbench says nothing about that."""
    return "" if change.source == "workbench" and change.user == this_user() else change.user


def _whose(change: Change) -> str:
    """Say who made a change, where and when. The description of a decision names its reviewer too."""
    who = f"by {person}" if (person := _person(change)) else ""
    return " ".join(filter(None, ["It was made", who, _PLACES.get(change.source), f"on {_when(change)}."]))


def _to_redo(classifier: Classifier, history: Sequence[Change]) -> Change | None:
    """Return the last undone change, unless a later one is in effect."""
    newest = max((change.id for change in history[:1]), default=0)
    return next((change for change in classifier.undone[:1] if change.id > newest), None)


def _redo_button(label: str, classifier: Classifier, change: Change) -> None:
    st.button(label, icon=":material/redo:", key=f"{label}-{change.id}", on_click=_redo, args=(classifier, change))


def _undo(classifier: Classifier, change: Change) -> None:
    try:
        tell(f"Undone: {classifier.undo(change).description}")
    except OwlError as error:
        tell(f"Nothing was undone. {error}", "error")


def _redo(classifier: Classifier, change: Change) -> None:
    try:
        with classifier.watching(by=reviewer.name() or None):  # Bringing texts back is a new change.
            classifier.redo(change)
        tell(f"Redone: {classifier.history[0].description}")
    except OwlError as error:
        tell(str(error), "error")


@dataclass(slots=True)
class OwnChanges:
    """The changes that one browser tab made to one item, such as a text, with an Undo button for those alone.

    Nothing here reruns the page, so a dialog stays open.
    """

    classifier: Classifier
    changes: list[Change] = field(default_factory=list)
    problem: str | None = None
    was_idle: bool = False
    """Whether the last action changed nothing, and the user has not been told yet."""

    def make(self, action: Callable[[], object]) -> None:
        """Run `action`, and record the change that it made or its error. Use this in a widget's callback."""
        self.problem = None
        with self.classifier.watching(by=reviewer.name() or None) as made:
            self._attempt(action)
        self.changes += made
        self.was_idle = not (made or self.problem)

    @property
    def newest(self) -> Change | None:
        """The latest of these changes that has not been undone."""
        own = set(self.changes)
        return next((change for change in self.classifier.history if change in own), None) if own else None

    def show(self) -> None:
        """Show any error, and the latest change with its Undo or Redo button."""
        with st.container():
            self.show_problem()
            if self.was_idle:
                self.was_idle = False
                display.notice(NOTHING_CHANGED)
                return
            if change := self.newest:
                with st.container(horizontal=True, vertical_alignment="center"):
                    self._undo_button(change)
                    display.note(f"Done: {change.description}")
            undone = _to_redo(self.classifier, self.classifier.history) if self.changes else None
            if undone and undone in self.changes:
                with st.container(horizontal=True, vertical_alignment="center"):
                    redo = partial(self._attempt, lambda: self.classifier.redo(undone))
                    st.button("Redo", icon=":material/redo:", key=f"own-redo-{undone.id}", on_click=redo)
                    display.note(f"Taken back: {undone.description}")

    def show_problem(self) -> None:
        if self.problem:
            display.notice(self.problem, "error")
            self.problem = None

    def _undo_button(self, change: Change) -> None:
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
