"""Checking the sentiments of ten rows at a time: Review's tab *Praise or criticism*."""

from dataclasses import dataclass, field
from itertools import islice

import streamlit as st

from owl_core.errors import OwlError
from owl_core.results import Polarity
from owl_core.review.kept_file import KeptFile
from owl_core.review.sentiments import UncheckedRow, unchecked_sentiments
from owl_core.ui.components import display, pickers, reviewer, sentiment
from owl_core.ui.components.feedback import tell
from owl_core.ui.review import checking
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_CLASS = "class-for-sentiments"
_SCROLL_UP = '/* {id} */ document.querySelector("[data-testid=stMain]").scrollTo(0, 0);'


@dataclass(frozen=True, slots=True)
class _Screenful(checking.Screenful):
    rows: list[UncheckedRow]

    def key(self, row: UncheckedRow, label: str) -> str:
        return f"polarity-{self.id}-{row.position}-{hash(label)}"


@dataclass(slots=True)
class _State:
    """One browser tab's progress in checking the sentiments of one file."""

    file: KeptFile
    skipped: set[tuple[int, str]] = field(default_factory=set)
    saves: int = 0
    arrivals: int = 0

    def save(self, shown: _Screenful) -> None:
        try:
            shown.check_was_read()
            chosen = {row.position: self._chosen(shown, row) for row in shown.rows}
            saved = self.file.label_sentiments(list(chosen), chosen.values(), by=reviewer.name())
        except OwlError as error:
            tell(str(error), "error")
            return
        pairs = [(row.position, label, each) for row in shown.rows for label, each in row.sentiments.items()]
        corrected = sum(chosen[row].get(label, each.polarity) != each.polarity for row, label, each in pairs)
        self.skipped.update((row, label) for row, label, _ in pairs if label not in chosen[row])
        self.saves += 1
        if saved:
            tell(f"Saved {counted(saved, 'sentiment')}, of which you corrected {corrected}.")
        else:
            tell("Nothing was saved.", "info")

    def ask_skipped_again(self) -> None:
        self.skipped.clear()
        self.saves += 1

    def _chosen(self, shown: _Screenful, row: UncheckedRow) -> dict[str, Polarity]:
        """Return a row's choices. One that is still OWL's own doesn't replace what somebody has said meanwhile."""
        state, digest = self.file.store.snapshot(), self.file.digests[row.position]
        return {
            label: choice
            for label, own in row.sentiments.items()
            if (choice := st.session_state[shown.key(row, label)])
            and not (choice == own.polarity and state.sentiment_of(digest, label))
        }


def show(workspace: Workspace, file: KeptFile) -> None:
    """List rows at random with OWL's sentiments chosen, for the user to change the wrong ones and save them all."""
    classifier = workspace.classifier
    if not classifier.classes:
        display.notice("A sentiment belongs to a class, and there are none yet. Name some in “Proposed classes”.")
        return
    if not sentiment.has_model("review"):
        return
    state = checking.state_of(file, "sentiment-checks", _State(file))
    state.arrivals += _CLASS not in st.session_state  # The rows' classes may have been changed on another page.
    label = pickers.one("Class", classifier.classes, _CLASS, placeholder="Any class")
    # Another reviewer's change leaves the rows in place, but Undo and a change to the list of classes replace them.
    inputs = (file, label, state.saves, state.arrivals, classifier.classes, classifier.undone[:1])
    with st.spinner("Reading the next rows…"):
        shown = remembered(
            "sentiments-to-check",
            inputs,
            lambda: _Screenful(list(islice(unchecked_sentiments(file, label, state.skipped), checking.ROWS_AT_ONCE))),
        )
    with st.container():
        if shown.rows:
            _form(state, shown)
        else:
            display.notice("No sentiment is left to check. A row has one only if it has a class and is in English.")
            if state.skipped:
                st.button("Show the skipped ones again", on_click=state.ask_skipped_again)
    checking.download(file)


def _form(state: _State, shown: _Screenful) -> None:
    with st.form(f"sentiments-{shown.id}", border=False), st.container(gap="xsmall"):
        if state.saves:
            display.script(_SCROLL_UP.format(id=shown.id))
        display.note(
            "These rows are drawn at random, so checking them also shows the report how often OWL is right. Change "
            "what is wrong, and save below. To skip one, as when its class is wrong, click its choice to clear it."
        )
        for row in shown.rows:
            with st.container(border=True, gap="xsmall"):
                display.marked(row.text, [each.phrase for each in row.sentiments.values()])
                for label, each in row.sentiments.items():
                    with st.container(horizontal=True, vertical_alignment="center"):
                        sentiment.picker(f"Row {row.position + 1}", shown.key(row, label), default=each.polarity)
                        display.note(label)
        st.form_submit_button("Save these sentiments", type="primary", on_click=state.save, args=(shown,))
