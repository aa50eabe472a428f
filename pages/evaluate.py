"""How well the classes answer texts whose classes are known, and at which threshold."""

import streamlit as st

from owl_core.charts import EXHIBITS, evaluation_page
from owl_core.evaluation import wording
from owl_core.evaluation.report import Evaluation
from owl_core.ui import controls, downloads, evaluation_source, frame, mistakes, navigation, plain
from owl_core.ui.feedback import warn
from owl_core.ui.state import remembered
from owl_core.ui.workspace import Workspace


def body(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        source = st.container()
        threshold = controls.rejection(workspace)
    with source:
        if (measured := evaluation_source.measure(workspace)) is None:
            return
    evaluation = remembered("decided", (measured, threshold), lambda: measured.evaluation.at(threshold))
    with summary:
        figures(evaluation)
        downloads.file(
            "Download the report",
            lambda: evaluation_page(evaluation, f"{workspace.name} on {measured.source}"),
            f"{workspace.name}-evaluation.html",
            help="One HTML file with the figures, charts and mistakes. It opens offline.",
        )
    for place, exhibit in zip([*st.columns(2, gap="large"), st.container()], EXHIBITS, strict=True):
        with place:
            st.subheader(exhibit.title, anchor=False)
            st.caption(exhibit.caption)
            controls.chart(exhibit.draw(evaluation), exhibit.title)
    mistakes.show(workspace, measured, threshold)


def figures(evaluation: Evaluation) -> None:
    plain.note(wording.scope(evaluation))
    warn(evaluation.notes)
    listed = wording.figures(evaluation)
    for place, figure in zip([*st.columns(3, border=True), *st.columns(3, border=True)], listed, strict=True):
        with place, st.container(gap=None):
            st.metric(figure.name, figure.value)
            plain.note(figure.meaning)


frame.show(navigation.EVALUATE, body)
