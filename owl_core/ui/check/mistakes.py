"""An evaluation's mistakes, each one click from its explanation."""

import streamlit as st

from owl_core.decision.explanation import Explanation
from owl_core.evaluation import wording
from owl_core.ui.check.evaluation_source import Measured
from owl_core.ui.components import display, explanation, why
from owl_core.ui.components.controls import table_height
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted


def show(workspace: Workspace, measured: Measured, threshold: float) -> None:
    evaluation = measured.distinct.at(threshold)
    table = remembered("mistakes", (measured, threshold), lambda: wording.mistakes(evaluation))
    repeats = len(evaluation.texts) < len(measured.evaluation.texts)
    st.subheader(counted(len(table), "distinct mistake" if repeats else "mistake"), anchor=False)
    if table.empty:
        display.notice("Every text got the right answer at this threshold.", "done")
        return
    st.caption("The surest come first. Click one to see why.")

    def as_new(text: str, should_be: str | None) -> None:
        if explain := evaluation.explain_as_new:
            _left_out(explain(text).at(threshold), should_be, len(evaluation.classes))

    opens = as_new if evaluation.is_on_examples else None
    why.table(workspace, table, "mistakes", threshold=threshold, height=table_height(len(table)), opens=opens)


@st.dialog("Why this answer?", width="large")
def _left_out(answer: Explanation, should_be: str | None, classes: int) -> None:
    """Explain a stored example as if it were new. It has a class already, so there is nothing to do about it here."""
    explanation.question(answer.text, should_be)
    explanation.verdict(answer)
    display.note(
        "This is the answer without this one example and the hidden classes. It may differ a little from the list."
    )
    explanation.probabilities(answer, classes)
    explanation.neighbours(answer)
