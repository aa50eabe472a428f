"""Choosing what to evaluate on. The texts are classified again only when they or the workspace change."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier, store_of
from owl_core.evaluation.evaluating import in_file, label_cells, rows_to_evaluate
from owl_core.evaluation.evaluation import Evaluation
from owl_core.review.unkept_file import DistinctTexts
from owl_core.tables.choosing import choose_label, choose_texts
from owl_core.tables.reading import Document
from owl_core.ui.components import column_choice, display, encoder_choice, pickers, uploads
from owl_core.ui.components.feedback import progress_bar, warn
from owl_core.ui.shell import demo
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace

_SLOT = "evaluation-file"
_MANY_TEXTS = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Measured:
    evaluation: Evaluation
    distinct: Evaluation
    """The same evaluation without the rows that repeat another."""
    source: str

    def merged(self) -> "Measured":
        return Measured(self.evaluation.merged(), self.distinct.merged(), self.source)


def measure(workspace: Workspace) -> Measured | None:
    """Ask for a source and evaluate on it, or return None while something is missing."""
    sources = {"A labelled file": _on_file, "My own examples": _hiding}
    chosen = st.segmented_control(
        "Test on", list(sources), default="A labelled file", required=True, key="test-on", persist_state="session"
    )
    return sources[chosen](workspace)


def offer_merge(measured: Measured) -> Measured:
    """Offer to count the file's near misses as their classes. The choice lasts as long as they stay the same."""
    if not (near := measured.evaluation.near_misses):
        return measured
    wanted = st.toggle(
        "Merge these labels into their classes",
        key=f"merge-labels-{hash((measured.source, *near.items()))}",
        persist_state="session",
        help="For this evaluation only. Neither the workspace nor the file changes.",
    )
    return remembered("merged", measured, measured.merged) if wanted else measured


def _on_file(workspace: Workspace) -> Measured | None:
    file = uploads.one("A table with a column of texts and a column of their right classes", _SLOT)
    if file is None:
        if uploads.is_filled(_SLOT):
            return None
        if workspace.demo is demo.TICKETS:
            uploads.sample_button("Use the demo's incoming tickets", _SLOT, demo.INCOMING)
        display.notice(
            "Upload texts that are not among your examples. One whose label is empty, or none of your classes, should "
            "be rejected. With no such file, test on your own examples."
        )
        return None
    classifier = workspace.classifier
    if (columns := _columns(file, classifier)) is None:
        return None
    texts, label = columns
    rows = remembered("evaluation-rows", (file.id, texts, label), lambda: rows_to_evaluate(file.document, texts, label))
    warn(rows.report())
    source, document = (file.id, *texts, *rows.left_out.index), rows.document
    labels = column_choice.asking_about_several(
        file.id,
        "right-classes",
        (workspace.version, source, label),
        lambda single: label_cells(
            document, texts, label, classifier.classes, single=single, multi_label=classifier.multi_label
        ),
    )
    if labels is None:
        return None
    batch = remembered("evaluation-batch", source, lambda: DistinctTexts(document.texts(texts)))
    encoder_choice.offer(classifier, batch.texts, source)
    return display.on_request(
        "evaluation",
        (workspace.version, source, label),
        lambda: _evaluate(classifier, batch, document, labels, file.name),
        button="Evaluate",
        slow=workspace.is_large or len(batch.texts) > _MANY_TEXTS,
    )


def _columns(file: uploads.Opened, classifier: Classifier) -> tuple[list[str], str] | None:
    """Ask for the columns of texts and of right classes, and have the workspace remember them."""
    table, classes, store = file.table, classifier.classes, store_of(classifier)
    with st.container(horizontal=True):
        texts = column_choice.texts(file, classifier, _SLOT, labelled=True)
        label = column_choice.label(file, texts.columns, classifier, _SLOT, classes) if texts.columns else None
    for picked in filter(None, [texts, label]):
        picked.explain()
    if label is None or not label.columns or label.columns[0] in texts.columns:
        display.notice("Choose the column that holds the texts, and another that holds their right classes.")
        return None

    def remember() -> None:
        choose_texts(table, texts.columns, store, labelled=True).remember(store)
        choose_label(table, label.columns[0], texts.columns, store, classes).remember(store)

    remembered("evaluation-columns", (file.id, texts.columns, label.columns), remember)
    return texts.columns, label.columns[0]


def _evaluate(
    classifier: Classifier, batch: DistinctTexts, document: Document, labels: "pd.Series[str]", source: str
) -> Measured:
    """Match each distinct pair of text and label once, and count it for every row that has it."""
    rows, pairs = pd.MultiIndex.from_arrays([batch.positions, labels]).factorize()
    positions, truth = map(list, zip(*pairs.tolist(), strict=True))
    texts = [batch.texts[position] for position in positions]
    with progress_bar("Reading the texts") as progress:
        vectors = batch.vectors(classifier.encoder, progress)[positions]
    matching = "Matching the texts to your classes"
    with st.spinner(f"{matching}…", show_time=True), progress_bar(matching) as progress:
        distinct = classifier.evaluate(texts, truth, vectors, progress=progress)
    every = replace(
        distinct,
        texts=[texts[row] for row in rows],
        labels=[distinct.labels[row] for row in rows],
        predictions=[distinct.predictions[row] for row in rows],
    )
    return Measured(in_file(every, document), distinct, source)


def _hiding(workspace: Workspace) -> Measured | None:
    classifier = workspace.classifier
    classes = classifier.classes
    hidden = pickers.several(
        "Classes to hide",
        classes,
        f"hidden-{hash((workspace.identity, *classes))}",
        classes[3::4][:5],  # A quarter, spread over the list, and few enough to fit the box.
        persist_state="session",
    )
    st.caption(
        "A hidden class plays one that OWL has never met, so its examples should be rejected. Each other example is "
        "left out in turn, and should get its own class. Nothing is saved."
    )

    def evaluate() -> Measured:
        with progress_bar("Leaving each example out in turn") as progress:
            progress(0, 1)
            evaluation = classifier.evaluate_hiding(hidden, progress=progress)
        return Measured(evaluation, evaluation, "its own examples")

    inputs = (workspace.version, sorted(hidden))
    return display.on_request("hiding", inputs, evaluate, button="Evaluate", slow=workspace.is_large)
