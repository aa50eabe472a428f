"""A file of texts: a class or a rejection for each row."""

import streamlit as st

from owl_core._types import Floats
from owl_core.tables import guess_text_column
from owl_core.ui import controls, demo, encoder_choice, frame, navigation, piles, plain, results, uploads
from owl_core.ui.feedback import progress_bar
from owl_core.ui.state import remembered
from owl_core.ui.workspace import Workspace

SLOT = "texts-file"


def body(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        found = uploads.uploaded_table("A CSV with one text a row", SLOT)
        if found is None:
            if workspace.is_demo:
                uploads.sample_button("Use the demo's incoming tickets", SLOT, demo.INCOMING)
            plain.notice("Upload a file, and each row gets a class or a rejection. Its other columns are kept.")
            return
        upload, table = found
        column = uploads.column_picker("Column of texts", table, guess_text_column(table), upload)
        if column is None:
            plain.notice("Choose the column that holds the texts.")
            return
        threshold = controls.rejection(workspace)
        texts, source = table[column].tolist(), (upload.id, column)
        encoder_choice.offer(workspace.classifier, texts, source)
        vectors = encoded(workspace, texts, source)
        with st.container(gap="xsmall"):
            piles.collect(workspace, texts, vectors, source)
    with summary:
        with st.spinner("Matching them to your classes…"):
            inputs = (source, workspace.version)
            answers = remembered("predictions", inputs, lambda: workspace.classifier.predict(texts, vectors))
        predictions = [answer.at(threshold) for answer in answers]
        results.summary(predictions)
    results.rows(workspace, table, column, predictions, upload.name)


def encoded(workspace: Workspace, texts: list[str], source: tuple[str, str]) -> Floats:
    """Encode each file only once, however often the workspace changes."""
    encoder = workspace.classifier.encoder
    with progress_bar("Reading the texts") as progress:
        return remembered("vectors", (source, encoder.name), lambda: encoder.encode(texts, progress))


frame.show(navigation.CLASSIFY_A_FILE, body)
