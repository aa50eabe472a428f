"""The k and n sweeps: the L2AC paper's Figure 2, and the whole grid."""

import streamlit as st

from owl_core.experiments import SweepSettings
from owl_core.ui.experiments import forms, plots, runs
from owl_core.ui.experiments.forms import F1, K, N
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace


def body(workspace: Workspace) -> None:
    st.markdown(f"A sweep trains a matcher for each pair of k and n, and scores it. {K} {N} {F1}")
    jobs = runs.earlier("sweep")
    with st.expander("Run a new sweep", icon=":material/add:", key=f"new-sweep-{len(jobs)}"):
        runs.starter(workspace, jobs, forms.sweep, "Start the sweep")
    job = runs.picker(jobs, plots.RECORDED)
    if job and isinstance(plan := job.request.settings, SweepSettings):
        runs.follow(job, lambda status: plots.sweep(plots.of_job(job, status), plan))
    else:
        plots.sweep(plots.recorded("sweep"))


layout.show(navigation.SWEEPS, body, needs_classes=False)
