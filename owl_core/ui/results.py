"""A table's predictions: their summary, the rows to filter, and the download."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from owl_core._text import counted
from owl_core.charts import outcome_bars
from owl_core.results import Prediction
from owl_core.tables import to_csv, with_predictions
from owl_core.ui import plain, why
from owl_core.ui.controls import chart, table_height
from owl_core.ui.workspace import Workspace

_VERDICTS = {False: "✓ Accepted", True: "✕ Rejected"}


def summary(predictions: Sequence[Prediction]) -> None:
    rejected = sum(prediction.rejected for prediction in predictions)
    accepted = len(predictions) - rejected
    with st.container(horizontal=True):
        for verdict, count in ((_VERDICTS[False], accepted), (_VERDICTS[True], rejected)):
            st.metric(f"{verdict} ({count / len(predictions):.0%})", f"{count:,}", border=True)
    chart(outcome_bars(predictions), "Number of texts in each class")


def rows(
    workspace: Workspace, table: pd.DataFrame, text_column: str, predictions: Sequence[Prediction], file_name: str
) -> None:
    """Show the rows under filters, and offer those that pass for download."""
    answers = pd.DataFrame(
        {
            "Verdict": [_VERDICTS[prediction.rejected] for prediction in predictions],
            "Text": table[text_column],
            "Closest class": [prediction.best_label or "" for prediction in predictions],
            "Probability": [prediction.probability for prediction in predictions],
        }
    )
    kept = _filters(answers)
    if not kept.any():
        plain.notice("No row passes these filters. Loosen one to see more.")
        return

    def download(label: str, *, for_spreadsheet: bool, purpose: str) -> None:
        st.download_button(
            label,
            lambda: to_csv(with_predictions(table, predictions)[kept], for_spreadsheet=for_spreadsheet),
            f"{Path(file_name).stem}-classified.csv",
            "text/csv",
            help=purpose,
            icon=":material/download:",
            type="primary" if for_spreadsheet else "secondary",
            on_click="ignore",
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download for a spreadsheet", for_spreadsheet=True, purpose="Keeps accents, and defuses formulas.")
        download("Download as it is", for_spreadsheet=False, purpose="Every cell is exact, for another program.")
        st.caption(f"{kept.sum():,} of {counted(len(table), 'row')}. Click one to see why.", width="content")
    _grid(workspace, answers[kept], table[kept].drop(columns=text_column), predictions[0].threshold)


def _filters(answers: pd.DataFrame) -> "pd.Series[bool]":
    with st.container(horizontal=True):
        verdict = st.segmented_control("Show", ["All", *_VERDICTS.values()], default="All", required=True)
        labels = sorted(set(answers["Closest class"]) - {""})
        classes = st.multiselect("Closest class", labels, key="result-classes", placeholder="Any")
        wanted = st.text_input("Search the texts", type="search")
    kept = answers["Text"].str.contains(wanted, case=False, regex=False)
    if verdict != "All":
        kept &= answers["Verdict"] == verdict
    if classes:
        kept &= answers["Closest class"].isin(classes)
    return kept


def _grid(workspace: Workspace, answers: pd.DataFrame, others: pd.DataFrame, threshold: float) -> None:
    # The user's columns get keys of their own, since one of them may be called "Text" or "Verdict".
    names = {f"input {position}": name for position, name in enumerate(others.columns)}
    why.table(
        workspace,
        answers.join(others.set_axis(list(names), axis="columns")),
        answers["Text"].tolist(),
        "results",
        threshold=threshold,
        column_config={
            "Text": st.column_config.TextColumn(width="large"),
            "Probability": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
            **names,
        },
        height=table_height(len(answers)),
    )
