"""The results of a sweep or of the paper's experiment, from a job or from the run recorded with OWL."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import streamlit as st

from owl_core import charts
from owl_core.errors import OwlError
from owl_core.experiments import SweepSettings
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.jobs import Job, Status
from owl_core.experiments.paper_table import MEASURES, Measure, beside_the_paper
from owl_core.ui.components import display, downloads
from owl_core.ui.experiments.forms import F1
from owl_core.utils.environment import ASSETS

RECORDED = "The run recorded with OWL"


@dataclass(frozen=True)
class Results:
    rows: pd.DataFrame | None
    data_name: str
    finished: bool


def of_job(job: Job, status: Status) -> Results:
    return Results(job.results, job.request.data_name, status.state == "done")


def recorded(name: str) -> Results:
    """Describe a run that is shipped with OWL, and return its results."""
    folder = ASSETS / "recorded" / name
    try:
        about, results = json.loads((folder / "about.json").read_bytes()), pd.read_csv(folder / RESULTS_FILE)
    except OSError as error:
        raise OwlError("The recorded run is missing. Install OWL again, or start a run.") from error
    display.notice(about["data"], lead="A recorded run")
    display.note(about["note"])
    st.code(about["command"], language=None, wrap_lines=True)
    return Results(results, about["data"], finished=True)


def sweep(run: Results, plan: SweepSettings | None = None) -> None:
    if (results := run.rows) is None or results.empty:
        display.note("The plots will fill in here as each pair of k and n is scored.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = _measure_and_download(results, run)
        title = plan.title(run.data_name) if plan else f"{RECORDED}, on {run.data_name}"
        downloads.file("Plots as HTML", lambda: charts.sweep_page(results, title, plan), f"{_stem('sweep', run)}.html")
    if best := charts.best_cell(results, measure):
        lead = "★ Best" if run.finished else "★ Best so far"
        display.notice(f"k = {best.k} and n = {best.n}, at {best.f1:.1f}", "done", lead=lead)
    lines, grid = st.columns([3, 2], gap="medium")
    with lines:
        display.chart(charts.sweep_lines(results, measure, plan), "F1 against k, and against n")
    with grid:
        display.chart(charts.sweep_grid(results, measure, plan), "F1 for each k and n")
    st.caption(
        "Scored on validation classes, which the matcher was not trained on. A band is one standard deviation over "
        "the repeats: a difference smaller than that may be luck. An empty cell has not been run."
    )


def table_2(run: Results) -> None:
    if (results := run.rows) is None or results.empty:
        display.note("The table will fill in here as each method is scored.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = _measure_and_download(results, run)
    display.chart(charts.method_dots(results, measure), "F1 of each method")
    table = beside_the_paper(results, measure)
    st.dataframe(table, height=display.table_height(len(table), limit=len(table)))
    st.caption(
        "Each figure is the mean over the repeats, with the standard deviation in brackets. The paper used 100 classes "
        "of Amazon products and 10 repeats, so compare the order of the methods rather than the figures themselves."
    )


def _measure_and_download(results: pd.DataFrame, run: Results) -> Measure:
    measure = st.segmented_control(
        "Score",
        list(MEASURES),
        default="weighted_f1",
        required=True,
        format_func=MEASURES.__getitem__,
        key="measure",
        help=f"{F1} Rejection counts as one more class. Weighted counts each text alike, and macro each class.",
    )
    st.space("stretch")
    table = results.assign(data=run.data_name, status="finished" if run.finished else "partial")
    downloads.table("Results for Excel", lambda: table, _stem(Path(RESULTS_FILE).stem, run))
    return measure


def _stem(name: str, run: Results) -> str:
    return name if run.finished else f"{name}-partial"
