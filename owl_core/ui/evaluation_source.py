"""Choosing what to evaluate on. The texts are classified again only when they or the workspace change."""

from dataclasses import dataclass

import streamlit as st

from owl_core.evaluation.report import Evaluation
from owl_core.review.evaluating import column_of_classes
from owl_core.tables import guess_text_column, labelled_texts
from owl_core.ui import demo, plain, uploads
from owl_core.ui.feedback import progress_bar
from owl_core.ui.state import remembered
from owl_core.ui.workspace import Workspace

_SLOT = "evaluation-file"


@dataclass(frozen=True, slots=True)
class Measured:
    evaluation: Evaluation
    source: str


def measure(workspace: Workspace) -> Measured | None:
    """Ask for a source and evaluate on it, or return None while something is missing."""
    sources = {"A labelled file": _on_file, "My own examples": _hiding}
    chosen = st.segmented_control(
        "Test on", list(sources), default="A labelled file", required=True, key="test-on", persist_state="session"
    )
    return sources[chosen](workspace)


def _on_file(workspace: Workspace) -> Measured | None:
    found = uploads.uploaded_table("A CSV with a column of texts and a column of their right classes", _SLOT)
    if found is None:
        if workspace.is_demo:
            uploads.sample_button("Use the demo's incoming tickets", _SLOT, demo.INCOMING)
        plain.notice(
            "Upload texts that are not among your examples. One whose label is empty, or none of your classes, should "
            "be rejected. With no such file, test on your own examples."
        )
        return None
    (upload, table), classifier = found, workspace.classifier
    with st.container(horizontal=True):
        text = uploads.column_picker("Column of texts", table, guess_text_column(table), upload)
        guess = remembered(
            "answers-column", (upload.id, text), lambda: column_of_classes(table, text, classifier.classes)
        )
        label = uploads.column_picker("Column of classes", table, guess, upload)
    if text is None or label is None or text == label:
        plain.notice("Choose the column that holds the texts, and another that holds their right classes.")
        return None

    def evaluate() -> Evaluation:
        rows, encoder = labelled_texts(table, text, label), classifier.encoder
        with progress_bar("Reading the texts") as progress:
            inputs = (upload.id, text, encoder.name)
            vectors = remembered("evaluation-vectors", inputs, lambda: encoder.encode(rows.texts, progress))
        with st.spinner("Matching them to your classes…"):
            return classifier.evaluate(rows.texts, rows.labels, vectors)

    return Measured(remembered("evaluation", (workspace.version, upload.id, text, label), evaluate), upload.name)


def _hiding(workspace: Workspace) -> Measured:
    classifier = workspace.classifier
    classes = classifier.classes
    hidden = st.multiselect(
        "Classes to hide",
        classes,
        classes[3::4][:5],  # A quarter, spread over the list, and few enough to fit the box.
        key=f"hidden-{hash((workspace.path, *classes))}",
        persist_state="session",
    )
    st.caption(
        "A hidden class plays one that OWL has never met, so its examples should be rejected. Each other example is "
        "left out in turn, and should get its own class. Nothing is saved."
    )
    with progress_bar("Leaving each example out in turn") as progress:
        inputs = (workspace.version, sorted(hidden))
        evaluation = remembered("hiding", inputs, lambda: classifier.evaluate_hiding(hidden, progress=progress))
    return Measured(evaluation, "its own examples")
