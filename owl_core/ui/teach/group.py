"""Deciding about a group of inbox items, whether OWL proposed it or the analyst drew round it."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.ui.components import display, pickers
from owl_core.ui.components.controls import PAGE_ROWS, table_height
from owl_core.ui.components.feedback import finish, progress_bar
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_NEW, _SEEN = "A new class", "Part of a seen class"


def decide(workspace: Workspace, texts: Sequence[str], name: str = "", nearest_class: str | None = None) -> None:
    """Let the analyst untick members, see what would change, and accept, merge or dismiss the rest."""
    key = f"group-{hash((workspace.version, *texts))}"
    decision = st.container()  # Above the members, so that its buttons are in view without scrolling.
    members = _ticked(texts, key)
    with decision:
        label = _destination(workspace.classifier.classes, name, nearest_class, key)
        _preview(workspace.classifier, members, label, key)
        _actions(workspace.classifier, members, label, key)


def _preview(classifier: Classifier, members: list[str], label: str, key: str) -> None:
    with st.container():
        if not members:
            display.notice("No text is ticked. Tick those that belong together.")
        elif not label:
            display.notice("Name or choose the class, to see what would change.")
        else:
            with st.spinner("Working out what would change…", show_time=True):
                impact = remembered("impact", (key, members, label), lambda: classifier.impact(members, label))
            display.notice(impact.summary, "warning" if impact.taken_from else "info")


def _actions(classifier: Classifier, members: list[str], label: str, key: str) -> None:
    these, merging = counted(len(members), "text"), label in classifier.classes
    with st.container(horizontal=True):
        verb = "Merge into the class" if merging else "Accept as a class"
        accepted = st.button(verb, type="primary", key=f"{key}-accept", disabled=not (members and label))
        dismissed = st.button(f"Dismiss {these}", key=f"{key}-dismiss", disabled=not members)
    if accepted:
        with progress_bar("Adding the examples") as progress:
            classifier.add(members, [label] * len(members), progress=progress)
        finish(f"Added {these} to “{label}”." if merging else f"“{label}” is now a class, with {these}.")
    if dismissed:
        classifier.dismiss(members)
        finish(f"Dismissed {these}.")


def _ticked(texts: Sequence[str], key: str) -> list[str]:
    listed, rest = texts[:PAGE_ROWS], texts[PAGE_ROWS:]
    if rest:
        st.caption(f"The first {len(listed):,} are listed. The other {len(rest):,} count as ticked.")
    table = st.data_editor(
        pd.DataFrame({"Keep": True, "Text": listed}),
        key=f"{key}-members",
        disabled=["Text"],
        column_config={
            "Keep": st.column_config.CheckboxColumn(width=66, pinned=True),
            "Text": st.column_config.TextColumn(width="large"),
        },
        hide_index=True,
        height=table_height(len(texts), limit=12),
    )
    return [*(text for text, keep in zip(listed, table["Keep"], strict=True) if keep), *rest]


def _destination(classes: list[str], name: str, nearest_class: str | None, key: str) -> str:
    """Return the name of the class that the texts would go to, or an empty string while there is none."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.segmented_control("Make them", [_NEW, _SEEN], default=_NEW, required=True, key=f"{key}-kind")
        if kind == _NEW:
            return st.text_input("Name", name, key=f"{key}-name").strip()
        return pickers.one("Merge into", classes, f"{key}-into", nearest_class) or ""
