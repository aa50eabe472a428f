"""A file's answers: their summary, and the rows to filter, explain and download."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from owl_core.charts import OUTCOME_TITLES, share_bars
from owl_core.reporting import Line
from owl_core.reporting.building import lines_of
from owl_core.reporting.shares import census_of
from owl_core.results import OUTCOMES, Outcome
from owl_core.review.kept_file import KeptFile
from owl_core.tables.labels import names_in
from owl_core.ui.classify_a_file.sources import Source
from owl_core.ui.components import display, downloads, pickers, why
from owl_core.ui.components.controls import chart, on_request, page_of, table_height
from owl_core.ui.shell.state import is_remembered, remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.levels import parent_of
from owl_core.utils.text import counted
from owl_core.utils.types import Ints

_MEANINGS: dict[Outcome, str] = {
    "accepted": "Given a class",
    "unsure": "One of your classes, but which?",
    "unknown": "None of your classes",
}
_CHARTED_LINES, _MANY_TEXTS = 15, 20_000
_CHECKS = {"Checked": True, "Not checked": False}


@dataclass(frozen=True, slots=True)
class _Filters:
    outcomes: list[Outcome]
    classes: list[str]
    found: Ints | None
    checked: bool | None
    parents: list[str]
    seen: list[str] | None
    """Every class, where a row may have several."""

    def applied(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that pass, of a whole file's answers or results."""
        if self.found is not None:
            table = table.iloc[self.found]
        if self.outcomes:
            table = table[table["outcome"].isin(self.outcomes)]
        if self.classes:
            cells = table["prediction"].dropna().unique() if self.seen else []
            given = [cell for cell in cells if set(names_in(cell, self.seen or [])).intersection(self.classes)]
            table = table[table["best_class"].isin(self.classes) | table["prediction"].isin(given)]
        if self.parents and "parent_class" in table:
            table = table[table["parent_class"].isin(self.parents)]
        return table if self.checked is None else table[table["checked"] == self.checked]


def summary(source: Source) -> None:
    answers = source.answers
    totals = answers["outcome"].value_counts()
    for place, (outcome, title) in zip(st.columns(3, border=True), OUTCOME_TITLES.items(), strict=True):
        with place, st.container(gap=None):
            st.metric(f"{title} ({totals[outcome] / len(answers):.0%})", f"{totals[outcome]:,}")
            display.note(_MEANINGS[outcome])


def shares(workspace: Workspace, source: Source) -> None:
    """Draw the figures of a report. After a change they take a moment, so a page draws them last."""
    with st.container(gap="xsmall"):
        if workspace.classifier.classes and (found := _shares(workspace, source)):
            lines, note = found
            chart(share_bars(lines, _CHARTED_LINES), "Share of each class")
            display.note(note)


def _shares(workspace: Workspace, source: Source) -> tuple[list[Line], str] | None:
    """A kept file is counted from its stored answers. An upload is matched again, so a long one waits for a click."""
    origin = source.origin

    def count() -> tuple[list[Line], str]:
        census = census_of(origin, fresh=False) if isinstance(origin, KeptFile) else origin.census(workspace.classifier)
        return lines_of(census), census.note

    state = origin.latest_answers() if isinstance(origin, KeptFile) else workspace.version
    if isinstance(origin, KeptFile) and origin.is_stale and not is_remembered("shares", (origin, state)):
        return None  # Counting would wait for the new answers, and the page is drawn again once they are there.
    slow = workspace.is_large or (not isinstance(origin, KeptFile) and len(origin.texts) > _MANY_TEXTS)
    return on_request("shares", (origin, state), count, button="Estimate the shares", slow=slow)


def rows(workspace: Workspace, source: Source) -> bool:
    """Show the rows under filters, and offer those that pass for download. Return whether one's dialog is open."""
    classifier = workspace.classifier
    filters = _filters(source, (source.kept or classifier).classes if classifier.multi_label else None)
    with st.container():  # One element, however it is filled, so that what follows keeps its place.
        if (passing := filters.applied(source.answers)).empty:
            display.notice("No row passes these filters. Loosen one to see more.")
            return False
        with st.container(horizontal=True, vertical_alignment="center"):
            revision = workspace.classifier.revision
            _download(source, filters, passing, revision)
            news = f"{len(passing):,} of {counted(len(source.answers), 'row')}"
            if source.kept:
                news += f", {passing['checked'].sum():,} checked by a person"
            if not (source.kept and source.kept.is_stale):
                news += f". Revision {revision}"
            hint = " Click one to see why, or to correct it." if workspace.classifier.classes else ""
            st.caption(f"{news}.{hint}", width="content")
        return _grid(workspace, source, passing.iloc[page_of(len(passing), "results")])


def _download(source: Source, filters: _Filters, passing: pd.DataFrame, revision: int) -> None:
    def results() -> pd.DataFrame:
        return filters.applied(source.results())  # The page's answers may lag, so these are filtered afresh.

    downloads.table(
        "Download for Excel",
        downloads.in_chosen_layout(results, filters.seen) if filters.seen else results,
        f"{source.name}-classified-revision-{revision}",
        like=None if source.table is None else source.table.loc[passing.index],
        type="primary",
        help="An Excel workbook of the rows that pass the filters, with their present answers.",
    )


def _filters(source: Source, seen: list[str] | None) -> _Filters:
    checked, parents = None, []
    with st.container(horizontal=True):
        titles = st.segmented_control(
            "Show only",
            list(OUTCOME_TITLES.values()),
            selection_mode="multi",
            key="result-outcomes",
            persist_state="session",
        )
        if source.kept:
            checked = st.segmented_control("By a person", list(_CHECKS), key="result-checked", persist_state="session")
        labels = seen or source.answers["best_class"].cat.categories.tolist()
        title = "Class" if seen else "Closest class"
        classes = pickers.several(title, labels, "result-classes", placeholder="Any", persist_state="session")
        if "parent_class" in source.answers:
            tops = list(dict.fromkeys(filter(None, map(parent_of, labels))))
            parents = pickers.several("Under", tops, "result-parents", placeholder="Any", persist_state="session")
        wanted = st.text_input("Search the texts", type="search", key="result-search", persist_state="session")
    found = remembered("found", (source.origin, wanted), lambda: source.containing(wanted)) if wanted else None
    outcomes = [outcome for outcome in OUTCOMES if OUTCOME_TITLES[outcome] in titles]
    return _Filters(outcomes, classes, found, None if checked is None else _CHECKS[checked], parents, seen)


def _grid(workspace: Workspace, source: Source, answers: pd.DataFrame) -> bool:
    positions = answers.index.tolist()
    shown = pd.DataFrame(
        {
            "Outcome": answers["outcome"].cat.rename_categories(OUTCOME_TITLES),
            **({"Checked": answers["checked"].map({True: "✓", False: ""})} if source.kept else {}),
            "Text": source.texts(positions),
            **({"Classes": answers["prediction"].astype("str").fillna("")} if workspace.classifier.multi_label else {}),
            "Closest class": answers["best_class"].astype("str").fillna(""),
            "Probability": answers["probability"],
            **({"Under": answers["parent_class"].astype("str").fillna("")} if "parent_class" in answers else {}),
        }
    )
    others = source.other_cells(positions)
    # The user's columns get keys of their own, since one of them may be called "Text" or "Outcome".
    names = {f"input {position}": name for position, name in enumerate(others.columns)}
    return why.table(
        workspace,
        shown.join(others.set_axis(list(names), axis="columns")),
        "results",
        threshold=source.threshold,
        headings=names,
        height=table_height(len(shown)),
        file=source.kept,
    )
