"""The rejected texts: what they have in common, and making classes of them."""

import streamlit as st

from owl_core.ui.components import display, undo
from owl_core.ui.components.feedback import changing, showing_errors
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace
from owl_core.ui.teach import group, inbox


def body(workspace: Workspace) -> None:
    undo.last_change(workspace.classifier)
    found = inbox.findings(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        overview(workspace, found)
    with group.reporting_lost_decisions(workspace):
        tabs(workspace, found)


def tabs(workspace: Workspace, found: inbox.Findings) -> None:
    proposed, strays, picture, confirmed = st.tabs(
        ["Proposals", "Strays", "Map", "Counter-examples"], key="inbox-tab", on_change="rerun"
    )
    with proposed, showing_errors():
        if proposed.open:
            inbox.proposals(workspace, found)
    with strays, showing_errors():
        if strays.open:
            inbox.strays(workspace, found.strays)
    with picture, showing_errors():
        if picture.open:
            inbox.inbox_map(workspace, len(found.items))
    with confirmed, showing_errors():
        if confirmed.open:
            inbox.counter_examples(workspace)


def overview(workspace: Workspace, found: inbox.Findings) -> None:
    if not found.items:
        display.notice("The inbox is empty. The rows that are rejected when you classify a file collect here.")
        navigation.CLASSIFY_A_FILE.link()
        return
    display.notice(found.summary)
    if st.button("Empty the inbox", icon=":material/delete_sweep:"):
        with changing(workspace.classifier, "The inbox is empty."):
            workspace.classifier.dismiss()


layout.show(navigation.REVIEW, body, needs_classes=False)
