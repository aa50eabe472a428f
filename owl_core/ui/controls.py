"""Controls that several pages share."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.results import UNKNOWN_SHARES, share_in_words
from owl_core.ui.feedback import finish, plain_errors
from owl_core.ui.state import fresh_key, reset
from owl_core.ui.workspace import Workspace

_ROW_HEIGHT = 35


def chart(figure: go.Figure, description: str) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False}, key=description, alt=description)


def table_height(rows: int, limit: int = 10) -> int:
    """Return the pixels for a header and `rows`, scrolling beyond `limit`."""
    return (min(rows, limit) + 1) * _ROW_HEIGHT + 3


def rejection(workspace: Workspace) -> float:
    """Ask how many texts have no class, and return the threshold, which is tucked away as an advanced setting."""
    classifier = workspace.classifier
    share, key = classifier.unknown_share, f"unknown-share-{hash(workspace.version)}"

    def save(widget: str) -> None:
        with plain_errors():
            classifier.unknown_share = st.session_state[widget]

    words = share_in_words(share)
    st.pills(
        "How many of your texts fit no class?",
        list(UNKNOWN_SHARES),
        default=words if words in UNKNOWN_SHARES else None,
        format_func=str.capitalize,
        key=key,
        on_change=save,
        args=[key],
        help="Few is 10%, and most is 80%. OWL corrects its probabilities for your answer, and saves it.",
    )
    with st.expander("Advanced"):
        exact = f"{key}-exact"
        st.number_input(
            "The same as a share, from 0 to 1", 0.0, 1.0, share, 0.05, key=exact, on_change=save, args=[exact]
        )
        return threshold_slider(workspace)


def threshold_slider(workspace: Workspace) -> float:
    """Return a threshold to try. It starts at the workspace's own, and replaces that only on request."""
    saved = workspace.classifier.threshold
    key = f"{fresh_key('threshold')}-{hash((workspace.path, saved))}"
    threshold = st.slider(
        "Threshold",
        min(0.01, saved),
        max(0.99, saved),
        saved,
        step=0.01,
        format="percent",
        key=key,
        persist_state="session",
        help="A text is rejected when no class is above this. Raise it for fewer mistakes and more rejections.",
    )
    if abs(threshold - saved) > 1e-9 and st.button(f"Save {threshold:.0%} in place of {saved:.0%}"):
        with plain_errors():
            workspace.classifier.threshold = threshold
            reset("threshold")
            finish(f"The threshold is now {threshold:.0%}.")
    return threshold


def seen_classes(workspace: Workspace) -> tuple[str, ...]:
    """Return the classes that are ticked, in a table that scrolls and searches however many there are."""
    classes = workspace.classifier.classes
    identity = hash((workspace.path, *classes))
    every = st.checkbox(
        "Tick all classes",
        value=True,
        key=f"all-seen-{identity}",
        help="Untick a class to see the answer without it. Nothing is saved.",
    )
    table = st.data_editor(
        pd.DataFrame({"Seen": every, "Class": classes}),
        key=f"seen-{identity}-{every}",
        disabled=["Class"],
        column_config={"Seen": st.column_config.CheckboxColumn(width=66, pinned=True)},
        hide_index=True,
        height=table_height(len(classes), limit=12),
    )
    return tuple(table["Class"][table["Seen"]])


def class_picker(label: str, classes: list[str], key: str) -> str | None:
    """Return a seen class, or the name typed for a new one, without the spaces around it."""
    name: str | None = st.selectbox(
        label, classes, index=None, key=key, placeholder="Choose a class, or type a new name", accept_new_options=True
    )
    return name if name is None or name in classes else name.strip()
