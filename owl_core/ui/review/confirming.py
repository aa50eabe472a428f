"""Checking ten texts at a time by ticking them: Review's tabs *Many at once* and *Older texts*."""

from dataclasses import dataclass, field
from itertools import islice

import streamlit as st

from owl_core.errors import OwlError
from owl_core.results import Decision
from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display, pickers, reviewer
from owl_core.ui.components.feedback import showing_errors, tell
from owl_core.ui.review import checking
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_CLASS, _UNKNOWN = "A class", "No class"
_KIND = "kind-to-confirm"
# Scroll back to the top of the list after a click on Confirm. The id makes the script run again for each new list.
_SCROLL_UP = '<script>/* {id} */ document.querySelector(".st-key-confirmed").scrollIntoView();</script>'


@dataclass(frozen=True, slots=True)
class _Screenful(checking.Screenful):
    label: str | None
    rows: dict[int, tuple[str, float]]
    """Each row's text and probability."""
    waiting: int
    unticked: frozenset[int] = frozenset()

    def key(self, row: int) -> str:
        return f"tick-{self.id}-{row}"


@dataclass(frozen=True, slots=True)
class _Confirmed:
    """What a click on Confirm did, which Undo takes back."""

    shown: _Screenful
    saved: dict[int, Decision]
    unticked: frozenset[int]


@dataclass(slots=True)
class _State:
    """One browser tab's progress in confirming the rows of one file."""

    file: KeptFile
    shown: _Screenful | None = None
    unticked: dict[str | None, set[int]] = field(default_factory=dict)
    news: tuple[str, display.Tone] | None = None
    last: _Confirmed | None = None

    def screenful(self, label: str | None) -> _Screenful:
        if not (self.shown and self.shown.rows and self.shown.label == label):
            waiting = self.file.unchecked(label).drop(list(self.unticked.get(label, ())), errors="ignore")
            # Least sure first. For rows with no class, that means the highest probability of the closest class.
            in_order = waiting.sort_values(ascending=label is not None, kind="stable")
            rows = checking.reviewer_of(self.file).reserve(in_order.index, checking.ROWS_AT_ONCE)
            listed = {row: (text, waiting[row]) for row, text in zip(rows, self.file.texts(rows), strict=True)}
            self.shown = _Screenful(label, listed, len(waiting))
        return self.shown

    def confirm(self, shown: _Screenful) -> None:
        try:
            shown.check_was_read()
        except OwlError as error:
            earlier = f"{self.news[0]} " if self.news and self.news[1] == "done" else ""
            self.news = f"{earlier}{error}", "warning"
            return
        ticked = [row for row in shown.rows if st.session_state[shown.key(row)]]
        try:
            if shown.label is not None and shown.label not in self.file.classes:
                raise OwlError(f"The class “{shown.label}” has been renamed or removed.")
            saved = self.file.confirm(ticked, shown.label, by=reviewer.name())
        except OwlError as error:
            self.news = f"Nothing was saved. {error}", "error"
            return
        unticked = frozenset(shown.rows).difference(ticked, self.file.decisions)
        self.unticked.setdefault(shown.label, set()).update(unticked)
        news = f"Saved: {counted(len(saved), 'row')} as {_named(shown.label)}." if saved else "Nothing was saved."
        if saved and shown.label is not None and self.file.multi_label:
            news += " These rows are not checked yet for the other classes."
        if unticked:
            news += f" Not checked yet: {counted(len(unticked), 'unticked row')}."
        if taken := len(shown.rows) - len(saved) - len(unticked):
            news += f" Kept the decisions made meanwhile on {counted(taken, 'row')}."
        self.shown, self.news = None, (news, "done" if saved else "info")
        self.last = _Confirmed(shown, saved, unticked) if saved or unticked else None

    def undo(self, last: _Confirmed) -> None:
        """Take back a confirmation, and list its rows again as they were ticked."""
        try:
            undone = self.file.take_back(last.saved)
            returned = (row for row in last.shown.rows if row in undone or row in last.unticked)
            rows = {
                row: last.shown.rows[row]
                for row in checking.reviewer_of(self.file).reserve(returned, checking.ROWS_AT_ONCE)
            }
        except OwlError as error:
            self.news = f"Nothing was undone. {error}", "error"
            return
        news = f"Undone: {counted(len(undone), 'row')}." if last.saved else "The unticked rows are back."
        if kept := len(last.saved) - len(undone):
            news += f" Your decision on {counted(kept, 'row')} had already been replaced or undone."
        self.unticked[last.shown.label] -= last.unticked
        self.shown = _Screenful(last.shown.label, rows, last.shown.waiting, last.unticked)
        self.last, self.news = None, (news, "done")


