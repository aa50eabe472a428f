"""A file's answers: their summary, and the rows to filter, explain and download."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from owl_core.charts import OUTCOME_TITLES, share_bars
from owl_core.reporting import Line
from owl_core.reporting.building import lines_of, with_counts
from owl_core.reporting.counting import census_of
from owl_core.results import OUTCOMES, POLARITIES, Outcome, Polarity, Sentiment, no_sentiment_in_words
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.tables.columns import ASSISTANT_LABEL
from owl_core.tables.labels import names_in
from owl_core.tables.writing import with_assistant_labels
from owl_core.ui.components import display, downloads, pickers, sentiment, why
from owl_core.ui.components.feedback import warn
from owl_core.ui.shell.state import is_remembered, remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.levels import parent_of
from owl_core.utils.text import counted
from owl_core.utils.types import Ints

File = KeptFile | UnkeptFile

_MEANINGS: dict[Outcome, str] = {
    "accepted": "Given a class",
    "unsure": "One of your classes, but which?",
    "unknown": "None of your classes",
}
_CHARTED_LINES = 15
_CHECKS = {"Checked": True, "Not checked yet": False}


@dataclass(frozen=True, slots=True)
class _Filters:
    file: File
    outcomes: list[Outcome]
    classes: list[str]
    found: Ints | None
    checked: bool | None
    parents: list[str]
    polarities: list[Polarity]
    seen: list[str] | None
    """All the classes of a multi-label workspace, and None in a single-label one."""

    def applied(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that pass the filters. `table` holds the answers or the results of the whole file."""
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
        if self.checked is not None:
            table = table[table["checked"] == self.checked]
        if self.polarities and len(table):
            table = table[list(map(self._has_polarity, _sentiments(self.file, table)))]
        return table

    def _has_polarity(self, sentiments: Mapping[str, Sentiment]) -> bool:
        """Tell whether a row has a wanted polarity for one of the classes that are filtered for, or else for any."""
        return any(
            each.polarity in self.polarities
            for label, each in sentiments.items()
            if (not self.classes or label in self.classes) and (not self.parents or parent_of(label) in self.parents)
        )


def summary(answers: pd.DataFrame) -> None:
    totals = answers["outcome"].value_counts()
    for place, (outcome, title) in zip(st.columns(3, border=True), OUTCOME_TITLES.items(), strict=True):
        with place, st.container(gap=None):
            st.metric(f"{title} ({totals[outcome] / max(totals.sum(), 1):.0%})", f"{totals[outcome]:,}")
            display.note(_MEANINGS[outcome])


def shares(workspace: Workspace, file: File, answers: pd.DataFrame) -> None:
    """Chart each class's estimated share of the file. That takes a moment after a change, so the page draws it last."""

    def count() -> tuple[list[Line], str]:
        census = census_of(file, fresh=False).part(answers["outcome"].dropna().index.to_numpy())  # Not the erased rows.
        return lines_of(census), census.note

    inputs = (file, file.latest_answers())
    if isinstance(file, KeptFile) and file.is_stale and not is_remembered("shares", inputs):
        return  # Counting would wait for the new answers, and the page is drawn again once they are there.
    with st.container(gap="xsmall"):
        if found := display.on_request("shares", inputs, count, button="Estimate the shares", slow=workspace.is_large):
            lines, note = found
            lines = with_counts(lines, answers, workspace.classifier.multi_label)
            display.chart(share_bars(lines, _CHARTED_LINES), "Share of each class")
            display.note(note)


def without_sentiment(file: File, answers: pd.DataFrame) -> None:
    """Say how many rows have a class, but are in a language that the sentiment model lacks."""
    if count := int((answers["prediction"].notna() & (file.clauses.compute().counts == 0)).sum()):
        warn([no_sentiment_in_words(count)])


def rows(
    workspace: Workspace, file: File, answers: pd.DataFrame, threshold: float | None, has_sentiments: bool
) -> bool:
    """Show the filters and the rows that pass them, with a download. Return whether a row's dialog is open."""
    classifier, kept = workspace.classifier, file if isinstance(file, KeptFile) else None
    filters = _filters(file, answers, (kept or classifier).classes if classifier.multi_label else None, has_sentiments)
    with st.container():  # One element, however it is filled, so that what follows keeps its place.
        if (passing := filters.applied(answers)).empty:
            display.notice("No row passes these filters. Loosen one to see more.")
            return False
        with st.container(horizontal=True, vertical_alignment="center"):
            revision = classifier.revision
            _download(file, threshold, filters, passing, revision)
            news = f"{len(passing):,} of {counted(len(answers), 'row')}"
            if kept:
                news += f", {passing['checked'].sum():,} checked by a person"
            if not (kept and kept.is_stale):
                news += f". Revision {revision}"
            hint = " Click one to see why, or to correct it." if classifier.classes else ""
            st.caption(f"{news}.{hint}", width="content")
        return _grid(workspace, file, passing.iloc[display.page_of(len(passing), "results")], threshold, has_sentiments)


def _download(file: File, threshold: float | None, filters: _Filters, passing: pd.DataFrame, revision: int) -> None:
    masked = isinstance(file, KeptFile) and downloads.wants_masks("result-masked")

    def results() -> pd.DataFrame:
        # The page's answers may lag, so the results are filtered afresh.
        if masked and isinstance(file, KeptFile):
            return filters.applied(file.results(threshold=threshold, masked=True))
        return filters.applied(file.results(threshold=threshold))

    downloads.table(
        "Download for Excel",
        downloads.in_chosen_layout(results, filters.seen) if filters.seen else results,
        f"{file.name}-classified{'-masked' * masked}-revision-{revision}",
        like=file.table(passing.index) if isinstance(file, UnkeptFile) else None,
        type="primary",
        help="An Excel workbook of the rows that pass the filters, with their present answers.",
    )


