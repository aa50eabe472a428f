"""An evaluation's mistakes, each one click from its explanation."""

import streamlit as st

from owl_core.decision.explanation import Explanation
from owl_core.review import evaluation_wording
from owl_core.ui.check.evaluation_source import Measured
from owl_core.ui.components import display, explanation, why
from owl_core.ui.components.controls import page_of, table_height
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_OWN_TABLE = "own-mistakes"


def show(workspace: Workspace, measured: Measured, threshold: float) -> None:
    evaluation = measured.distinct.at(threshold)
    table = remembered("mistakes", (measured, threshold), lambda: evaluation_wording.mistakes(evaluation))
    repeats = len(evaluation.texts) < len(measured.evaluation.texts)
    st.subheader(counted(len(table), "distinct mistake" if repeats else "mistake"), anchor=False)
    if table.empty:
        display.notice("Every text got the right answer at this threshold.", "done")
        return
    st.caption("The surest come first. Click one to see why.")
    height = table_height(len(table))
    if evaluation.explain_as_new is None:
        why.table(workspace, table, "mistakes", threshold=threshold, height=height)
        return
    table = table.iloc[page_of(len(table), _OWN_TABLE)]
    cells = st.dataframe(
        table,
        key=_OWN_TABLE,
        column_config=why.COLUMNS,
        hide_index=True,
        height=height,
        on_select="rerun",
        selection_mode="single-cell",
    ).selection.cells
    for row, _ in cells:
        text, should_be = table[["Text", "Should be"]].iloc[row]
        _left_out(evaluation.explain_as_new(text).at(threshold), should_be, len(evaluation.classes))


def _deselect() -> None:
    st.session_state[_OWN_TABLE] = {"selection": {"cells": []}}


@st.dialog("Why this answer?", width="large", on_dismiss=_deselect)
def _left_out(answer: Explanation, should_be: str, classes: int) -> None:
    """Explain a stored example as if it were new. It has a class already, so there is nothing to do about it here."""
    explanation.question(answer.text, should_be)
    explanation.verdict(answer)
    display.note(
        "This is the answer without this one example and the hidden classes. It may differ a little from the list."
    )
    explanation.probabilities(answer, classes)
    explanation.neighbours(answer)
