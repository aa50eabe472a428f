"""A file of texts: each row is accepted, unsure or unknown."""

import streamlit as st

from owl_core.tables.choosing import choose_texts
from owl_core.ui.classify import results
from owl_core.ui.components import column_choice, display, encoder_choice, rejection, uploads
from owl_core.ui.components.batch import Batch
from owl_core.ui.shell import demo, layout, navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace

SLOT = "texts-file"


def body(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        file = uploads.one("A table with one text a row, or a list of texts", SLOT)
        if file is None:
            if workspace.is_demo and not uploads.is_filled(SLOT):
                uploads.sample_button("Use the demo's incoming tickets", SLOT, demo.INCOMING)
            display.notice("Each row of your file gets a class, or is marked unsure or unknown. Its columns are kept.")
            return
        picked = column_choice.texts(file, workspace.classifier, SLOT)
        picked.explain()
        if not (columns := picked.columns):
            return
        choices = st.container()  # Filled once the texts are matched, since a control there counts them.
        source = (file.id, *columns)
        batch = remembered("batch", source, lambda: Batch(file.document.texts(columns)))
        remembered(
            "chosen",
            source,
            lambda: choose_texts(file.table, columns, workspace.classifier).remember(workspace.classifier),
        )
        with st.container(gap="xsmall"):
            batch.match(workspace.classifier)
            results.collect(workspace, batch, source)
    with choices:
        threshold = rejection.controls(workspace, batch)
    with summary:
        results.summary(batch, threshold)
        if batch.needs_encoder:
            encoder_choice.offer_for_rejected(workspace.classifier, batch.needs_encoder)
        else:
            encoder_choice.offer(workspace.classifier, batch.texts, source)
    results.rows(workspace, file, columns, batch, threshold)


layout.show(navigation.CLASSIFY_A_FILE, body)
