"""The box "Rejection settings", which holds everything that decides how readily texts are rejected."""

import math

import pandas as pd
import streamlit as st

from owl_core.evaluation.threshold import PrecisionCurve
from owl_core.results import DEFAULT_THRESHOLD, UNKNOWN_SHARES, share_in_words, threshold_in_words
from owl_core.ui.components import display
from owl_core.ui.components.feedback import changing, progress_bar, showing_errors
from owl_core.ui.shell.state import fresh_key, is_remembered, remembered, reset
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_HELD_OUT = "held-out"


def controls(workspace: Workspace, probabilities: "pd.Series[float] | None" = None) -> float:
    """Draw the settings in a closed box, and return the threshold that the page should use.

    If a file is open, `probabilities` holds each row's probability for its best class.
    """
    with st.expander("Rejection settings", key="rejection-settings"):
        st.caption("The defaults suit most data. Change them if OWL rejects too many texts, or too few.")
        _unknown_share(workspace)
        threshold = _threshold_slider(workspace)
        _threshold_for_precision(workspace, probabilities)
    if threshold != DEFAULT_THRESHOLD:
        st.caption(f"The threshold, under Rejection settings, is {threshold_in_words(threshold)}.")
    return threshold


def _unknown_share(workspace: Workspace) -> None:
    """Ask what share of the texts has no class, in words or as a percentage, and save the answer at once."""
    classifier = workspace.classifier
    share = classifier.unknown_share
    key = f"unknown-share-{hash((workspace.identity, share))}"
    exact, words = f"{key}-exact", share_in_words(share)

    def save(value: float | str | None) -> None:
        with showing_errors():
            classifier.unknown_share = value

    def save_the_percentage() -> None:
        percent = st.session_state[exact]
        save(None if percent is None else percent / 100)

    with st.container(gap="xsmall"):
        st.pills(
            "How many of your texts fit no class?",
            list(dict.fromkeys([*UNKNOWN_SHARES, words])),
            default=words,
            required=True,
            format_func=str.capitalize,
            key=key,
            on_change=lambda: save(st.session_state[key]),
            help="Few is 10%, and most is 80%. OWL corrects its probabilities for your answer, and saves it.",
        )
        st.number_input(
            "Texts that fit no class, in percent",
            0,
            100,
            None if share is None else round(100 * share),
            5,
            placeholder="Or type a percentage",
            key=exact,
            on_change=save_the_percentage,
            label_visibility="collapsed",
        )
        st.caption("If too many are unknown, choose a smaller share.")


def _threshold_for_precision(workspace: Workspace, probabilities: "pd.Series[float] | None") -> None:
    """Offer to find and save the threshold at which a chosen share of the accepted texts is right."""
    percent = st.number_input(
        "Accepted texts that must be right, in percent", 50, 99, 90, key="precision", persist_state="session"
    )
    with showing_errors():
        if (held_out := _held_out(workspace)) is None:
            return
        target = held_out.target(percent / 100)
        if not target.supported:
            display.notice(target.summary, "warning")
            return
        if probabilities is not None and not probabilities.empty:
            accepted = probabilities > target.threshold
            share = f"{accepted.sum():,} of {counted(len(accepted), 'row')}"
            display.notice(f"That accepts {accepted.mean():.0%} of this file: {share}.")
        display.note(target.summary)
        if target.threshold == workspace.classifier.threshold:
            display.notice("This is the saved threshold.", "done")
        elif st.button(
            f"Save {threshold_in_words(target.threshold)} as the threshold", type="primary", key="save-found"
        ):
            _save(workspace, target.threshold, held_out)
        rows = [(each.label, each.in_words) for each in target.by_class]
        display.reading_table(pd.DataFrame(rows, columns=["Class", "Accepted texts that are right"]), "precisions")


def _held_out(workspace: Workspace) -> PrecisionCurve | None:
    """Return the cross-validated answers on the examples, or None until the user has asked for this slow work."""

    def compute() -> PrecisionCurve:
        with progress_bar("Testing your examples") as progress:
            return workspace.classifier.held_out(progress=progress)

    version, place = workspace.version, st.empty()
    if not is_remembered(_HELD_OUT, version):
        with place.container():
            if not st.button("Find the threshold"):
                st.caption("OWL tests your examples as if they were new. Nothing is saved yet.")
                return None
        place.empty()
    return remembered(_HELD_OUT, version, compute)


def _save(workspace: Workspace, threshold: float, held_out: PrecisionCurve) -> None:
    with changing(workspace.classifier, f"The threshold is now {threshold_in_words(threshold)}."):
        workspace.classifier.threshold = threshold
        path, revision = workspace.version
        if is_remembered(_HELD_OUT, (path, revision - 1)):  # The held-out answers are still valid.
            remembered(_HELD_OUT, (path, revision), lambda: held_out)
        reset("threshold")


def _threshold_slider(workspace: Workspace) -> float:
    """Return the slider's threshold. It starts at the saved one, and replaces that only when Save is pressed."""
    saved = workspace.classifier.threshold
    key = f"{fresh_key('threshold')}-{hash((workspace.identity, saved))}"
    threshold = st.slider(
        "Threshold",
        min(0.01, saved),
        max(0.99, saved),
        saved,
        step=0.001,
        format="percent",
        key=key,
        persist_state="session",
        help="A text is rejected when no class is above this. Raise it for fewer mistakes and more rejections.",
    )
    if math.isclose(threshold, saved):
        return saved
    tried = threshold_in_words(threshold)
    if st.button(f"Save {tried} in place of {threshold_in_words(saved)}", key="save-tried"):
        with showing_errors(), changing(workspace.classifier, f"The threshold is now {tried}."):
            workspace.classifier.threshold = threshold
            reset("threshold")
    return threshold
