"""Adding examples, from files or from the keyboard. What will be added is shown before it is."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.importing import Import, encoder_switch, switch_in_words, votes_in_words
from owl_core.results import AddReport, Conflict
from owl_core.tables import LabelledTexts, read_table
from owl_core.tables.labels import NO_CLASS
from owl_core.ui.components import display, downloads, encoder_choice, labelling, pickers, uploads
from owl_core.ui.components.feedback import changing, confirm, finish, progress_bar
from owl_core.ui.shell import access, demo, navigation, workspace_files
from owl_core.ui.shell.state import fresh_key, remembered, reset
from owl_core.ui.shell.workspace import Workspace, choose
from owl_core.utils.environment import ASSETS
from owl_core.utils.text import canonical, counted, is_blank
from owl_core.utils.types import Labels
from owl_core.workspace import consequences

_SLOT = "examples-file"
_PREVIEW_ROWS = 100
_ADDING = "Adding the examples"


def from_files(workspace: Workspace) -> None:
    files = uploads.several("A code frame, a table of texts and their classes, or one file for each class", _SLOT)
    if not files:
        if not uploads.is_filled(_SLOT):
            _starters(workspace)
        return
    table = files[0].table
    source, outcome = st.columns(2, gap="large")
    with source:
        st.subheader("What is in the file" + "s" * (len(files) > 1), anchor=False)
        is_settled = workspace.classifier.multi_label and not workspace.is_demo
        rows = labelling.rows(files, workspace.classifier, True if is_settled else None)
        if len(files) > 1:
            display.note(f"The first file, {files[0].name}:")
        width = 200 if len(table.columns) <= 2 else 110  # One long column would hide the others.
        st.dataframe(
            table.head(_PREVIEW_ROWS),
            column_config={name: st.column_config.Column(width=width) for name in table.columns},
            hide_index=True,
            height=display.table_height(len(table), limit=6),
        )
    with outcome:
        st.subheader("What will be added", anchor=False)
        if rows is None:
            display.notice("First answer the questions under “What is in the file”.")
        else:
            _confirm(workspace, files[0].upload, rows)


def from_typing(workspace: Workspace) -> None:
    classifier, key = workspace.classifier, fresh_key("typed")
    label = pickers.one_or_new("Class", classifier.classes, f"{key}-class")
    others = []
    if classifier.multi_label:
        others = pickers.several("Their other classes", classifier.classes, f"{key}-others", placeholder="None")
    # This is not a form: a quick submit would arrive before the class's name, whose rerun would then cancel it.
    typed = st.text_area(
        "Examples, one a line", height=200, key=f"{key}-texts", help="One works. Ten varied ones work much better."
    )
    description = st.text_input(
        "Description, if you like", key=f"{key}-description", placeholder="What the class is about, in a sentence"
    )
    st.caption("No examples yet? A name is enough to start a class, and a description makes it better.")
    if not st.button("Add to the workspace", type="primary"):
        return
    texts = [line for line in typed.splitlines() if not is_blank(line)]
    description = description.strip()
    if not label or is_blank(label):
        display.notice("Choose a class above, or make a new one and name it.", "warning")
        return
    if label in classifier.classes and not (texts or description):
        display.notice(f"“{label}” is a class already. Write an example or a description of it.", "warning")
        return
    descriptions = {label: description} if description or not texts else {}
    labels: list[Labels] = [[label, *others] if others else label] * len(texts)
    conflicts = consequences.warnings_for_addition(classifier.preview(texts, labels, descriptions=descriptions))
    confirm([*consequences.warnings_for_name(label, classifier.classes), *conflicts], texts)
    with changing(classifier, action=_ADDING) as report:
        if preset := encoder_switch(classifier, texts, labels):
            encoder_choice.download(preset)
        with progress_bar(_ADDING) as progress:
            summary = classifier.add(texts, labels, descriptions=descriptions, by_hand=True, progress=progress).summary
        report.news = _news(summary, preset) if texts else f"Described “{label}”."
        if not classifier.class_sizes[label]:
            report.news = f"“{label}” has no examples yet. Until it has, it answers from its name and description."
        reset("typed")


def _starters(workspace: Workspace) -> None:
    display.note(
        "A code frame is a list of class names, with descriptions and parents if you have them. It needs no examples."
    )
    with st.container(horizontal=True):
        downloads.table("Download a template", lambda: read_table(ASSETS / "template.csv"), "template")
        if workspace.demo is demo.TICKETS:
            uploads.sample_button("Use the demo's three held-back classes", _SLOT, demo.HELD_BACK)
    sizes = workspace.classifier.class_sizes
    if sizes and not any(sizes.values()):
        if workspace.classifier.files:
            navigation.REVIEW.link("Next, check some rows, so that the classes get examples")
        else:
            navigation.CLASSIFY_A_FILE.link("Next, bring the file that these classes are for")


def _confirm(workspace: Workspace, upload: uploads.Upload, rows: LabelledTexts) -> None:
    new_name = _new_workspace_name(upload) if workspace.is_demo and not access.demo_only() else None
    target = workspace.classifier if new_name is None else remembered("empty", None, Classifier)
    rows = labelling.merged(rows, target.classes, upload.id)
    if rows.multi_label and not target.multi_label:
        display.notice("Once these are added, a text can have several classes in this workspace.")
    inputs = (workspace.version, new_name is None, rows)
    planned = remembered("import", inputs, lambda: Import.plan(target, rows))
    if planned.relabelled:
        if (move := _ask_to_move(planned.relabelled, rows, upload.id)) is None:
            return
        if move:
            planned = remembered("import-moving", inputs, lambda: Import.plan(target, rows, move=True))
    report, settled = planned.report, planned.rows
    _preview(report, settled)
    labelling.skipped(settled, target.examples if report.duplicates else tuple, planned)
    if new_name is not None:
        preset, switch = encoder_choice.for_new_workspace(planned.wording, settled), None
    elif not (switch := encoder_choice.announce_switch(target, settled.texts, settled.labels, planned)):
        encoder_choice.offer(target, planned.wording, settled)
    if not st.button(_action(report), type="primary", disabled=not report.changes_anything):
        return
    with changing(target, action=_ADDING) as done:
        done.news = _run(planned, target, switch) if new_name is None else _fill(new_name, preset, planned)
        uploads.discard(_SLOT)
        if new_name is not None:
            finish(done.news)  # What changed is not `target`, but the new file.


def _action(report: AddReport) -> str:
    if report.new_classes and not report.total:
        return f"Add {counted(len(report.new_classes), 'class')}"
    return f"Add {counted(report.total, 'example')}" if report.total or not report.changes_anything else "Apply"


def _run(planned: Import, classifier: Classifier, switch: str | None = None) -> str:
    """Make the import, and return the message to show. `switch` is the encoder that the import calls for, if any."""
    if switch:
        encoder_choice.download(switch)
    with progress_bar(_ADDING) as progress:
        return _news(planned.run(classifier, progress=progress).summary, switch)


def _news(summary: str, switch: str | None) -> str:
    return f"{summary} {switch_in_words(switch)}" if switch else summary


def _fill(name: str, preset: str, planned: Import) -> str:
    """Import into a new workspace. A bad name is refused before the slow work, and the file is made only after it."""
    workspace_files.new_path(name)
    encoder_choice.download(preset)
    is_open = preset == "fast" and not planned.rows.texts  # After a frame, the first file may still need another.
    with Classifier(None if is_open else preset, multi_label=planned.rows.multi_label) as filled:
        news = _run(planned, filled)
        choose(workspace_files.create(name, filled))
    return news


def _new_workspace_name(upload: uploads.Upload) -> str | None:
    """In the demo, ask where to add the examples. Return the name of a new workspace, or None for the demo itself.

    A new workspace is the default for the user's own file, because the demo saves nothing.
    """
    options = ["A new workspace", "The demo"]
    default = 1 if upload.name == demo.HELD_BACK.name else 0
    left, right = st.columns(2)
    if left.radio("Add to", options, default, key=f"target-{upload.id}") != options[0]:
        return None
    return right.text_input("Its name", workspace_files.free_name(upload.name), key=f"name-{upload.id}")


def _ask_to_move(relabelled: Sequence[Conflict], rows: LabelledTexts, key: str) -> bool | None:
    display.notice(f"These rows give another class to {counted(len(relabelled), 'stored text')}.", "warning")
    new = remembered("new-labels", rows, lambda: _labels_by_text(rows))
    cases = [
        (each.text, " · ".join(each.labels), " · ".join(new[canonical(each.text)]) or NO_CLASS) for each in relabelled
    ]
    _table("relabelled", cases, ["Text", "Stored class", "In the file"], limit=4)
    options = {"Move to the file's class": True, "Keep the stored class": False}
    if rows.multi_label:
        options = {"Only the file's": True, "Both the file's and the stored": False}
    answer = st.radio("Which class is right?", list(options), None, key=f"move-{key}", persist_state="session")
    return None if answer is None else options[answer]


def _labels_by_text(rows: LabelledTexts) -> dict[str, dict[str, None]]:
    labels: dict[str, dict[str, None]] = {}
    for text, label in zip(rows.texts, rows.labels, strict=True):
        labels.setdefault(canonical(text), {}).update({label: None} if label else {})
    return labels


def _preview(report: AddReport, rows: LabelledTexts) -> None:
    aside = f" {counted(rows.set_aside, 'row')} left out, as you asked." if rows.set_aside else ""
    display.notice(report.summary + aside)
    if report.added:
        new = set(report.new_classes)
        added = [(label, count, "new" if label in new else "existing") for label, count in report.added.items()]
        _table("added", added, ["Class", "New examples", "Status"], limit=5)
    if described := [row for row in rows.descriptions.items() if row[0] in {*report.new_classes, *report.described}]:
        _table("described", described, ["Class", "Description"], limit=8)
    if votes := votes_in_words(report):
        with st.expander("Repeated texts whose rows disagree", bool(report.ties), icon=":material/how_to_vote:"):
            _table("votes", votes, ["Text", "Outcome"])
    if conflicts := [(conflict.text, " · ".join(conflict.labels)) for conflict in report.conflicts]:
        with st.expander("Texts under more than one class", icon=":material/warning:"):
            _table("conflicts", conflicts, ["Text", "Classes"])


def _table(key: str, rows: Sequence[tuple[object, ...]], columns: list[str], **options: Any) -> None:
    """Show rows a page at a time. Long cells get a fixed width, or they would hide the other columns."""
    widths = {name: st.column_config.Column(width="medium") for name in ("Text", "Class", "Description")}
    display.paged_table(pd.DataFrame(rows, columns=columns), key, column_config=widths, **options)
