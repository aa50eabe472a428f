"""Show which matcher a workspace uses, and switch to a newly trained one, an uploaded one or the shipped one."""

from dataclasses import astuple, replace

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.evaluation.metrics import F1
from owl_core.experiments import Training, TrainSettings
from owl_core.experiments.jobs import Job
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.experiments.paper_table import MEASURES
from owl_core.experiments.settings import Baseline
from owl_core.model import read_model, warnings_for_model
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import changing, confirm, progress_bar, showing_errors
from owl_core.ui.shell import access
from owl_core.ui.shell.state import fresh_key, remembered, reset


def in_use(classifier: Classifier) -> None:
    model = classifier.trained_model
    with st.container(horizontal=True, vertical_alignment="center"), showing_errors():
        with st.container():
            display.notice(_in_use(classifier), "info" if model is None else "done", lead="In use")
        if model is not None:
            downloads.file("Download", lambda: model, MODEL_FILE)
            if st.button("Switch back", icon=":material/undo:", help="To the shipped matcher and the earlier encoder."):
                _switch(classifier, None)
        if access.demo_only():  # A model names its encoder, which would be downloaded.
            return
        with st.popover("Upload a model", icon=":material/upload:", key=fresh_key("model")), showing_errors():
            file = st.file_uploader("A model file from OWL", type="safetensors", key=fresh_key("model") + "-file")
            if file is not None:
                display.note(read_model(file.getvalue()).description)
                if st.button("Switch to this model", type="primary"):
                    _switch(classifier, file.getvalue())


def comparison(classifier: Classifier, job: Job, training: Training) -> None:
    """Show the new matcher's scores beside those of the one in use, with a button to switch to it."""
    rival, current = _rival(classifier, job, training)
    training = replace(training, current=current)
    display.cards(
        display.Card((name, ""), [(label, f"{f1:.1f}") for label, f1 in zip(MEASURES.values(), scores, strict=True)])
        for name, scores in (("The new matcher", astuple(training.new)), (rival, astuple(current)))
    )
    display.notice(training.verdict, "warning" if training.clear_gain < 0 else "info")
    display.note(
        f"Both were tested on {training.test_classes:,} classes that this training never met. Half were given as "
        "classes, and the texts of the others had to be rejected."
    )
    model = job.model
    with st.container(horizontal=True):
        on, better = model == classifier.trained_model, training.clear_gain > 0
        pressed = st.button("It is in use" if on else "Use it", type="primary" if better else "secondary", disabled=on)
        downloads.file("Download the new model", lambda: model, MODEL_FILE)
    if pressed:
        _switch(classifier, model)


def _rival(classifier: Classifier, job: Job, training: Training) -> tuple[str, F1]:
    """Return the description and scores of the matcher to compare with.

    If the run began in another workspace, or the matcher has been switched since, the one now in use is scored on the
    same test.
    """
    model, settings = Baseline.of(classifier).model, job.request.settings
    assert isinstance(settings, TrainSettings)
    if model in (job.rival, job.model):
        return settings.rival(job.rival).description, training.current
    with progress_bar("Testing the matcher in use") as progress:
        scores = remembered("rival-scores", (job.folder, model), lambda: job.score(model, progress))
    return read_model(model).description, scores


def _in_use(classifier: Classifier) -> str:
    return read_model(Baseline.of(classifier).model).description


def _switch(classifier: Classifier, model: bytes | None) -> None:
    with showing_errors(), changing(classifier, action="The switch to another matcher") as report:
        confirm([] if model is None else warnings_for_model(model, classifier.encoder), hash(model))
        with progress_bar("Reading the examples again with the other encoder") as progress:
            classifier.use_model(model, progress=progress)
        report.news = f"Switched to: {_in_use(classifier)}."
        reset("model")
