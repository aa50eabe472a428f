"""The Report page's tab of new subjects in the latest texts, each with a button that makes it a class."""

from collections.abc import Sequence

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.discovery.accept import accept, warnings_for_new_class
from owl_core.errors import OwlError
from owl_core.reporting import Report, Subject, wording
from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display, undo
from owl_core.ui.components.feedback import changing, confirm, showing_errors
from owl_core.ui.report.figures import list_texts
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted, is_blank


def show(workspace: Workspace, files: Sequence[KeptFile], report: Report) -> None:
    if report.latest is None:
        display.notice("To see what is new, choose two files or more, or a column with dates in several periods.")
        return
    display.notice(wording.news(report), "warning" if report.subjects else "done")
    for subject in report.subjects:
        key = f"subject-{hash((subject.name, subject.examples))}"
        with st.container(border=True), showing_errors():
            typical = [(text, "") for text in subject.typical]
            display.cards([display.Card((subject.name, counted(subject.count, "text")), typical)])
            with st.expander("All its texts"):
                list_texts(workspace, files, subject.rows, key)
            if subject.same_as is None:
                _offer(workspace.classifier, subject, key)
            else:
                display.note(f"It is the class “{subject.same_as}” now.")
    if any(subject.same_as for subject in report.subjects):
        undo.last_change(workspace.classifier)


def _offer(classifier: Classifier, subject: Subject, key: str) -> None:
    examples = counted(len(subject.examples), "example")
    with st.form(key, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the class", subject.name, key=f"{key}-name").strip()
            pressed = st.form_submit_button("Make it a class", type="primary")
        display.note(f"It starts with its most typical texts, as {examples}. They are guesses until you check them.")
    if not pressed:
        return
    if is_blank(name):
        raise OwlError("Give the new class a name.")
    confirm(warnings_for_new_class(classifier, name, len(subject.examples)), key)
    with changing(classifier, action="Adding the class") as change:
        added = accept(classifier, [(name, subject.examples)])
        change.news = f"Added {counted(added.total, 'example')} to “{name}”."
