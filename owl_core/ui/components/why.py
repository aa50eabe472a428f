"""Why a text got its outcome, and what to do about it: on a page, in a dialog, or from a row of a table."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from owl_core.decision.explanation import Explanation
from owl_core.ui.components import display, encoder_choice, explanation, pickers, verdict_actions
from owl_core.ui.components.controls import page_of
from owl_core.ui.components.feedback import plain_errors
from owl_core.ui.components.undo import receipt_for
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace

_BUTTON = "why button"
COLUMNS = {
    "Text": st.column_config.TextColumn(width=340),
    "Closest class": st.column_config.TextColumn(width=160),
    "Should be": st.column_config.TextColumn(width=160),
    "Probability": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
}
"""How a table of answers is laid out. Left to themselves, long class names push the probability out of view."""


def show(
    workspace: Workspace, text: str, *, among: tuple[str, ...] | None = None, threshold: float | None = None
) -> None:
    """Show the verdict, the actions and the evidence. `among` and `threshold` ask what if, and save nothing."""
    classifier, inputs = workspace.classifier, (workspace.version, text)
    classes = among or classifier.classes
    key = f"asked-{hash((workspace.path, text, *classes))}"
    asked = [label] if (label := st.session_state.get(key)) else []  # Its control is below the answer.
    answer = remembered(
        "explanation",
        (inputs, among, asked),
        lambda: classifier.explain(text, among=among, top=explanation.MANY_BARS, including=asked),
    )
    answer = answer if threshold is None else answer.at(threshold)
    explanation.verdict(answer)
    if not answer.scores:
        return
    receipt = receipt_for(workspace, text)
    with st.container():
        if preset := answer.prediction.needs_encoder:
            encoder_choice.switch_button(classifier, preset, key="switch-for-a-text")
        if among is None:
            verdict_actions.show(answer, receipt)
            receipt.show()
        else:
            display.note(
                f"This is the answer with {len(among):,} of your {len(classifier.classes):,} classes. Nothing is saved."
            )
        explanation.rivals(answer)
    explanation.probabilities(answer, len(classes))
    with st.container(gap="xsmall"):
        explanation.ignored(answer)
    standing, words = st.columns(2, gap="medium")
    explanation.neighbours(answer)
    _ask(answer, classes, key)
    with standing:
        explanation.standing(answer)
    with words:
        label = answer.scores[0].label
        effects = remembered("words", (inputs, label), lambda: classifier.word_effects(text, label))
        explanation.words(answer, effects, label)


def _ask(answer: Explanation, classes: Sequence[str], key: str) -> None:
    question, reply = st.columns([1, 2], gap="medium")
    with question:
        label = pickers.one("Why not another class?", classes, key, placeholder="Choose a class")
    with reply:
        explanation.cards(score for score in answer.scores if score.label == label)


@st.dialog("Why this answer?", width="large", on_dismiss="rerun")
def dialog(workspace: Workspace, text: str, threshold: float | None = None, should_be: str | None = None) -> None:
    """Show the same over the page, which catches up with any change when the dialog closes."""
    explanation.question(text, should_be)
    with plain_errors():
        show(workspace, text, threshold=threshold)


def table(
    workspace: Workspace,
    frame: pd.DataFrame,
    key: str,
    *,
    threshold: float | None = None,
    height: int,
    headings: Mapping[str, str] | None = None,
) -> None:
    """Show `frame` a page at a time. A click on a row opens the dialog on its `Text`, with any `Should be`."""
    frame = frame.iloc[page_of(len(frame), key)]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), str))  # Or every category would be sent.
    texts = frame["Text"].tolist()
    key = f"{key}-{hash(tuple(texts))}"  # A selection is by position, so it must end when the rows change.
    clicked, pressed = f"{key}-clicked", f"{key}-pressed"

    def note_the_cell() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            st.session_state[clicked] = row

    def note_the_button() -> None:
        st.session_state[clicked] = st.session_state[pressed]["row"]

    # A click on the cell that is selected already is no event, but one on a button always is.
    button = st.column_config.ButtonColumn("", width=64, pinned=True, on_click=note_the_button, key=pressed)
    st.dataframe(
        frame.assign(**{_BUTTON: "Why?"}),
        key=key,
        column_config={**COLUMNS, **(headings or {}), _BUTTON: button},
        hide_index=True,
        height=height,
        on_select=note_the_cell,
        selection_mode="single-cell",
    )
    if clicked in st.session_state:
        row = st.session_state.pop(clicked)
        dialog(workspace, texts[row], threshold, frame["Should be"].iloc[row] if "Should be" in frame else None)
