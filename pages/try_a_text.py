"""The page *Try a text*: classify one text, see the evidence, and correct the answer."""

import pandas as pd
import streamlit as st

from owl_core.ui.components import display, pickers, rejection, why
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace

UNRELATED = {"An unrelated text": "Jupiter's largest moon is bigger than the planet Mercury"}


def body(workspace: Workspace) -> None:
    main, what_if = st.columns([8, 3], gap="medium")
    with what_if:
        threshold = rejection.controls(workspace)
        st.subheader("What if…", anchor=False)
        used = classes_to_use(workspace)
    with main:
        box = why.TextBox(st.form("text", border=False), f"text-{hash(workspace.identity)}")
        with box.form:
            text = text_box(workspace, box.key)
        if not text:
            display.notice("Type a text above and press Classify, to see which class it belongs to.")
        elif not used:
            display.notice("No class is ticked. Tick at least one under “What if…”.")
        else:
            among = used if len(used) < len(workspace.classifier.classes) else None
            why.show(workspace, text, among=among, threshold=threshold, box=box)


def text_box(workspace: Workspace, key: str) -> str:
    """Return the text to classify. It stays while the user visits other pages."""
    suggestions = workspace.demo.suggestions | UNRELATED if workspace.demo else UNRELATED
    if workspace.demo:
        st.session_state.setdefault(key, next(iter(suggestions.values())))

    text = st.text_area("Text", key=key, height=96, placeholder="Type or paste a text", persist_state="session")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.form_submit_button("Classify", type="primary")
        st.caption("or try", width="content")
        for label, suggestion in suggestions.items():
            st.form_submit_button(label, on_click=st.session_state.update, args=({key: suggestion},))
    return text


def classes_to_use(workspace: Workspace) -> tuple[str, ...]:
    """Let the user leave classes out of this one answer, and return those that remain."""
    classes = workspace.classifier.classes
    identity = hash((workspace.path, *classes))
    if len(classes) > pickers.MOST_OPTIONS:
        left_out = set(pickers.several("Leave out these classes", classes, f"left-out-{identity}", placeholder="None"))
        return tuple(name for name in classes if name not in left_out)
    every = st.checkbox(
        "Tick all classes",
        value=True,
        key=f"use-all-{identity}",
        help="Untick a class to see the answer without it. Nothing is saved.",
    )
    table = st.data_editor(
        pd.DataFrame({"Use": every, "Class": list(pickers.told_apart(classes).values())}),
        key=f"use-{identity}-{every}",
        disabled=["Class"],
        column_config={"Use": st.column_config.CheckboxColumn(width=66, pinned=True)},
        hide_index=True,
        height=display.table_height(len(classes), limit=12),
    )
    return tuple(name for name, ticked in zip(classes, table["Use"], strict=True) if ticked)


layout.show(navigation.TRY_A_TEXT, body)
