"""Controls that several pages share."""

import math
from collections.abc import Callable
from typing import TypeVar

import plotly.graph_objects as go
import streamlit as st

from owl_core.results import UNKNOWN_SHARES, share_in_words, threshold_in_words
from owl_core.ui.components import rejection
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.feedback import finish, plain_errors
from owl_core.ui.shell.state import fresh_key, is_remembered, remembered, reset
from owl_core.ui.shell.workspace import Workspace

T = TypeVar("T")

PAGE_ROWS = 1000
_ROW_HEIGHT = 35
_USUAL_THRESHOLD = 0.5


def chart(figure: go.Figure, description: str) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False}, key=description, alt=description)


def table_height(rows: int, limit: int = 10) -> int:
    """Return the pixels for a header and `rows`, scrolling beyond `limit`."""
    return (min(rows, limit) + 1) * _ROW_HEIGHT + 3


def page_of(count: int, key: str) -> slice:
    """Return the rows of a table to send to the browser. A long one gets a pager."""
    if count <= PAGE_ROWS:
        return slice(0, count)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.pagination(math.ceil(count / PAGE_ROWS), key=f"{key}-page-{count}")
        rows = slice((page - 1) * PAGE_ROWS, min(page * PAGE_ROWS, count))
        st.caption(f"Rows {rows.start + 1:,} to {rows.stop:,}. A click on a heading sorts only these.")
    return rows


def on_request(name: str, inputs: object, compute: Callable[[], T], *, button: str, slow: bool) -> T | None:
    """Do as `remembered`, but return None for `slow` work until its button is pressed."""
    if slow and not is_remembered(name, inputs):
        place = st.empty()
        with place.container():
            st.caption("At this size it can take minutes, so it waits for you. A change meanwhile stops it.")
            if not st.button(button, type="primary"):
                return None
        place.empty()
    return remembered(name, inputs, compute)


def rejection(workspace: Workspace, batch: Batch | None = None) -> float:
    """Ask how many texts have no class and how right the accepted must be, and return the threshold.

    `batch` is the open file, if there is one.
    """
    classifier = workspace.classifier
    share = classifier.unknown_share
    key = f"unknown-share-{hash((workspace.path, share))}"
    exact, words = f"{key}-exact", share_in_words(share)

    def save(value: float | str | None) -> None:
        with plain_errors():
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
        st.caption("If too many are unknown, choose a smaller share.")
    with st.expander("Accept only when right enough", key="precision-box"):
        rejection.control(workspace, batch)
    with st.expander("Advanced", key="advanced"):
        st.number_input(
            "Texts that fit no class, in percent",
            0,
            100,
            None if share is None else round(100 * share),
            5,
            placeholder="Not sure",
            key=exact,
            on_change=save_the_percentage,
        )
        threshold = _threshold_slider(workspace)
    if threshold != _USUAL_THRESHOLD:
        st.caption(f"The threshold, under Advanced, is {threshold_in_words(threshold)}.")
    return threshold


def _threshold_slider(workspace: Workspace) -> float:
    """Return a threshold to try. It starts at the workspace's own, and replaces that only on request."""
    saved = workspace.classifier.threshold
    key = f"{fresh_key('threshold')}-{hash((workspace.path, saved))}"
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
    if st.button(f"Save {tried} in place of {threshold_in_words(saved)}"):
        with plain_errors():
            workspace.classifier.threshold = threshold
            reset("threshold")
            finish(f"The threshold is now {tried}.")
    return threshold