def show(workspace: Workspace, file: KeptFile) -> None:
    """List a kept file's rows of one predicted class, for the user to untick the wrong ones and confirm the rest."""
    state = checking.state_of(file, "confirmings", _State(file))
    if _KIND not in st.session_state:  # The user comes from elsewhere, and may have changed the classes there.
        state.shown, state.news = None, None
    _choose_and_confirm(workspace, state)
    checking.download(file)


@st.fragment
def _choose_and_confirm(workspace: Workspace, state: _State) -> None:
    with showing_errors():
        if not (classes := workspace.classifier.classes):
            display.notice("There are no classes to confirm yet. Name the first in “One at a time”.")
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind = st.segmented_control(
                "Rows that OWL gives", [_CLASS, _UNKNOWN], default=_CLASS, required=True, key=_KIND
            )
            label = pickers.one("Class", classes, "class-to-confirm", classes[0]) if kind == _CLASS else None
        with st.container():
            if label is not None or kind == _UNKNOWN:
                _list(state, state.screenful(label))
        checking.tally(state.file.review)


def _list(state: _State, shown: _Screenful) -> None:
    with st.container(key="confirmed", horizontal=True, vertical_alignment="center"):
        if state.news:
            if state.last:
                st.button("Undo", icon=":material/undo:", on_click=state.undo, args=(state.last,))
            display.notice(*state.news)
            st.html(_SCROLL_UP.format(id=shown.id), unsafe_allow_javascript=True)
    if not shown.rows:
        if shown.waiting:
            display.notice(
                f"The remaining rows with {_named(shown.label)} are open in another browser tab or with another "
                "reviewer. Choose another class, or come back in five minutes."
            )
        else:
            display.notice(f"No row is left to check for {_named(shown.label)}. Choose another class, or download.")
        if unticked := state.unticked.get(shown.label):
            st.button("Show the unticked rows again", on_click=unticked.clear)
        return
    with st.form(f"confirm-{shown.id}", border=False), st.container(gap="xsmall"):
        display.note(
            f"Not checked yet: {counted(shown.waiting, 'row')} with {_named(shown.label)}. These are the "
            f"{len(shown.rows)} that OWL is least sure of. Untick those that are wrong, and confirm below."
        )
        for row, (text, chance) in shown.rows.items():
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                is_ticked = row not in shown.unticked
                st.checkbox(f"Row {row + 1}", is_ticked, key=shown.key(row), label_visibility="collapsed")
                display.line(text, "" if shown.label is None else f"{chance:.0%}")
        st.form_submit_button("Confirm the ticked rows", type="primary", on_click=state.confirm, args=(shown,))


def _named(label: str | None) -> str:
    return "no class" if label is None else f"“{label}”"


def older_texts(workspace: Workspace) -> None:
    """List the stored texts that are not checked yet for a class, likeliest first, to tick those that have it."""
    classifier = workspace.classifier
    counts = remembered("older-counts", workspace.version, lambda: classifier.unchecked_counts)
    if not counts:
        display.notice("Every text is checked for every class. Come back when you have added a class.")
        return
    if (label := pickers.one("Class to check", list(counts), "class-to-check", next(iter(counts)))) is None:
        return
    with st.spinner("Finding the likeliest texts…"):
        found, screenful = remembered(
            "older-texts", (workspace.version, label), lambda: (classifier.unchecked(label), checking.Screenful())
        )
    shown = list(islice(found, checking.ROWS_AT_ONCE))
    key = f"older-{hash((classifier, label, *shown))}"

    def save() -> None:
        """Save the ticks. As a callback, this sees the texts that were on the screen, even if the order has changed."""
        having = [text for place, text in enumerate(shown) if st.session_state[f"{key}-{place}"]]
        lacking = [text for text in shown if text not in having]
        try:
            screenful.check_was_read("texts")
            classifier.confirm(label, having, lacking)
            tell(f"Saved: {counted(len(having), 'text')} with “{label}”, and {len(lacking)} without.")
        except OwlError as error:
            tell(str(error), "error")

    with st.form(key, border=False), st.container(gap="xsmall"):
        display.note(
            f"The {len(shown)} likeliest of {counted(len(found), 'text')} not checked yet for “{label}”. "
            "Tick those that have it. The others are saved as lacking it, and no other class changes."
        )
        # No text comes ticked, because even the likeliest of a new class are often wrong.
        for place, text in enumerate(shown):
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                st.checkbox(f"Text {place + 1}", key=f"{key}-{place}", label_visibility="collapsed")
                display.line(text, f"{found[text]:.0%}")
        st.form_submit_button("Save these checks", key=f"{key}-save", type="primary", on_click=save)
