"""The inbox's tabs: the proposed classes, the strays, the map and the counter-examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from owl_core.charts import shortened, text_map
from owl_core.classifier import Classifier
from owl_core.review.discovery import Proposal
from owl_core.ui.components import display, why
from owl_core.ui.components.controls import on_request, page_of, table_height
from owl_core.ui.components.feedback import changing
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.ui.teach import group
from owl_core.utils.text import counted

_TEXT_LENGTH = 160


@dataclass(frozen=True, slots=True)
class Findings:
    """The inbox at one revision, sorted into proposals and strays."""

    items: list[str]
    proposals: list[Proposal]
    strays: list[str]

    @property
    def summary(self) -> str:
        groups = f"{counted(len(self.proposals), 'proposed class')} and {counted(len(self.strays), 'stray')}"
        return f"{counted(len(self.items), 'rejected text')} in the inbox: {groups}."


def findings(workspace: Workspace) -> Findings:
    with st.spinner("Looking for what the rejected texts have in common…", show_time=True):
        return remembered("findings", workspace.version, lambda: _find(workspace.classifier))


def proposals(workspace: Workspace, found: Findings) -> None:
    if not found.items:
        return
    if not found.proposals:
        display.notice("No texts are alike enough to propose a class. Look through the strays, or classify more files.")
        return
    listing, detail = st.columns([1, 2], gap="medium")
    with listing:
        page = page_of(len(found.proposals), "proposals")
        listed = found.proposals[page]
        proposal = _chosen(listed, key=f"proposals-{hash(tuple(tuple(each.texts) for each in listed))}")
    with detail:
        _describe(proposal)
        group.decide(workspace, list(proposal.texts), proposal.name, proposal.nearest_class)


def strays(workspace: Workspace, texts: Sequence[str]) -> None:
    if not texts:
        display.notice("There are no strays. A rejected text that fits no proposal would be listed here.")
        return
    st.caption("These fit no proposal. Click one to see why it was rejected, and to give it a class or none.")
    why.table(workspace, pd.DataFrame({"Text": texts}), "strays", height=table_height(len(texts), limit=12))
    these = counted(len(texts), "stray")
    if st.button(f"Dismiss {these}"):
        with changing(workspace.classifier, f"Dismissed {these}."):
            workspace.classifier.dismiss(texts)


def counter_examples(workspace: Workspace) -> None:
    if not (texts := workspace.classifier.counter_examples):
        display.notice("There are no counter-examples. To make one, open any text and press “It belongs to none”.")
        return
    st.caption("You confirmed that these belong to no class, which helps to reject texts like them.")
    texts = texts[page := page_of(len(texts), "counter-examples")]
    rows = st.dataframe(
        pd.DataFrame({"Counter-example": texts}),
        key=f"counter-examples-{hash(workspace.version)}-{page.start}",
        hide_index=True,
        height=table_height(len(texts), limit=12),
        on_select="rerun",
    ).selection.rows
    these = counted(len(rows), "counter-example")
    if st.button(f"Remove {these}" if rows else "Tick some to remove them", disabled=not rows):
        with changing(workspace.classifier, f"Removed {these}."):
            workspace.classifier.remove_counter_examples(texts[row] for row in rows)


def inbox_map(workspace: Workspace, inbox_size: int) -> None:
    """Show the examples and the inbox items on a map, on which the analyst draws a group of their own."""

    def place() -> pd.DataFrame:
        with st.spinner("Drawing the map…", show_time=True):
            return workspace.classifier.map()

    points = on_request("map", workspace.version, place, button="Draw the map", slow=workspace.is_large)
    if points is None:
        return
    picture, selection = st.columns([5, 4], gap="medium")
    with picture:
        selected = st.plotly_chart(
            text_map(points),
            key=f"map-{hash(workspace.version)}",
            on_select="rerun",
            config={"displaylogo": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]},
            alt="Map of the examples and the rejected texts",
        ).selection.points
        drawn = int(points["label"].isna().sum())
        sample = f" It shows a sample: {drawn:,} of {counted(inbox_size, 'inbox item')}." if drawn < inbox_size else ""
        st.caption(f"Similar texts lie close together. The distance between far groups means little.{sample}")
    with selection:
        if rows := [point["customdata"] for point in selected if "customdata" in point]:
            group.decide(workspace, points["text"].loc[rows].tolist())
        else:
            display.notice("Point at a mark to read its text. Drag a loop round some crosses to make a class of them.")


def _find(classifier: Classifier) -> Findings:
    items, found = classifier.inbox, classifier.discover()
    grouped = {text for proposal in found for text in proposal.texts}
    return Findings(items, found, [text for text in items if text not in grouped])


def _chosen(proposals: Sequence[Proposal], key: str) -> Proposal:
    def select_the_whole_row() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            st.session_state[key] = {"selection": {"rows": [row], "cells": []}}

    rows = st.dataframe(
        pd.DataFrame([(each.name, len(each.indices)) for each in proposals], columns=["Proposal", "Texts"]),
        key=key,
        hide_index=True,
        height=table_height(len(proposals), limit=15),
        on_select=select_the_whole_row,
        selection_mode=["single-row-required", "single-cell"],
    ).selection.rows
    st.caption("The best come first. Click one to review it.")
    return proposals[rows[0] if rows else 0]


def _describe(proposal: Proposal) -> None:
    typical = [(f"“{shortened(text, _TEXT_LENGTH)}”", "typical") for text in proposal.typical]
    lines = [(" · ".join(proposal.keywords), "keywords")] if proposal.keywords else []
    if proposal.nearest_class is not None:
        lines.append((f"{proposal.nearest_class}, with a similarity of {proposal.similarity:.2f}", "nearest class"))
    display.cards([display.Card((proposal.name, counted(len(proposal.indices), "text")), lines + typical)])
