"""A file of texts, uploaded or kept: each row is accepted, unsure or unknown."""

import streamlit as st

from owl_core.classifier import store_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.tables.choosing import Choice, choose_texts
from owl_core.ui.classify_a_file import keeping, results
from owl_core.ui.components import column_choice, display, encoder_choice, kept, rejection, sentiment, uploads
from owl_core.ui.components.display import Container
from owl_core.ui.components.feedback import progress_bar
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace

PREVIEW_ROWS = 200
MATCHING = "Matching the texts to your classes"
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


def show_upload(workspace: Workspace, upload: uploads.Opened, settings: Container, summary: Container) -> None:
    classifier, store = workspace.classifier, store_of(workspace.classifier)
    with settings:
        keeping.point_to_corrections(workspace, upload)
        picked = column_choice.texts(upload, classifier, keeping.SLOT)
        picked.explain()
        if not (columns := picked.columns):
            return

        def read() -> tuple[UnkeptFile, Choice]:
            file = UnkeptFile(store, upload.document, columns, upload.cells)
            choice = choose_texts(upload.table, columns, store)
            choice.remember(store)
            return file, choice

        file, choice = remembered("upload", (store, upload.id, columns), read)
        keeping.offer(workspace, upload, file, choice)
    if not classifier.classes:
        with summary:
            display.paged_table(upload.table.head(PREVIEW_ROWS), "preview", limit=12)
        return
    with summary, st.container():
        with progress_bar("Reading the texts") as progress:
            file.distinct.vectors(classifier.encoder, progress)
        with progress_bar(MATCHING) as progress:
            file.current_answers(progress)
    show_answers(workspace, file, settings, summary)


def show_kept(workspace: Workspace, file: KeptFile, settings: Container, summary: Container) -> None:
    with settings:
        lag, was_stale = st.container(), file.is_stale
        with st.spinner(f"{MATCHING}…"):
            file.latest_answers()
        sentiment.switch(workspace.classifier)
        navigation.REVIEW.link(
            "Review this file" if workspace.classifier.classes else "See the classes that OWL proposes"
        )
    is_explaining = show_answers(workspace, file, settings, summary)
    with lag:
        kept.freshness(file, rerun=not is_explaining, was_stale=was_stale)  # A rerun would close the dialog.


def show_answers(workspace: Workspace, file: results.File, settings: Container, summary: Container) -> bool:
    """Show a file's summary, rows and shares. Return whether a row's dialog is open."""
    classifier = workspace.classifier
    with settings:
        probabilities = file.answers(fresh=False).dropna(subset="outcome")["probability"]  # Not the erased rows.
        threshold = rejection.controls(workspace, probabilities) if classifier.classes else None
    answers = file.answers(threshold=threshold, fresh=False)
    with summary:
        results.summary(answers)
        chart = st.container()
        if unread := int(file.latest_answers().ranking.unreadable.sum()):
            encoder_choice.offer_for_rejected(classifier, unread)
        else:
            encoder_choice.offer(classifier, file.texts(range(0, len(file), -(-len(file) // PREVIEW_ROWS))), file)
    waiting, has_sentiments = st.container(), sentiment.is_ready(file)
    is_explaining = results.rows(workspace, file, answers, threshold, has_sentiments)
    with waiting:
        if has_sentiments:
            results.without_sentiment(file, answers)
        else:
            sentiment.wait_for(file, rerun=not is_explaining)
    if isinstance(file, KeptFile):
        keeping.corrector(workspace, file)
        keeping.deleter(workspace, file)
    if classifier.classes:
        with chart:
            results.shares(workspace, file, answers)
    return is_explaining


layout.show(navigation.CLASSIFY_A_FILE, body, needs_classes=False)
