"""The files to hand over: the report, with the analyst's title, comment and choice of quotes, and the coded file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from owl_core.preparation.masking import MASKS_NOTE
from owl_core.reporting import Line, Report, Subject, swap_quotes, to_html, to_workbook, wording
from owl_core.review.kept_file import KeptFile
from owl_core.tables.columns import distinct
from owl_core.ui.components import display, downloads, pickers
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted


def show(workspace: Workspace, report: Report) -> None:
    key, stem = f"handover-{hash(workspace.identity)}", f"{report.files[-1]}-report"
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        hint = "Without them, no text of your files is in the report or the workbook."
        quoting = st.checkbox("With typical texts", True, key="report-quotes", help=hint, persist_state="session")
    if quoting:
        display.note(f"{MASKS_NOTE} Read the quotes before you send them.")
    with st.expander("Title, comment and quotes"):
        title = st.text_input("Title", key=f"{key}-title", placeholder=wording.title(report), persist_state="session")
        hint = "It stands above the summary."
        comment = st.text_area("Comment", key=f"{key}-comment", placeholder=hint, persist_state="session")
        report = replace(report, title=title.strip(), comment=comment)
        handed = _with_chosen_quotes(report, key) if quoting else report.without_texts()
    with buttons:
        purpose = "One HTML file, which opens offline and prints well."
        downloads.file("Download the report", lambda: to_html(handed), f"{stem}.html", type="primary", help=purpose)
        downloads.file("Figures for Excel", lambda: to_workbook(handed), f"{stem}.xlsx")


def coded_file(files: Sequence[KeptFile], report: Report) -> bool:
    """Offer the rows with their classes, and return whether the unsure ones are to have their likeliest class."""
    with st.container(horizontal=True, vertical_alignment="center"):
        named = {file.name: file for file in files}
        file = files[-1]
        if len(files) > 1:
            file = named[
                st.selectbox("Coded file", list(named), len(files) - 1, label_visibility="collapsed", width=220)
            ]
        button = st.container(width="content")
        hint = "Their outcome is “unsure (filled in)”, so that you can tell them from the others."
        label = "Give unsure rows their likeliest class"
        fill = bool(report.unsure) and st.checkbox(label, key="report-fill", help=hint, persist_state="session")
        masked = downloads.wants_masks("report-masked")
    with button:
        stem = f"{PurePath(file.name).stem}-coded{'-masked' * masked}-revision-{report.revision}"
        downloads.table("Download the coded file", lambda: file.results(fill_unsure=fill, masked=masked), stem)
    return fill


def _with_chosen_quotes(report: Report, key: str) -> Report:
    """Show one class's quotes, each with a button that swaps it. A swap holds when the report is built again."""
    swapped: list[str] = st.session_state.setdefault(f"{key}-swapped", [])
    before, report = report, swap_quotes(report, swapped)
    quoted = [now for first, now in zip(_quotable(before), _quotable(report), strict=True) if _quotes(first)]
    if not (names := distinct(each.name for each in quoted)):
        display.note("No text is a clear enough member of its class to be quoted.")
        return report
    chosen = pickers.one("Quotes of", names, f"{key}-quoted-{hash(frozenset(names))}", names[0])
    shown = quoted[names.index(chosen or names[0])]
    for place, (text, kind, has_spare) in enumerate(_quotes(shown)):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container():
                display.line(text, kind)
            action = "Swap" if has_spare else "Remove"
            st.button(action, key=f"{key}-swap-{place}-{hash(text)}", on_click=swapped.append, args=(text,))
    if swapped:
        st.button(f"Undo {counted(len(set(swapped)), 'swap')}", key=f"{key}-unswap", on_click=swapped.clear)
    return report


def _quotes(quoted: Line | Subject) -> list[tuple[str, str, bool]]:
    """Return each quote with what it stands for, and whether another could take its place."""
    found = [(text, "", bool(quoted.spare)) for text in quoted.typical]
    if isinstance(quoted, Line) and (split := quoted.sentiment):
        sides = {"praise": split.praise, "criticism": split.criticism}
        found += [(phrases[0], kind, len(phrases) > 1) for kind, phrases in sides.items() if phrases]
    return found


def _quotable(report: Report) -> list[Line | Subject]:
    return [*report.lines, *report.subjects]
