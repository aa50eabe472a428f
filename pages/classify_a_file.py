"""A file of texts: a class or a rejection for each row."""

import streamlit as st

from owl_core.tables import guess_text_column
from owl_core.ui import controls, demo, encoder_choice, frame, navigation, piles, plain, results, uploads
from owl_core.ui.batch import Batch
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
        source = (upload.id, column)
        batch = remembered("batch", source, lambda: Batch(table[column]))
        encoder_choice.offer(workspace.classifier, batch.texts, source)
        with st.container(gap="xsmall"):
            batch.match(workspace.classifier)
            piles.collect(workspace, batch, source)
    with summary:
        results.summary(batch.answers, threshold)
    results.rows(workspace, table, column, batch, threshold, upload.name)


frame.show(navigation.CLASSIFY_A_FILE, body)
