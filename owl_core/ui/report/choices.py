"""Choosing what to report on: the files, a column to compare by, dates, ratings, a filter and weights."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
import streamlit as st

from owl_core import reporting
from owl_core.errors import OwlError
from owl_core.reporting import Report
from owl_core.reporting.breakdown import EMPTY, MOST_VALUES
from owl_core.reporting.values import ranks, tidied
from owl_core.review.kept_file import KeptFile
from owl_core.tables import read_table
from owl_core.tables.dates import UNITS, Unit, read_dates
from owl_core.ui.components import display, kept, pickers, sentiment
from owl_core.ui.components.feedback import changing, progress_bar
from owl_core.ui.shell import demo, navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.types import Dates

_DATES: dict[str, Dates] = {"Day first": "day-first", "Month first": "month-first"}
_SAMPLE_ROWS = 200


def files(workspace: Workspace) -> list[KeptFile]:
    """Return the chosen files in the order in which they were kept."""
    classifier = workspace.classifier
    if (current := kept.current(workspace)) is None:
        display.notice("A report is made from kept files. Upload one, and keep it.")
        navigation.CLASSIFY_A_FILE.link("Bring a file")
        if workspace.demo is demo.TICKETS and st.button("Use four weeks of the demo's tickets", type="primary"):
            with changing(classifier, "Kept four weeks of tickets.", action="Keeping the file") as change:
                classifier.keep(read_table(demo.WEEKS), "Four weeks", "text")
                change.saved = True
        return []
    offered = dict(classifier.files)
    key = f"report-files-{hash((classifier, *offered))}"
    hint = "With several, the one that was kept last is compared with those before it."
    names = st.multiselect("Kept files", list(offered), [current.name], key=key, help=hint, persist_state="session")
    if not names:
        display.notice("Choose a file, or several to compare them.")
    return [file for name, file in offered.items() if name in names]


def report(workspace: Workspace, files: Sequence[KeptFile]) -> Report | None:
    """Ask for the columns, and return the report as of the present classes and decisions.

    It is None while the files' sentiments are still being read.
    """
    columns = list(dict.fromkeys(each for file in files for each in file.columns if each not in file.text_columns))
    guess = remembered("report-dates", tuple(files), lambda: _date_column(files[-1]))
    key = f"report-{hash((workspace.classifier, *columns))}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = _column("Compare by", columns, f"{key}-by", "Nothing")
        st.session_state.setdefault(f"{key}-date", guess)
        date = _column("Over time", columns, f"{key}-date", "No")
        period: Unit | None = st.selectbox(
            "Period", UNITS, None, key=f"{key}-period", placeholder="Automatic", persist_state="session"
        )
        rating = _column("Ratings", columns, f"{key}-rating", "None")
        with st.popover("Options"):
            where = _filter(files, columns, f"{key}-where")
            weight = _column("Weights", columns, f"{key}-weight", "All rows count alike")
            order = st.segmented_control("Dates", list(_DATES), key=f"{key}-order", persist_state="session")
    with st.container():
        sentiment.switch(workspace.classifier)
        if workspace.classifier.sentiment and not all(map(sentiment.ready, files)):
            return None

    def build() -> Report:
        with progress_bar("Counting") as progress, progress_bar("Reading dates") as date_progress:
            return reporting.build(
                workspace.classifier,
                files,
                by=[] if by is None else [by],
                date=date,
                period=None if date is None else period,
                dates=_DATES.get(order or ""),
                where=where,
                weight=weight,
                rating=rating,
                progress=progress,
                date_progress=date_progress,
            )

    chosen = by, date, period, order, where, weight, rating
    inputs = (workspace.version, [(file, file.decisions) for file in files], *chosen)
    with st.container():  # The bar comes and goes, and what follows must keep its place.
        return remembered("report", inputs, build)


def _column(label: str, columns: Sequence[str], key: str, placeholder: str) -> str | None:
    return st.selectbox(label, columns, None, key=key, placeholder=placeholder, persist_state="session")


def _filter(files: Sequence[KeptFile], columns: Sequence[str], key: str) -> dict[str, list[str]]:
    """Ask for a column and some of its values. Until a value is chosen, every row passes."""
    if (column := _column("Filter by", columns, key, "Nothing")) is None:
        return {}

    def values() -> list[str]:
        cells = pd.concat([file.table()[column] for file in files if column in file.columns], ignore_index=True)
        names = sorted(tidied(cells, MOST_VALUES).fillna(EMPTY).unique())
        return [name for _, name in sorted(zip(ranks(names), names, strict=True))]

    offered = remembered("report-values", (tuple(files), column), values)
    key = f"{key}-{hash((column, *files))}"
    chosen = pickers.several("Only rows with", offered, key, placeholder="Any value", persist_state="session")
    return {column: chosen} if chosen else {}


def _date_column(file: KeptFile) -> str | None:
    """Guess the column of dates. A number may be an ID or an amount, so it is a date only if the user says so."""
    sample = file.table(range(0, len(file), -(-len(file) // _SAMPLE_ROWS))).drop(columns=file.text_columns)
    for name, cells in sample.items():
        with suppress(OwlError):
            found = read_dates(cells, numbers=False)
            if found.moments.dt.date.nunique() > 1 and found.moments.count() > found.unusable.sum():
                return str(name)
    return None
