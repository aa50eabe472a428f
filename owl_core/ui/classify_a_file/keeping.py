"""Keeping an upload in a workspace, reading corrections back into a kept file, and deleting it."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.importing import keep_file
from owl_core.review.corrections import Correction, RowConflict, Settlement, corrections
from owl_core.review.downloads import downloaded_from
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.tables.choosing import Choice
from owl_core.tables.columns import ROW, distinct, listed
from owl_core.ui.components import display, encoder_choice, kept, reviewer, sentiment, undo, uploads
from owl_core.ui.components.feedback import changing, progress_bar, showing_errors, tell, warn
from owl_core.ui.shell import access, navigation, workspace_files
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace, choose, query
from owl_core.utils.text import counted

SLOT = "texts-file"
_UPLOADED_TO = "texts-file-workspace"
_KEEPING = "Keeping the file"
_PREVIEW_ROWS = 100
_UNCHANGED = "As it is"
_SETTLEMENTS: dict[Settlement, str] = {
    "keep": "Keep the workspace's decisions",
    "overwrite": "Overwrite them with the spreadsheet's",
}


def upload(workspace: Workspace) -> uploads.Opened | None:
    """Show the uploader and return its file. Switching workspace discards it, as it may be another client's."""
    if st.session_state.setdefault(_UPLOADED_TO, workspace.classifier) is not workspace.classifier:
        uploads.discard(SLOT)
        st.session_state[_UPLOADED_TO] = workspace.classifier
    return uploads.one("A table with one text a row, or a list of texts", SLOT)


def offer(workspace: Workspace, upload: uploads.Opened, file: UnkeptFile, choice: Choice) -> None:
    """Show the form that keeps an upload, in this workspace or in a new one."""
    with st.container(border=True, gap="xsmall"), showing_errors():
        keep = _keep_in_new_workspace if _wants_new_workspace(workspace, upload) else _keep_here
        sentiment.switch(workspace.classifier)
        keep(workspace, file, choice)


def point_to_corrections(workspace: Workspace, upload: uploads.Opened) -> None:
    """If the upload is a download of a kept file, offer to read it as corrections, which would otherwise be ignored."""
    if ROW not in upload.table:
        return
    if (file := downloaded_from(upload.table, workspace.classifier.files.values())) is None:
        where = "To save its corrections, open the workspace that keeps it, and use “Upload corrections”."
        display.notice(f"This looks like a kept file's download, but matches none of this workspace's. {where}")
        return

    def hand_over() -> None:
        slot = _corrections_slot(workspace, file)
        uploads.discard(SLOT)
        uploads.discard(slot)
        st.session_state.update({slot: upload.upload, f"{slot}-box": True})
        kept.choose(workspace, file)
        tell("Now check and save them under “Upload corrections”, below the rows.")

    display.notice(f"This is a download of “{file.name}”. As a new file, its corrections are ignored.", "warning")
    st.button("Read it as corrections", type="primary", icon=":material/upload:", on_click=hand_over)


def corrector(workspace: Workspace, file: KeptFile) -> None:
    """Show the box that reads corrections from an edited download, and previews them before they are saved."""
    slot = _corrections_slot(workspace, file)
    box = st.expander("Upload corrections", icon=":material/upload:", key=f"{slot}-box", on_change="rerun")
    if not box.open:
        return
    with box, showing_errors():
        undo.last_change(workspace.classifier)
        display.note("In a download, change “prediction” where it is wrong, or put “x” in “checked” where it is right.")
        if workspace.classifier.sentiment:
            display.note("Change a wrong sentiment in its cell. An “x” in “sentiment_checked” confirms a row's others.")
        if (sheet := uploads.one("A download of this file, with your corrections", slot)) is None:
            return
        column = st.selectbox(
            "Column of classes", sheet.table.columns, None, placeholder="Tell from the file", key=f"column-{sheet.id}"
        )
        inputs = (sheet.id, column)
        found = remembered("corrections", (workspace.version, inputs), lambda: corrections(sheet.table, file, column))
        display.note(found.source)
        warn(found.notes)
        if (settlement := _settlement(found.conflicts) if found.conflicts else "ask") is None:
            return
        if not (chosen := found.settled(settlement)):
            display.notice("This spreadsheet has no new correction or tick to save.", "warning")
            return
        _preview(workspace.classifier, file, chosen)
        # The key makes sure that a press saves only the decisions that were shown.
        key = f"apply-{hash((inputs, *chosen.items()))}"
        if not st.button(f"Save {counted(len(chosen), 'decision')}", type="primary", key=key):
            return
        with changing(workspace.classifier, action="Saving the corrections") as report:
            report.news = f"Saved {counted(file.save_corrections(chosen, by=reviewer.name()), 'decision')}."
            uploads.discard(slot)


def deleter(workspace: Workspace, file: KeptFile) -> None:
    key = f"delete-{hash((workspace.classifier, file.id))}"  # So that a click never reaches another file.
    with st.popover("Delete this file", icon=":material/delete_forever:", key=key), showing_errors():
        display.notice(
            f"Deleting “{file.name}” erases its {counted(len(file), 'row')} and who checked which, for everyone, and "
            "can't be undone. The texts that became examples or counter-examples stay. To keep a copy, download it.",
            "warning",
        )
        if st.button("Delete the file for good", type="primary", key=f"{key}-confirmed"):
            with changing(workspace.classifier, f"Deleted “{file.name}”.", action="Deleting the file") as report:
                file.delete()
                report.saved = True


