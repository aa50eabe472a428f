"""The tab that shows an evaluation: its figures, its charts, and its mistakes with their explanations."""

import streamlit as st

from owl_core.charts import evaluation_page, exhibits
from owl_core.decision.explanation import Explanation
from owl_core.evaluation import wording
from owl_core.evaluation.evaluation import Evaluation
from owl_core.ui.check import evaluation_source
from owl_core.ui.check.evaluation_source import Measured
from owl_core.ui.components import display, downloads, explanation, rejection, why
from owl_core.ui.components.feedback import warn
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

CLASSES_IN_VIEW = 15


def show(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        source = st.container()
        threshold = rejection.controls(workspace)
    with source:
        if (measured := evaluation_source.measure(workspace)) is None:
            return
    with summary:
        notes = st.container()
        measured = evaluation_source.offer_merge(measured)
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
    evaluation = measured.distinct.at(threshold)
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
