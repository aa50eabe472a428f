"""The footer of *One at a time* and *Many at once*: the review's progress, the reviewer's name and the download."""

from pathlib import PurePath

import streamlit as st

from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Review
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import showing_errors

_NAME = "reviewer-name"


@st.fragment(run_every=3)
def show(review: Review) -> None:
    """Show the review's progress, and have OWL learn from the latest decisions in the background."""
    with showing_errors():
        problem = review.problem
        review.refresh_soon()
        display.notice(review.tally(fresh=False).summary)
        display.note("“One at a time” draws some texts at random for this estimate. Stop when it is good enough.")
        if problem:
            display.notice(f"Decisions are saved, but OWL can't learn from them now. {problem}", "warning")


def name_and_download(file: KeptFile) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Your name", key=_NAME, placeholder="Optional, saved with each decision", width=280, persist_state="session"
        )
        results = downloads.in_chosen_layout(file.results, file.classes) if file.multi_label else file.results
        downloads.table("Download the results", results, f"{PurePath(file.name).stem}-checked")


def reviewer_name() -> str:
    return str(st.session_state.get(_NAME, "")).strip()
