"""How well the classes answer texts whose classes are known, and at which threshold."""

import streamlit as st

from owl_core._text import counted
from owl_core.charts import EXHIBITS, evaluation_page
from owl_core.evaluation import wording
from owl_core.evaluation.report import Evaluation
from owl_core.ui import controls, evaluation_source, explanation, frame, navigation, plain, why
from owl_core.ui.workspace import Workspace

COLUMNS = {
    "Text": st.column_config.TextColumn(width="large"),
    "Probability": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
}


def body(workspace: Workspace) -> None:
    settings, summary = st.columns([2, 3], gap="large")
    with settings:
        if (measured := evaluation_source.measure(workspace)) is None:
            return
        evaluation = measured.evaluation.at(controls.threshold_slider(workspace))
    with summary:
        figures(evaluation)
        st.download_button(
            "Download the report",
            lambda: evaluation_page(evaluation, f"{workspace.name} on {measured.source}"),
            f"{workspace.name}-evaluation.html",
            "text/html",
            help="One HTML file with the figures, charts and mistakes. It opens offline.",
            icon=":material/download:",
            on_click="ignore",
        )
    for place, exhibit in zip([*st.columns(2, gap="large"), st.container()], EXHIBITS, strict=True):
        with place:
            st.subheader(exhibit.title, anchor=False)
            st.caption(exhibit.caption)
            controls.chart(exhibit.draw(evaluation), exhibit.title)
    mistakes(workspace, evaluation)


def figures(evaluation: Evaluation) -> None:
    plain.note(wording.scope(evaluation))
    for note in evaluation.notes:
        plain.notice(note, "warning")
    plain.cards(plain.Card((each.name, each.value), [(each.meaning, "")]) for each in wording.figures(evaluation))


def mistakes(workspace: Workspace, evaluation: Evaluation) -> None:
    table = wording.mistakes(evaluation)
    st.subheader(counted(len(table), "mistake"), anchor=False)
    if table.empty:
        plain.notice("Every text got the right answer at this threshold.", "done")
        return
    st.caption("The surest come first. Click one to see why.")
    texts, height = table["Text"].tolist(), controls.table_height(len(table))
    if evaluation.explain_as_new is None:
        why.table(workspace, table, texts, "mistakes", column_config=COLUMNS, height=height)
        return
    cells = st.dataframe(
        table,
        key=f"own-mistakes-{hash(tuple(texts))}",  # A selection is by position, so it must end when the rows change.
        column_config=COLUMNS,
        hide_index=True,
        height=height,
        on_select="rerun",
        selection_mode="single-cell",
    ).selection.cells
    for row, _ in cells:
        result = evaluation.explain_as_new(texts[row]).at(evaluation.threshold)
        explanation.verdict(result)
        plain.note("This is the answer with this one example left out, and the hidden classes too.")
        explanation.probabilities(result)
        explanation.neighbours(result)


frame.show(navigation.EVALUATE, body)
