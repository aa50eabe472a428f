"""The page *Classes*: add, browse and edit classes, and undo changes."""

import streamlit as st

from owl_core.ui.classes import adding, browsing
from owl_core.ui.components import display, encoder_choice, undo
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace


def body(workspace: Workspace) -> None:
    classifier = workspace.classifier
    with st.container(horizontal=True, vertical_alignment="center"):
        undo.last_change(classifier)
        browsing.kind_switch(classifier)
        browsing.export_button(workspace)
    tabs = ["Upload files", "Type or paste", "Browse and edit", "Encoder", "History"]
    upload, typed, browse, encoder, changes = st.tabs(tabs, key="tab")
    with upload, showing_errors():
        adding.from_files(workspace)
    with typed, showing_errors():
        adding.from_typing(workspace)
    with browse, showing_errors():
        browser(workspace)
    with encoder, showing_errors():
        encoder_choice.picker(classifier)
    with changes:
        undo.history_list(classifier)


def browser(workspace: Workspace) -> None:
    if not workspace.classifier.classes:
        display.notice("There are no classes yet. Upload a file with a code frame or examples in the first tab.")
        return
    classes, examples = st.columns([2, 3], gap="medium")
    with classes:
        if (label := browsing.class_list(workspace)) is not None:
            browsing.class_actions(workspace.classifier, label)
    with examples:
        if selected := browsing.example_list(workspace, label):
            browsing.example_actions(workspace.classifier, selected)


layout.show(navigation.CLASSES, body, needs_classes=False)
