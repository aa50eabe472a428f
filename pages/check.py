"""How good the classes are: what is wrong with their examples, and how well they answer labelled texts."""

import streamlit as st

from owl_core.ui.check import evaluation, health
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace

VIEWS = {"Class health": health.show, "Evaluate": evaluation.show}


def body(workspace: Workspace) -> None:
    for tab, view in zip(st.tabs(list(VIEWS), key="check-tab", on_change="rerun"), VIEWS.values(), strict=True):
        with tab, showing_errors():
            if tab.open:
                view(workspace)


layout.show(navigation.CHECK, body)
