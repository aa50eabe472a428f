"""The L2AC paper's Table 2, measured again, beside the published figures."""

import streamlit as st

from owl_core.ui.experiments import forms, plots, runs
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace

METHODS = f"""
- **DOC** is the older way: a network that must be trained again whenever a class changes. *CNN*, *LSTM* and *Enc* are
  how it reads a text, and *Gaus* gives each class a threshold of its own.
- **L2AC** is the paper's matcher, which takes a new class without being trained again. {forms.K} {forms.N}
  *NoVote* reads one example, *Vote3* takes a plain vote of three, and *AbsSub* and *Sum* each compare texts in only one
  of its two ways.
- **OWL-default** is the matcher and encoder that OWL ships. *NoNames* hides the names of the classes from it.
"""


def body(workspace: Workspace) -> None:
    st.markdown(
        "Each method has seen 25%, 50% or 75% of the test classes. It must sort their texts, and reject those of the "
        f"others. {forms.F1}"
    )
    jobs = runs.earlier("reproduce")
    with st.expander("Run it yourself", icon=":material/add:", key=f"new-reproduction-{len(jobs)}"):
        st.caption(
            "The paper's methods learn from hundreds of classes. A quick run, or one on a small set, shows the "
            "experiment at work, but is no fair test of them."
        )
        runs.starter(workspace, jobs, lambda _: forms.reproduction(), "Start the run")
    if job := runs.picker(jobs, plots.RECORDED):
        runs.follow(job, lambda status: plots.table_2(plots.of_job(job, status)))
    else:
        plots.table_2(plots.recorded("paper"))
    st.subheader("The methods", anchor=False)
    st.markdown(METHODS)


layout.show(navigation.PAPER_RESULTS, body, needs_classes=False)
