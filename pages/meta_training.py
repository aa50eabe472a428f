"""Meta-training: teach a matcher on many classes, compare it with the current one, and switch between them."""

from functools import partial

import streamlit as st

from owl_core.charts import loss_curves
from owl_core.experiments.jobs import Job, Status
from owl_core.ui.components import display
from owl_core.ui.experiments import forms, matcher, runs
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace


def body(workspace: Workspace) -> None:
    matcher.in_use(workspace.classifier)
    jobs = runs.earlier("train")
    with st.expander("Train a new matcher", expanded=not jobs, icon=":material/add:", key=f"new-matcher-{len(jobs)}"):
        st.markdown(
            "The matcher judges whether a text belongs with a class's examples. It learns that once, so adding a class "
            "never needs this page. If you have dozens of labelled classes, one trained on them may judge better."
            f"\n\n{forms.K} {forms.N}"
        )
        runs.starter(workspace, jobs, forms.training, "Start training")
    if job := runs.picker(jobs):
        runs.follow(job, partial(learning, workspace, job))


def learning(workspace: Workspace, job: Job, status: Status) -> None:
    curves, outcome = st.columns(2, gap="large")
    with curves:
        st.subheader("How it learns", anchor=False)
        if curve := (status.training or job.progress).curve:
            display.chart(loss_curves(curve), "Loss in each epoch")
            st.caption("Loss measures its mistakes. The epoch that does best on the validation classes is kept.")
        else:
            st.caption("The curves appear after the first pass over the data.")
    with outcome:
        st.subheader("Is it better?", anchor=False)
        if status.training:
            matcher.comparison(workspace.classifier, job, status.training)
            st.caption(forms.F1)
        else:
            st.caption("At the end, the new matcher is compared with the one in use. Nothing changes until you say so.")


layout.show(navigation.META_TRAINING, body, needs_classes=False)
