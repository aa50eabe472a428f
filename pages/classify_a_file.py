"""A file of texts, uploaded or kept: each row is accepted, unsure or unknown."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from owl_core.review.kept_file import KeptFile
from owl_core.tables.choosing import choose_texts
from owl_core.ui.classify_a_file import keeping, results
from owl_core.ui.classify_a_file.sources import Source
from owl_core.ui.components import column_choice, display, encoder_choice, kept, rejection, uploads
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.controls import paged_table
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace

PREVIEW_ROWS = 200
PURPOSE = "Each row of your file gets a class, or is marked unsure or unknown. Nothing is saved until you keep it."
NO_CLASSES = "This workspace has no classes yet. Upload a file of texts and keep it, and OWL proposes some."


def body(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        upload = keeping.upload(workspace)
        if not uploads.is_filled(keeping.SLOT) and (demo := workspace.demo):
            uploads.sample_button(f"Use the demo's incoming {demo.texts_are}", keeping.SLOT, demo.incoming)
        file = None if uploads.is_filled(keeping.SLOT) else kept.chosen(workspace)
    if upload is not None:
        show_upload(workspace, upload, settings, summary)
    elif file is not None:
        show_kept(workspace, file, settings, summary)
    else:
        with settings:
            display.notice(PURPOSE if workspace.classifier.classes else NO_CLASSES)


def show_upload(workspace: Workspace, file: uploads.Opened, settings: DeltaGenerator, summary: DeltaGenerator) -> None:
    classifier = workspace.classifier
    with settings:
        keeping.point_to_corrections(workspace, file)
        picked = column_choice.texts(file, classifier, keeping.SLOT)
        picked.explain()
        if not (columns := picked.columns):
            return
        inputs = (file.id, *columns)
        batch = remembered("batch", inputs, lambda: Batch(file.document.texts(columns)))
        remembered("chosen", inputs, lambda: choose_texts(file.table, columns, classifier).remember(classifier))
        keeping.offer(workspace, file, columns, batch)
    if not classifier.classes:
        with summary:
            paged_table(file.table.head(PREVIEW_ROWS), "preview", limit=12)
        return
    with summary, st.container():
        batch.match(classifier)
    with settings:
        threshold = rejection.controls(workspace, batch.probabilities)
    source = Source.of_upload(file, columns, batch, threshold)
    with summary:
        results.summary(source)
        chart = st.container()
        offer_encoder(workspace, batch.needs_encoder, batch.texts, inputs)
    results.rows(workspace, source)
    with chart:
        results.shares(workspace, source)


def show_kept(workspace: Workspace, file: KeptFile, settings: DeltaGenerator, summary: DeltaGenerator) -> None:
    classifier = workspace.classifier
    with settings:
        lag, was_stale = st.container(), file.is_stale
        with st.spinner("Matching the texts to your classes…"):
            answers, unread = file.answers(fresh=False), int(file.latest_answers().ranking.unreadable.sum())
        navigation.REVIEW.link("Review this file" if classifier.classes else "See the classes that OWL proposes")
        threshold = rejection.controls(workspace, answers["probability"]) if classifier.classes else None
    source = Source.of_kept(file, threshold)
    with summary:
        results.summary(source)
        chart = st.container()
        sample = file.texts(range(0, len(file), -(-len(file) // PREVIEW_ROWS)))
        offer_encoder(workspace, {"multilingual": unread} if unread else {}, sample, file)
    is_explaining = results.rows(workspace, source)
    keeping.corrector(workspace, file)
    keeping.deleter(workspace, file)
    with chart:
        results.shares(workspace, source)
    with lag:
        kept.freshness(file, rerun=not is_explaining, was_stale=was_stale)  # A rerun would close the dialog.


def offer_encoder(workspace: Workspace, needs_encoder: dict[str, int], texts: list[str], inputs: object) -> None:
    if needs_encoder:
        encoder_choice.offer_for_rejected(workspace.classifier, needs_encoder)
    else:
        encoder_choice.offer(workspace.classifier, texts, inputs)


layout.show(navigation.CLASSIFY_A_FILE, body, needs_classes=False)
