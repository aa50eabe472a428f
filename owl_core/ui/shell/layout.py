"""The frame around every page: its title, and the sidebar in which workspaces are chosen and managed.

A link straight to a page runs it without `app.py`, so each page draws this frame itself by calling `show`.
"""

import gc
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import streamlit as st

from owl_core.errors import OwlError
from owl_core.model import read_model
from owl_core.preparation.masking import MASKS_NOTE
from owl_core.ui.components import display, downloads, encoder_choice, reviewer
from owl_core.ui.components.feedback import finish, show_news, showing_errors
from owl_core.ui.shell import access, forgetting, navigation, workspace_files
from owl_core.ui.shell.state import fresh_key, reset
from owl_core.ui.shell.workspace import (
    Workspace,
    address,
    choose,
    choose_address,
    delete,
    demo_at,
    follow_url,
    offered,
    open_chosen,
    rename,
)
from owl_core.utils.environment import ASSETS
from owl_core.utils.text import counted


def show(page: navigation.Page, body: Callable[[Workspace], None], *, needs_classes: bool = True) -> None:
    """Draw a page: the sidebar, the title, and then `body`, which is given the browser tab's workspace.

    A visitor who isn't signed in sees none of it. An `OwlError` is shown as a message.
    """
    _freeze_libraries(len(sys.modules))
    st.set_page_config(f"{page.title} · OWL", str(ASSETS / "logo.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "style.css")
    display.script((ASSETS / "workbench.js").read_text(encoding="utf-8"))
    if not access.admits():
        return
    follow_url()
    with st.sidebar:
        status = _workspace_picker()
        reviewer.name_field()
        navigation.menu()
        files = _file_actions()
        access.sign_out_button()
    st.title(page.title, anchor=False)
    st.caption(page.purpose)
    show_news()

    with showing_errors():
        encoder_choice.download("fast")
        workspace = open_chosen()
        with status:
            _status(workspace, live=page is navigation.REVIEW and bool(workspace.classifier.files))
        with files:
            forgetting.control(workspace)
            _download_buttons(workspace)
        if page is navigation.TRY_A_TEXT:
            navigation.where_to_begin(workspace)
        if needs_classes and not workspace.classifier.classes:
            _offer_first_classes(workspace)
        else:
            body(workspace)


@cache
def _freeze_libraries(module_count: int) -> None:
    """Keep the libraries' objects out of the garbage collection that Streamlit runs after each click.

    Some libraries are imported only when first used, so this runs again whenever `module_count` has grown.
    """
    gc.collect()
    gc.freeze()


def _offer_first_classes(workspace: Workspace) -> None:
    if workspace.classifier.files:
        display.notice("This workspace has no classes yet. OWL can propose some from your file.")
        navigation.REVIEW.link("See the classes that OWL proposes")
    else:
        display.notice("This workspace has no classes yet. Upload a file of texts, and OWL proposes some.")
        navigation.CLASSIFY_A_FILE.link("Start from texts with no labels")
    navigation.CLASSES.link("Add your own classes, from a code frame or from examples")


def _workspace_picker() -> display.Container:
    """Draw the list of workspaces, and return an empty container below it for the open one's status."""
    if access.demo_only():
        return st.container(gap="xsmall")
    titles = {each: _title(each, path) for each, path in offered().items()}
    addresses = {title: each for each, title in titles.items()}
    st.session_state["picker"] = titles.get(address())

    def pick() -> None:
        if (title := st.session_state["picker"]) in addresses:
            choose_address(addresses[title])

    with st.container(gap="xsmall"):
        st.selectbox(
            "Workspace",
            list(addresses),
            key="picker",
            on_change=pick,
            placeholder="Choose a workspace",
            label_visibility="collapsed",
        )
        return st.container(gap="xsmall")


def _file_actions() -> display.Container:
    """Offer to create, upload, rename or delete a workspace, and return an empty container for the download button."""
    st.divider()
    if access.demo_only():
        return st.container()
    with st.popover("New workspace", icon=":material/add:", width="stretch", key=fresh_key("new-workspace")):
        _create_form()
    with st.popover("Upload a workspace", icon=":material/upload:", width="stretch", key=fresh_key("receiver")):
        _upload_form()
    with st.container():  # The container is drawn even if empty, so that the elements after it keep their state.
        if (path := offered().get(address())) and workspace_files.is_managed(path):
            # The key includes the path, so that a late click can't rename or delete another workspace.
            key = f"{fresh_key('manager')}-{hash(path)}"
            with st.popover("Rename or delete", icon=":material/folder_managed:", width="stretch", key=key):
                _rename_form(path, key)
                st.divider()
                _delete_button(path, key)
    return st.container()


def _status(workspace: Workspace, *, live: bool) -> None:
    """Show the workspace's size and where it is saved. With `live`, the size is refreshed every few seconds."""
    (st.fragment(_sizes, run_every=3) if live else _sizes)(workspace)
    if (model := workspace.classifier.trained_model) is not None:
        display.notice(read_model(model).description, lead="A trained model is on")
    if access.demo_only():
        news = "Other visitors can't see your changes. This model-written demo starts afresh when you reload."
        display.notice(news, "warning", lead="Your own copy, never saved")
    elif workspace.is_demo:
        news = "This model-written demo starts afresh when you reload."
        display.notice(news, "warning", lead="Changes are not saved")
    else:
        display.notice(str(workspace.path), "done", lead="Each change is saved to")


def _download_buttons(workspace: Workspace) -> None:
    classifier = workspace.classifier
    downloads.file(
        "Download a backup",
        classifier.backup_bytes,
        f"{workspace.name} backup.owl",
        help="Everything, for you to keep: also the kept files, the decisions, the history and the removed texts.",
        width="stretch",
    )
    button = st.container()
    masked = st.checkbox(
        "Mask the copy to share",
        key=f"download-masked-{hash(workspace.identity)}",
        help=MASKS_NOTE,
    )
    with button:
        downloads.file(
            "Download a masked copy" if masked else "Download a copy to share",
            lambda: classifier.to_bytes(masked=masked),
            f"{workspace.name} masked.owl" if masked else f"{workspace.name}.owl",
            key="Download a copy to share",
            help="The present classes and examples, without kept files, reviewers' names, history or removed texts.",
            width="stretch",
        )


def _sizes(workspace: Workspace) -> None:
    with showing_errors():
        sizes = workspace.classifier.class_sizes
        display.note(f"{counted(len(sizes), 'class')}, {counted(sum(sizes.values()), 'example')}")


def _title(address: str, path: Path | None) -> str:
    if path is None:
        return f"Demo: model-written {demo_at(address).subject}"
    return path.stem if path.parent == workspace_files.folder() else f"{path.name} in {path.parent}"


def _create_form() -> None:
    with st.form(fresh_key("new-workspace") + "-form", border=False), showing_errors():
        name = st.text_input("Name", placeholder="support tickets")
        copy = st.checkbox("Start with the classes of the open workspace")
        if st.form_submit_button("Create", type="primary"):
            path = workspace_files.create(name, open_chosen().classifier if copy else None)
            choose(path)
            reset("new-workspace")
            finish(f"Created the workspace “{path.stem}”.")


def _rename_form(path: Path, key: str) -> None:
    with st.form(f"{key}-form", border=False), showing_errors():
        name = st.text_input("New name", path.stem)
        st.caption("Other tabs, links and programs that use the old name will no longer find it.")
        if st.form_submit_button("Rename"):
            if name.strip() == path.stem:
                raise OwlError("That is its name already. Nothing was changed.")
            renamed = rename(path, name)
            choose(renamed)
            reset("manager")
            finish(f"Renamed “{path.stem}” to “{renamed.stem}”.")


def _delete_button(path: Path, key: str) -> None:
    display.notice(
        f"Deleting “{path.stem}” erases its classes, examples, kept files and history for everyone, and can't be "
        "undone. To keep a copy, download it first, with its kept files.",
        "warning",
    )
    if st.button("Delete it for good", icon=":material/delete_forever:", key=f"{key}-delete"):
        with showing_errors():
            delete(path)
            choose(None)
            reset("manager")
            finish(f"Deleted the workspace “{path.stem}”. This is the demo.")


def _upload_form() -> None:
    upload = st.file_uploader("A workspace file from OWL", type="owl", key=fresh_key("receiver") + "-file")
    if upload is not None:
        with showing_errors():
            path = workspace_files.receive(upload.name, upload.getvalue())
            choose(path)
            reset("receiver")
            finish(f"Opened a copy of {upload.name} as the workspace “{path.stem}”.")
