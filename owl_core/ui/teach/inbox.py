"""The classes that the inbox suggests: a list of them all, and one in full."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from owl_core.charts import shortened
from owl_core.classifier import Classifier
from owl_core.review.discovery import Proposal
from owl_core.ui.components import display
from owl_core.ui.components.controls import page_of, table_height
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


def show(workspace: Workspace, found: Findings) -> None:
    if not found.items:
        return
    if not found.proposals:
        display.notice("No texts are alike enough to propose a class. Look through the strays, or classify more files.")
        return
    listing, detail = st.columns([1, 2], gap="medium")
    with listing:
        page = page_of(len(found.proposals), "proposals")
        proposal = _chosen(found.proposals[page], key=f"proposals-{hash(workspace.version)}-{page.start}")
    with detail:
        _describe(proposal)
        group.decide(workspace, list(proposal.texts), proposal.name, proposal.nearest_class)


def _find(classifier: Classifier) -> Findings:
    items, proposals = classifier.inbox, classifier.discover()
    grouped = {text for proposal in proposals for text in proposal.texts}
    return Findings(items, proposals, [text for text in items if text not in grouped])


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
