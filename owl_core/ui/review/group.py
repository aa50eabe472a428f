"""Making a class of the texts that the analyst selects on the map. Proposed classes share its list and preview."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from owl_core.accepting_proposals import accept, warnings_for_new_class
from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.ui.components import display, pickers
from owl_core.ui.components.feedback import changing, confirm, progress_bar, showing_errors
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_NEW, _SEEN = "A new class", "Part of an existing class"
_BEGUN = "group-begun"


@dataclass(slots=True)
class _Begun:
    """A decision that the analyst has begun, kept so that the page can say if it was lost with its group."""

    key: str
    name: str
    shown_at: object
    """The workspace's version when the group was last drawn."""
    is_shown: bool = False
    lost_at: object = None


@contextmanager
def reporting_lost_decisions(workspace: Workspace) -> Iterator[None]:
    """Show a warning above the block if a change, as in another tab, removed the group that was being decided."""
    place, begun = st.container(), st.session_state.get(_BEGUN)
    if begun:
        begun.is_shown = False
    yield
    if not begun or begun.is_shown:
        return
    begun.lost_at = begun.lost_at or workspace.version
    if begun.shown_at == workspace.version or begun.lost_at != workspace.version:
        st.session_state.pop(_BEGUN, None)
        return
    name = f" The name “{begun.name}” wasn't used." if begun.name else ""
    with place:
        display.notice(
            f"The workspace has changed, and so have the groups. Nothing was done with yours.{name}", "warning"
        )


def decide(workspace: Workspace, texts: Sequence[str]) -> None:
    """Let the analyst untick members, see what would change, and accept, merge or dismiss the rest."""
    classifier, key = workspace.classifier, f"group-{hash((workspace.identity, *texts))}"
    if (begun := st.session_state.get(_BEGUN)) and begun.key == key:
        begun.is_shown, begun.shown_at, begun.lost_at = True, workspace.version, None
    decision = st.container()  # Above the members, so that its buttons are in view without scrolling.
    ticks: dict[str, bool] = st.session_state.setdefault(f"{key}-edits", {})
    ticks |= tick(texts, {text for text in texts if ticks.get(text, True)}, key, lambda: _begin(key))
    unticked = {text for text, keep in ticks.items() if not keep}
    members = [text for text in texts if text not in unticked]
    with decision:
        label, merging = _destination(classifier.classes, key)
        # The buttons come before all that typing changes, or they would move from under a click.
        with showing_errors():
            _actions(classifier, members, ticks, label, merging, key)
        preview(workspace, members, unticked, label)


def _begin(key: str) -> None:
    st.session_state[_BEGUN] = _Begun(key, st.session_state.get(f"{key}-name", "").strip(), shown_at=None)


def _destination(classes: list[str], key: str) -> tuple[str, bool]:
    """Ask which class gets the texts. Return its name, which may still be empty, and whether it is an existing one."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.segmented_control("Make them", [_NEW, _SEEN], default=_NEW, required=True, key=f"{key}-kind")
        if kind == _NEW:
            return st.text_input("Name", key=f"{key}-name", on_change=_begin, args=(key,)).strip(), False
        return pickers.one("Merge into", classes, f"{key}-into") or "", True


def _actions(
    classifier: Classifier, members: list[str], ticks: dict[str, bool], label: str, merging: bool, key: str
) -> None:
    """Draw the buttons to accept and to dismiss the texts, and carry out a click. `ticks` has the analyst's edits.

    The buttons are enabled even without a name, since a typed name arrives only with the click that follows it.
    """
    these, verb = counted(len(members), "text"), "Merge into the class" if merging else "Accept as a class"
    with st.container(horizontal=True):
        button = partial(st.button, on_click=_begin, args=(key,), disabled=not members)
        accepted = button(verb, f"{key}-{verb}", type="primary")
        dismissed = button(f"Dismiss {these}", f"{key}-dismiss")
    if dismissed:
        with changing(classifier, f"Dismissed {these}."):
            classifier.dismiss(members)
            del st.session_state[_BEGUN]
    if not (accepted and members):
        return
    if not label:
        raise OwlError("Nothing was added, since the class has no name.")
    confirm([] if merging else warnings_for_new_class(classifier, label, len(members)), members)
    news = f"Added {these} to “{label}”." if label in classifier.classes else f"“{label}” is now a class, with {these}."
    with changing(classifier, news) as report, progress_bar("Adding the examples") as progress:
        checked = {text for text, keep in ticks.items() if keep}
        accept(classifier, [(label, members)], checked, progress)
        del st.session_state[_BEGUN]
        report.news += unticked_news(classifier, ticks.keys() - checked, {label})


def unticked_news(classifier: Classifier, unticked: set[str], labels: set[str]) -> str:
    """Return a sentence on how many unticked texts the classes now accept all the same, or "" if none."""
    taken = sum(not labels.isdisjoint(answer.labels) for answer in classifier.predict(list(unticked)))
    return f" It also accepts {counted(taken, 'unticked text')}, which it no longer rejects." if taken else ""


def preview(workspace: Workspace, members: list[str], unticked: set[str], label: str) -> None:
    with st.container():
        if not members:
            display.notice("No text is ticked. Tick those that belong together.")
            return
        if not label:
            display.notice("Name or choose the class, to see what would change.")
            return
        with st.spinner("Working out what would change…", show_time=True):
            inputs = (workspace.version, list(workspace.classifier.files), members, label)
            impact = remembered("impact", inputs, lambda: workspace.classifier.impact(members, label))
        display.notice(impact.summary, "warning" if impact.taken_from or any(impact.changed_from) else "info")
        if taken := len(unticked.intersection(impact.inbox_texts)):
            display.notice(
                f"That includes {counted(taken, 'unticked text')}. Unticked texts don't become examples, but the class "
                "accepts those that are like the rest, so they are no longer rejected. To keep one out, give it "
                "another class or none.",
                "warning",
            )


def tick(
    texts: Sequence[str], ticked: Container[str], key: str, on_change: Callable[[], None] | None = None
) -> dict[str, bool]:
    """List the members a page at a time, and return those of this page whose box now differs from `ticked`."""
    listed = texts[display.page_of(len(texts), key)]
    editor = f"{key}-members-{hash(tuple(listed))}"
    if editor not in st.session_state:  # An editor keeps its edits only while it is drawn, and on the same table.
        st.session_state[f"{key}-ticks"] = [text in ticked for text in listed]
    table = st.data_editor(
        pd.DataFrame({"Keep": st.session_state[f"{key}-ticks"], "Text": listed}),
        key=editor,
        on_change=on_change,
        disabled=["Text"],
        column_config={
            "Keep": st.column_config.CheckboxColumn(width=66, pinned=True),
            "Text": st.column_config.TextColumn(width="large"),
        },
        hide_index=True,
        height=display.table_height(len(texts), limit=12),
    )
    return {text: keep for text, keep in zip(listed, table["Keep"], strict=True) if keep != (text in ticked)}
