"""Which matcher a workspace uses, and changing that: for one that was just trained, from a file, or back."""

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.experiments import MEASURES, MODEL_FILE, Training
from owl_core.experiments.jobs import Job
from owl_core.model import read_model
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import finish, progress_bar, showing_errors
from owl_core.ui.shell import access
from owl_core.ui.shell.state import fresh_key, reset

_CLEAR_DIFFERENCE = 1.0  # points of F1


def in_use(classifier: Classifier) -> None:
    model = classifier.trained_model
    with st.container(horizontal=True, vertical_alignment="center"), showing_errors():
        with st.container():
            display.notice(_description(model), "info" if model is None else "done", lead="In use")
        if model is not None:
            downloads.file("Download", lambda: model, MODEL_FILE)
            if st.button("Switch back", icon=":material/undo:", help="Use the shipped matcher again."):
                _switch(classifier, None)
        if access.demo_only():  # A model names its encoder, which would be downloaded.
            return
        with st.popover("Upload a model", icon=":material/upload:", key=fresh_key("model")), showing_errors():
            file = st.file_uploader("A model file from OWL", type="safetensors", key=fresh_key("model") + "-file")
            if file is not None:
                display.note(_description(file.getvalue()))
                if st.button("Switch to this model", type="primary"):
                    _switch(classifier, file.getvalue())


def comparison(classifier: Classifier, job: Job, training: Training) -> None:
    """Set the new matcher beside the one that was in use, and offer it."""
    gain = training.new.macro - training.current.macro
    display.cards(
        display.Card((name, ""), [(label, f"{f1:.1f}") for label, f1 in zip(MEASURES.values(), scores, strict=True)])
        for name, scores in (
            ("The new matcher", (training.new.weighted, training.new.macro)),
            (_description(job.rival), (training.current.weighted, training.current.macro)),
        )
    )
    display.notice(_verdict(gain), "warning" if gain <= -_CLEAR_DIFFERENCE else "info")
    display.note(
        f"Both were tested on {training.test_classes:,} classes that this training never met. Half were given as "
        "classes, and the texts of the others had to be rejected."
    )
    model = job.model
    with st.container(horizontal=True):
        on = model == classifier.trained_model
        better = gain >= _CLEAR_DIFFERENCE
        if st.button("It is in use" if on else "Use it", type="primary" if better else "secondary", disabled=on):
            _switch(classifier, model)
        downloads.file("Download the new model", lambda: model, MODEL_FILE)


def _verdict(gain: float) -> str:
    if abs(gain) < _CLEAR_DIFFERENCE:
        return "The two are about as good, so there is little reason to switch."
    return f"The new matcher is {'better' if gain > 0 else 'worse'} here, by {abs(gain):.1f} points of macro F1."


def _description(model: bytes | None) -> str:
    return "The shipped matcher" if model is None else read_model(model).description


def _switch(classifier: Classifier, model: bytes | None) -> None:
    with progress_bar("Reading the examples again with the other encoder") as progress:
        classifier.use_model(model, progress=progress)
    reset("model")
    finish(f"Switched to: {_description(model)}.")
