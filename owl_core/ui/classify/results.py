"""A table's predictions: their summary, the rows to filter and download, and the rejected ones for the inbox."""

from pathlib import Path

import pandas as pd
import streamlit as st

from owl_core.charts import OUTCOME_TITLES, outcome_bars
from owl_core.results import Outcome
from owl_core.tables import with_predictions
from owl_core.ui.components import display, downloads, pickers, why
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.controls import chart, table_height
from owl_core.ui.components.undo import own_changes
from owl_core.ui.components.uploads import Opened
from owl_core.ui.shell import navigation
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_MEANINGS: dict[Outcome, str] = {
    "accepted": "Given a class",
    "unsure": "One of your classes, but which?",
    "unknown": "None of your classes",
}


def summary(batch: Batch, threshold: float) -> None:
    outcomes = batch.outcomes(threshold)
    totals = outcomes.value_counts()
    for place, (outcome, title) in zip(st.columns(3, border=True), OUTCOME_TITLES.items(), strict=True):
        with place, st.container(gap=None):
            st.metric(f"{title} ({totals[outcome] / len(outcomes):.0%})", f"{totals[outcome]:,}")
            display.note(_MEANINGS[outcome])
    accepted = batch.answers["Closest class"][outcomes == "accepted"]
    counts = {str(label): count for label, count in accepted.value_counts().items() if count}
    chart(outcome_bars(counts, int(totals["unsure"]), int(totals["unknown"])), "Number of texts in each class")


def rows(workspace: Workspace, file: Opened, text_columns: list[str], batch: Batch, threshold: float) -> None:
    """Show the rows under filters, and offer those that pass for download."""
    table, answers = file.table, batch.answers.copy(deep=False)
    answers.insert(0, "Outcome", batch.outcomes(threshold).cat.rename_categories(OUTCOME_TITLES))
    kept = _filters(answers)
    if not kept.any():
        display.notice("No row passes these filters. Loosen one to see more.")
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.table(
            "Download for Excel",
            lambda: with_predictions(file.cells(), batch.predictions(threshold))[kept],
            f"{Path(file.name).stem}-classified",
            like=table if kept.all() else table[kept],
            type="primary",
        )
        st.caption(f"{kept.sum():,} of {counted(len(table), 'row')}. Click one to see why.", width="content")
    _grid(workspace, answers[kept], table[kept].drop(columns=text_columns), threshold)


def collect(workspace: Workspace, batch: Batch, source: object) -> None:
    """Put the rejected texts in the inbox and say so. It happens once for each `source`, so that an undo holds."""
    classifier, changes = workspace.classifier, own_changes(workspace, source)
    counts: dict[object, int] = st.session_state.setdefault("collected", {})
    if (subject := (workspace.path, source)) not in counts:
        changes.make(lambda: counts.update({subject: batch.collect(classifier)}))
    if change := changes.newest:
        display.notice(f"{counted(counts[subject], 'rejected text')} went to the inbox, not counting repeats.", "done")
    changes.show_problem()
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.REVIEW.link("Review the rejected texts")
        if change:
            changes.undo_button(change)


def _filters(answers: pd.DataFrame) -> "pd.Series[bool]":
    with st.container(horizontal=True):
        outcomes = st.segmented_control(
            "Show only",
            list(OUTCOME_TITLES.values()),
            selection_mode="multi",
            key="result-outcomes",
            persist_state="session",
        )
        labels = [label for label in answers["Closest class"].cat.categories if label]
        classes = pickers.several("Closest class", labels, "result-classes", placeholder="Any", persist_state="session")
        wanted = st.text_input("Search the texts", type="search", key="result-search", persist_state="session")
    kept = answers["Text"].str.contains(wanted, case=False, regex=False)
    if outcomes:
        kept &= answers["Outcome"].isin(outcomes)
    if classes:
        kept &= answers["Closest class"].isin(classes)
    return kept


def _grid(workspace: Workspace, answers: pd.DataFrame, others: pd.DataFrame, threshold: float) -> None:
    # The user's columns get keys of their own, since one of them may be called "Text" or "Outcome".
    names = {f"input {position}": name for position, name in enumerate(others.columns)}
    why.table(
        workspace,
        answers.join(others.set_axis(list(names), axis="columns")),
        "results",
        threshold=threshold,
        headings=names,
        height=table_height(len(answers)),
    )