def _filters(file: File, answers: pd.DataFrame, seen: list[str] | None, has_sentiments: bool) -> _Filters:
    checked, parents, polarities = None, [], []
    with st.container(horizontal=True):
        titles = st.segmented_control(
            "Show only",
            list(OUTCOME_TITLES.values()),
            selection_mode="multi",
            key="result-outcomes",
            persist_state="session",
        )
        if isinstance(file, KeptFile):
            checked = st.segmented_control("By a person", list(_CHECKS), key="result-checked", persist_state="session")
        if has_sentiments:
            polarities = st.segmented_control(
                "Sentiment",
                POLARITIES,
                format_func=sentiment.TITLES.__getitem__,
                selection_mode="multi",
                key="result-polarities",
                persist_state="session",
            )
        labels = seen or answers["best_class"].cat.categories.tolist()
        title = "Class" if seen else "Closest class"
        classes = pickers.several(title, labels, "result-classes", placeholder="Any", persist_state="session")
        if "parent_class" in answers:
            tops = list(dict.fromkeys(filter(None, map(parent_of, labels))))
            parents = pickers.several("Under", tops, "result-parents", placeholder="Any", persist_state="session")
        wanted = st.text_input("Search the texts", type="search", key="result-search", persist_state="session")
    found = remembered("found", (file, wanted), lambda: file.containing(wanted)) if wanted else None
    outcomes = [outcome for outcome in OUTCOMES if OUTCOME_TITLES[outcome] in titles]
    return _Filters(
        file, outcomes, classes, found, None if checked is None else _CHECKS[checked], parents, polarities, seen
    )


def _sentiments(file: File, table: pd.DataFrame) -> list[dict[str, Sentiment]]:
    """Return the sentiments of the classes that some rows of the answers, or of the results, show."""
    return file.sentiments(table.index, file.predicted(table))


def _with_assistants(shown: pd.DataFrame, file: KeptFile) -> pd.DataFrame:
    """Add the assistant's own labels to the grid, and mark the rows that nobody has checked since."""
    labelled = with_assistant_labels(shown, file.store.snapshot(), lambda: shown["Text"])
    if ASSISTANT_LABEL not in labelled:
        return shown
    labelled.loc[labelled[ASSISTANT_LABEL].notna() & (shown["Checked"] == ""), "Checked"] = "? Assistant"
    return labelled.fillna({ASSISTANT_LABEL: ""}).rename(columns={ASSISTANT_LABEL: "Assistant's label"})


def _with_sentiments(shown: pd.DataFrame, sentiments: list[dict[str, Sentiment]]) -> pd.DataFrame:
    """Add the sentiments to the grid. Where a text may have several classes, they share the cell of its classes."""
    if "Classes" in shown:
        cells = list(map(_by_polarity, sentiments))
        return shown.assign(Classes=cells).rename(columns={"Classes": "Classes and sentiments"})
    own = [next(iter(row.values()), Sentiment(None)) for row in sentiments]
    titles = [sentiment.TITLES[each.polarity] + " ✓" * each.checked if each.polarity else "" for each in own]
    return shown.assign(Sentiment=titles, Phrase=[each.phrase for each in own])


def _by_polarity(sentiments: Mapping[str, Sentiment]) -> str:
    """List a row's classes under their polarities. Criticism comes first, since a long cell is cut off."""
    groups: dict[Polarity | None, list[str]] = {"negative": [], "mixed": [], "positive": [], "neutral": [], None: []}
    for label, each in sentiments.items():
        groups[each.polarity].append(label + " ✓" * each.checked)
    return " | ".join(
        (f"{sentiment.TITLES[polarity]}: " if polarity else "") + " · ".join(labels)
        for polarity, labels in groups.items()
        if labels
    )


def _grid(
    workspace: Workspace, file: File, answers: pd.DataFrame, threshold: float | None, has_sentiments: bool
) -> bool:
    positions, kept = answers.index.tolist(), file if isinstance(file, KeptFile) else None
    shown = pd.DataFrame(
        {
            "Outcome": answers["outcome"].cat.rename_categories(OUTCOME_TITLES).astype("str").fillna("Erased"),
            **({"Checked": answers["checked"].map({True: "✓", False: ""})} if kept else {}),
            "Text": file.texts(positions),
            **({"Classes": answers["prediction"].astype("str").fillna("")} if workspace.classifier.multi_label else {}),
            "Closest class": answers["best_class"].astype("str").fillna(""),
            "Probability": answers["probability"],
            **({"Under": answers["parent_class"].astype("str").fillna("")} if "parent_class" in answers else {}),
        }
    )
    if kept:
        shown = _with_assistants(shown, kept)
    if has_sentiments:
        shown = _with_sentiments(shown, _sentiments(file, answers))
    others = file.table(positions).drop(columns=file.text_columns)
    # The user's columns get keys of their own, since one of them may be called "Text" or "Outcome".
    names = {f"input {position}": name for position, name in enumerate(others.columns)}
    return why.table(
        workspace,
        shown.join(others.set_axis(list(names), axis="columns")),
        "results",
        threshold=threshold,
        headings=names,
        height=display.table_height(len(shown)),
        file=file,
    )