def _keep_here(workspace: Workspace, file: UnkeptFile, choice: Choice) -> None:
    classifier = workspace.classifier
    preset = encoder_choice.announce_switch(classifier, file.distinct.texts, None, (workspace.version, file))
    purpose = "Keep it to review its rows and find new classes. Until then, none of it is saved."
    free = distinct([file.name], reserved=classifier.files)[0]
    name, several = _asked("Keep it as", free, purpose, file, not (classifier.classes or classifier.multi_label))
    if name is None:
        return
    with changing(classifier, f"Kept “{name}”, with {counted(len(file), 'row')}.", action=_KEEPING) as report:
        if preset:
            encoder_choice.download(preset)
        with progress_bar(_KEEPING) as progress:
            new = keep_file(
                classifier, file.table(), name, choice, file.distinct, multi_label=several, progress=progress
            )
            report.saved = True
            file.hand_over(new)
            kept.choose(workspace, new)
            uploads.discard(SLOT)
            new.refresh(progress)
        sentiment.start(new)
        if not classifier.classes:
            _go_to_proposals(report.news)


def _keep_in_new_workspace(workspace: Workspace, file: UnkeptFile, choice: Choice) -> None:
    """Start a workspace with the file. A bad name is refused before the slow work, and nothing is saved until after."""
    preset = encoder_choice.for_new_workspace(file.distinct.texts, file)
    purpose = "It starts with no classes, and OWL proposes some. The answers on this page use the demo's."
    name, several = _asked("Its name", workspace_files.free_name(f"{file.name}.owl"), purpose, file, ask_kind=True)
    if name is None:
        return
    with changing(workspace.classifier, action=_KEEPING) as report:
        path = workspace_files.new_path(name)
        encoder_choice.download(preset)
        with Classifier(preset, multi_label=several) as filled, progress_bar(_KEEPING) as progress:
            keep_file(filled, file.table(), file.name, choice, file.distinct, progress=progress)
            filled.use_sentiment(workspace.classifier.sentiment)  # The switch stands above this form.
            filled.save_copy(path, files=True)
            report.news, report.saved = f"Kept the file in the new workspace “{path.stem}”.", True
            choose(path)
        _go_to_proposals(report.news)


def _corrections_slot(workspace: Workspace, file: KeptFile) -> str:
    return f"corrections-{hash((workspace.classifier, file.id))}"


def _wants_new_workspace(workspace: Workspace, file: uploads.Opened) -> bool:
    """In the demo, ask where to keep the file. The default is a new workspace, because the demo saves nothing."""
    if not workspace.demo or access.demo_only():
        return False
    options, is_sample = ["A new workspace", "The demo"], file.name == workspace.demo.incoming.name
    return st.radio("Keep it in", options, int(is_sample), horizontal=True, key=f"target-{file.id}") == options[0]


def _asked(label: str, default: str, purpose: str, file: UnkeptFile, ask_kind: bool) -> tuple[str | None, bool]:
    """Show the form. Return the name, or None until Keep is pressed, and whether a text may have several classes.

    Each file and choice of columns gets its own form, so a press can only keep what the user was looking at.
    """
    key = f"keep-{label}-{hash(file)}"
    with st.form(key, border=False):
        why = "An answer to a survey often has several themes. You can change this on the page Classes."
        several = ask_kind and st.checkbox("A text can have several classes", key=f"{key}-several", help=why)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(label, default, key=f"{key}-name")
            pressed = st.form_submit_button("Keep", type="primary")
        display.note(purpose)
    return name.strip() if pressed else None, several


def _go_to_proposals(news: str) -> NoReturn:
    tell(news)
    st.switch_page(navigation.REVIEW.script, query_params=query())


def _settlement(conflicts: Sequence[RowConflict]) -> Settlement | None:
    """Show the conflicts, and return how the user settles them. Another conflict clears the choice."""
    display.notice(
        f"The workspace has another decision on {counted(len(conflicts), 'row')} that you corrected.", "warning"
    )
    rows = [
        (
            each.text,
            _in_words(each.in_sheet),
            _in_words(each.in_workspace),
            each.person or "Not recorded",
            f"{each.time.astimezone():%Y-%m-%d %H:%M}" if each.time else "",
        )
        for each in conflicts
    ]
    table = pd.DataFrame(rows, columns=["Text", "In the spreadsheet", "In the workspace", "Decided by", "When"])
    display.paged_table(table, "conflicts", limit=5)
    key = f"settlement-{hash(tuple(conflicts))}"
    return st.radio("Which should count?", list(_SETTLEMENTS), None, _SETTLEMENTS.__getitem__, key, horizontal=True)


def _preview(classifier: Classifier, file: KeptFile, found: Mapping[int, Correction]) -> None:
    rows = list(found)[:_PREVIEW_ROWS]
    table = pd.DataFrame({"Text": file.texts(rows), "Its class": [_in_words(found[row].labels) for row in rows]})
    if any(each.sentiments for each in found.values()):
        said = [[f"{each.label}: {each.polarity}" for each in found[row].sentiments] for row in rows]
        table["Its sentiments"] = [" · ".join(each) or _UNCHANGED for each in said]
    display.paged_table(table, "corrections", limit=5)
    if new := sorted({label for each in found.values() for label in each.labels or ()} - set(classifier.classes)):
        display.notice(f"This starts {counted(len(new), 'new class')}: {listed(new)}.", "warning")


def _in_words(labels: Sequence[str] | None) -> str:
    return _UNCHANGED if labels is None else " · ".join(labels) or "None of your classes"
