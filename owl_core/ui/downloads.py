"""The one control for downloading a table: a workbook, or else CSV."""

from collections.abc import Callable
from typing import Literal

import pandas as pd
import streamlit as st

from owl_core.errors import OwlError
from owl_core.tables.excel.writing import check_fit
from owl_core.tables.writing import to_bytes
from owl_core.ui import plain

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ICON = ":material/download:"


def table(
    label: str,
    make: Callable[[], pd.DataFrame],
    stem: str,
    *,
    like: pd.DataFrame | None = None,
    type: Literal["primary", "secondary"] = "secondary",
    help: str = "An Excel workbook. Texts stay texts, and numbers stay numbers.",
) -> None:
    """Offer the table that `make` returns on a click. `label` is Markdown, so never a user's text.

    `like` is a table with the same long cells and as many rows, to tell beforehand whether Excel can hold it.
    """
    problem = None if like is None else _too_much_for_excel(like)
    with st.container(horizontal=True, gap="xsmall", width="content"):
        st.download_button(
            label,
            lambda: _workbook(make()),
            f"{stem}.xlsx",
            _XLSX,
            help=help,
            icon=_ICON,
            type=type,
            on_click="ignore",
            disabled=problem is not None,
        )
        with st.popover("or CSV"):
            _csv("CSV for a spreadsheet", "Keeps accents, and defuses formulas.", make, stem, label, verbatim=False)
            _csv("CSV as it is", "Every cell is exact, for another program.", make, stem, label, verbatim=True)
    if problem:
        plain.notice(problem, "warning")


def _csv(label: str, purpose: str, make: Callable[[], pd.DataFrame], stem: str, key: str, *, verbatim: bool) -> None:
    with st.container(gap="xxsmall"):
        st.download_button(
            label,
            lambda: to_bytes(make(), "csv", verbatim),
            f"{stem}.csv",
            "text/csv",
            key=f"{key}: {label}",
            icon=_ICON,
            on_click="ignore",
        )
        st.caption(purpose)


def _too_much_for_excel(table: pd.DataFrame) -> str | None:
    try:
        check_fit(table)
    except OwlError as error:
        return str(error)
    return None


def _workbook(table: pd.DataFrame) -> bytes:
    try:
        return to_bytes(table, "xlsx")
    except OwlError as error:  # Once a download has begun, the file is the only place left for a message.
        return to_bytes(pd.DataFrame({"This table could not be downloaded": [str(error)]}), "xlsx")
