"""Predictions with a column that only the new rows have, and whether they are any better."""

import streamlit as st

from owl_core import charts
from owl_core.ui import new_variable
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import progress_bar, showing_errors, warn
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted
from owl_core.variables import Incorporation, results_summary, results_table

PREVIEW_ROWS = 200
TONES: dict[str, tuple[display.Tone, str]] = {"better": ("accepted", "✓"), "worse": ("warning", "✕")}


def body(_: Workspace) -> None:
    predictions_tab, study_tab = st.tabs(["Predict new rows", "Study one table"], key="variable-tab")
    with predictions_tab, showing_errors():
        predictions()
    with study_tab, showing_errors():
        study()


def predictions() -> None:
    if (request := new_variable.for_predictions()) is None:
        return
    with st.spinner("Training with the new columns and without them…"):
        result = remembered("incorporation", request, request.run)
        verdict, warnings = result.verdict, result.warnings
        table = remembered("incorporation-table", request, lambda: results_table(request.evaluation.table, result))
    display.note(f"{results_summary(result)} The baseline is the same model with the old columns alone.")
    tone, lead = TONES.get(verdict.status, ("warning", "?"))
    display.notice(verdict.sentence, tone, lead=lead)
    warn(warnings)
    if result.new_variables:
        changes(result)
    st.subheader("The predictions", anchor=False)
    pinned = {name: st.column_config.Column(pinned=True) for name in ("prediction", "baseline_prediction")}
    height = display.table_height(len(table), limit=6)
    st.dataframe(table.head(PREVIEW_ROWS), hide_index=True, column_config=pinned, height=height)
    with st.container(horizontal=True, vertical_alignment="center"):
        name = f"{request.evaluation.stem}-predicted"
        downloads.table("Download for Excel", lambda: table, name, like=request.evaluation.table, type="primary")
        st.caption(f"{counted(len(table), 'row')}. The preview has the first {min(len(table), PREVIEW_ROWS)}.")


def changes(result: Incorporation) -> None:
    verdict, places = result.verdict, iter(st.columns(2, gap="large"))
    if verdict.gain is not None and verdict.interval is not None:
        with next(places):
            st.subheader("How much better?", anchor=False)
            st.caption("The bar is the 95% interval. If it crosses the baseline, the gain may be luck.")
            display.chart(charts.gain_interval(verdict.gain, verdict.interval, verdict.measure), "The gain")
    with next(places):
        st.subheader("What changed?", anchor=False)
        st.caption("Each dot is a new row. The further from the line, the more it changed.")
        shifts = charts.prediction_shifts(result.predictions, result.baseline_predictions)
        display.chart(shifts, "Predictions against the baseline's")


def study() -> None:
    st.caption("Each column is hidden from the training rows in turn, to see what bringing it back would gain.")
    if (request := new_variable.for_study()) is None:
        return
    if st.button("Run the study", type="primary"):
        st.session_state["study-request"] = request
    if st.session_state.get("study-request") != request:
        return
    with progress_bar("Hiding each column") as progress:
        found = remembered("study", request, lambda: request.run(progress))
    warn(found.notes)
    for title, caption, figure in remembered("study-figures", request, lambda: charts.study_figures(found)):
        st.subheader(title, anchor=False)
        display.note(caption)
        display.chart(figure, title)
    with st.container(horizontal=True):
        name = f"{request.source.stem}-study"
        downloads.file("Download the charts", lambda: charts.study_page(found), f"{name}.html", type="primary")
        downloads.table("Download the figures", found.table.reset_index, name)


layout.show(navigation.NEW_VARIABLE, body, needs_classes=False)
