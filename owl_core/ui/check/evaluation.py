"""The Evaluate tab: choosing what to test on, and the figures, charts and mistakes that result.

The texts are classified again only when they or the workspace change.
"""

from dataclasses import dataclass

import streamlit as st

from owl_core.charts import evaluation_page, exhibits
from owl_core.classifier import Classifier, store_of
from owl_core.decision.explanation import Explanation
from owl_core.evaluation import wording
from owl_core.evaluation.evaluating import LabelledFile
from owl_core.evaluation.evaluation import Evaluation
from owl_core.model import model_of
from owl_core.review.unkept_file import DistinctTexts
from owl_core.tables.choosing import choose_label, choose_texts
from owl_core.ui.components import (
    column_choice,
    display,
    downloads,
    encoder_choice,
    explanation,
    pickers,
    rejection,
    uploads,
    why,
)
from owl_core.ui.components.feedback import progress_bar, warn
from owl_core.ui.shell import demo
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

CLASSES_IN_VIEW = 15
_SLOT = "evaluation-file"
_MANY_TEXTS = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Measured:
    """An evaluation, and what it was made on. It is compared by identity, and so is a cheap key for `remembered`."""

    evaluation: Evaluation
    source: str


def show(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        source = st.container()
        threshold = rejection.controls(workspace)
    with source:
        if (measured := measure(workspace)) is None:
            return
    with summary:
        notes = st.container()
        measured = offer_merge(measured)
        evaluation = remembered("decided", (measured, threshold), lambda: measured.evaluation.at(threshold))
        with notes:
            display.note(wording.scope(evaluation))
            warn(evaluation.notes)
        figures(evaluation)
        downloads.file(
            "Download the report",
            lambda: evaluation_page(evaluation, f"{workspace.name} on {measured.source}"),
            f"{workspace.name}-evaluation-revision-{evaluation.revision}.html",
            help="One HTML file with the figures, charts and mistakes. It opens offline.",
        )
    if evaluation.has_levels:
        top = remembered("rolled-up", (measured, threshold), evaluation.rolled_up)
        each_class(top, "Each top-level class", wording.top_level(top))
    each_class(evaluation, "Each class", wording.BY_CLASS)
    unknown_labels(evaluation)
    for place, exhibit in zip([*st.columns(2, gap="large"), st.container()], exhibits(evaluation), strict=False):
        with place:
            st.subheader(exhibit.title, anchor=False)
            st.caption(exhibit.caption)
            display.chart(exhibit.draw(evaluation), exhibit.title)
    mistakes(workspace, measured, threshold)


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
    if not wanted:
        return measured
    return remembered("merged", measured, lambda: Measured(measured.evaluation.merged(), measured.source))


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
    rows = remembered("evaluation-rows", (file.id, texts, label), lambda: LabelledFile(file.document, texts, label))
    warn(rows.notes)
    source, store = (file.id, *texts, *rows.left_out), store_of(classifier)
    inputs = workspace.version, source, label
    labels = column_choice.asking_about_several(
        file.id, "right-classes", inputs, lambda single: rows.labels(store.snapshot(), single)
    )
    if labels is None:
        return None
    batch = remembered("evaluation-batch", source, lambda: DistinctTexts(rows.texts))
    encoder_choice.offer(classifier, batch.texts, source)

    def evaluate() -> Measured:
        state, matching = store.snapshot(), "Matching the texts to your classes"
        with progress_bar("Reading the texts") as progress:
            vectors = batch.vectors(model_of(state).encoder, progress)
        with st.spinner(f"{matching}…", show_time=True), progress_bar(matching) as progress:
            return Measured(rows.evaluate(state, labels, vectors, progress), file.name)

    slow = workspace.is_large or len(batch.texts) > _MANY_TEXTS
    return display.on_request("evaluation", inputs, evaluate, button="Evaluate", slow=slow)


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
        return Measured(evaluation, "its own examples")

    inputs = (workspace.version, sorted(hidden))
    return display.on_request("hiding", inputs, evaluate, button="Evaluate", slow=workspace.is_large)


def figures(evaluation: Evaluation) -> None:
    listed = wording.figures(evaluation)
    for place, figure in zip([*st.columns(3, border=True), *st.columns(3, border=True)], listed, strict=True):
        with place, st.container(gap=None):
            st.metric(figure.name, figure.value)
            display.note(figure.meaning)
    display.note(wording.macro_scope(evaluation))


def each_class(evaluation: Evaluation, title: str, caption: str) -> None:
    st.subheader(title, anchor=False)
    st.caption(caption)
    table = wording.by_class(evaluation)
    table = table.round({"Precision": 2, "Recall": 2, "F1": 1})  # The column would round down.
    share = st.column_config.NumberColumn(format="percent", step=0.01)
    f1 = st.column_config.ProgressColumn(format="%.1f", min_value=0, max_value=100)
    formats = {"Precision": share, "Recall": share, "F1": f1}
    display.paged_table(table, title, CLASSES_IN_VIEW, column_config=formats, placeholder="n/a")


def unknown_labels(evaluation: Evaluation) -> None:
    if not evaluation.unknown_labels:
        return
    st.subheader("Labels that count as unknown", anchor=False)
    st.caption(wording.UNKNOWN_LABELS)
    display.paged_table(wording.unknown_labels(evaluation), "unknown-labels", limit=10)


def mistakes(workspace: Workspace, measured: Measured, threshold: float) -> None:
    evaluation = remembered("distinct", measured, measured.evaluation.distinct).at(threshold)
    table = remembered("mistakes", (measured, threshold), lambda: wording.mistakes(evaluation))
    repeats = len(evaluation.texts) < len(measured.evaluation.texts)
    st.subheader(counted(len(table), "distinct mistake" if repeats else "mistake"), anchor=False)
    if table.empty:
        display.notice("Every text got the right answer at this threshold.", "done")
        return
    st.caption("The surest come first. Click one to see why.")

    def as_new(text: str, should_be: str | None) -> None:
        if explain := evaluation.explain_as_new:
            _left_out(explain(text).at(threshold), should_be, len(evaluation.classes))

    opens = as_new if evaluation.is_on_examples else None
    why.table(workspace, table, "mistakes", threshold=threshold, height=display.table_height(len(table)), opens=opens)


@st.dialog("Why this answer?", width="large")
def _left_out(answer: Explanation, should_be: str | None, classes: int) -> None:
    """Explain a stored example as if it were new. It has a class already, so there is nothing to do about it here."""
    explanation.question(answer.text, should_be)
    explanation.verdict(answer)
    display.note(
        "This is the answer without this one example and the hidden classes. It may differ a little from the list."
    )
    explanation.probabilities(answer, classes)
    explanation.neighbours(answer)
