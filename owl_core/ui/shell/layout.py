"""What surrounds every page. A deep link runs a page without `app.py`, so each page sets itself up with `show`."""

from collections.abc import Callable

import streamlit as st

from owl_core.ui.components import display, encoder_choice
from owl_core.ui.components.feedback import show_news, showing_errors
from owl_core.ui.shell import gate, navigation, sidebar
from owl_core.ui.shell.workspace import Workspace, open_chosen
from owl_core.utils.environment import ASSETS


def show(page: navigation.Page, body: Callable[[Workspace], None], *, needs_classes: bool = True) -> None:
    """If admitted, draw the sidebar, the title and `body` on the tab's workspace. An `OwlError` becomes a message."""
    st.set_page_config(f"{page.title} · OWL", str(ASSETS / "logo.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "style.css")
    if not gate.admits():
        return
    with st.sidebar:
        status = sidebar.picker()
        navigation.menu()
        files = sidebar.file_actions()
        gate.sign_out_button()
    st.title(page.title, anchor=False)
    st.caption(page.purpose)
    show_news()

    with showing_errors():
        encoder_choice.download("fast")
        workspace = open_chosen()
        with status:
            sidebar.describe(workspace, live=page is navigation.REVIEW and bool(workspace.classifier.files))
        with files:
            sidebar.download(workspace)
        if page is navigation.TRY_A_TEXT:
            navigation.where_to_begin(workspace)
        if needs_classes and not workspace.classifier.classes:
            _offer_first_classes(workspace)
        else:
            body(workspace)


def _offer_first_classes(workspace: Workspace) -> None:
    if workspace.classifier.files:
        display.notice("This workspace has no classes yet. OWL can propose some from your file.")
        navigation.REVIEW.link("See the classes that OWL proposes")
    else:
        display.notice("This workspace has no classes yet. Upload a file of texts, and OWL proposes some.")
        navigation.CLASSIFY_A_FILE.link("Start from texts with no labels")
    navigation.CLASSES.link("Add your first classes from examples")
