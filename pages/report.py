"""How much of each class the kept files hold, where that differs, what is new, and the files to hand over."""

import streamlit as st

from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.report import changes, choices, figures
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace


def body(workspace: Workspace) -> None:
    if not (files := choices.files(workspace)):
        return
    titles = ["Shares", "What is new", "What a change did"]
    shares, new, changed = st.tabs(titles, key="report-tab", on_change="rerun")
    if changed.open:
        with changed, showing_errors():
            changes.show(workspace, files)
        return
    with new if new.open else shares:
        if (report := choices.report(workspace, files)) is None:
            return
        if new.open:
            figures.show_news(workspace, files, report)
        else:
            figures.show_shares(workspace, files, report)


layout.show(navigation.REPORT, body)
