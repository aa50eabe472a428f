"""The footer of *One at a time* and *Many at once*: the review's progress and the download."""

from pathlib import PurePath

import streamlit as st

from owl_core.decision.agreement import agreement
from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Review, Reviewer
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import showing_errors


def reviewer_of(file: KeptFile) -> Reviewer:
    """Return this browser tab's reviewer of a file. Both tabs share it, so that neither keeps rows from the other."""
    reviewers: dict[KeptFile, Reviewer] = st.session_state.setdefault("reviewers", {})
    return reviewers.setdefault(file, Reviewer(file.review))


@st.fragment(run_every=3)
def show(review: Review) -> None:
    """Show the review's progress, and have OWL learn from the latest decisions in the background."""
    with showing_errors():
        problem = review.problem
        review.refresh_soon()
        display.notice(review.tally(fresh=False).summary)
        display.note("“One at a time” draws some texts at random for this estimate. Stop when it is good enough.")
        if measured := agreement(review.file.store.snapshot()):
            display.notice(str(measured), "info" if measured.weight == 1 else "warning")
        if problem:
            display.notice(f"Decisions are saved, but OWL can't learn from them now. {problem}", "warning")


def download(file: KeptFile) -> None:
    results = downloads.in_chosen_layout(file.results, file.classes) if file.multi_label else file.results
    downloads.table("Download the results", results, f"{PurePath(file.name).stem}-checked")
