"""What Review's tabs for checking rows share: a browser tab's state, a screenful of rows, and the footer."""

import time
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TypeVar
from uuid import uuid4

import streamlit as st

from owl_core.decision.agreement import agreement
from owl_core.errors import OwlError
from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Review, Reviewer
from owl_core.ui.components import display, downloads
from owl_core.ui.components.feedback import showing_errors

T = TypeVar("T")

ROWS_AT_ONCE = 10
READING_SECONDS = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Screenful:
    """The rows on the screen. They stay the same until the user acts, even if OWL's answers change meanwhile."""

    id: str = field(default_factory=lambda: uuid4().hex)
    shown_at: float = field(default_factory=time.monotonic)

    def check_was_read(self, what: str = "rows") -> None:
        """Refuse a click that comes within `READING_SECONDS`, since it was probably meant for the previous rows."""
        if time.monotonic() - self.shown_at < READING_SECONDS:
            raise OwlError(f"A click came before you could read these {what}, and did nothing.")


def state_of(file: KeptFile, name: str, at_first: T) -> T:
    """Return what this browser tab keeps about a file under `name`. If that is nothing yet, keep `at_first`."""
    states: dict[KeptFile, T] = st.session_state.setdefault(name, {})
    return states.setdefault(file, at_first)


def reviewer_of(file: KeptFile) -> Reviewer:
    """Return this browser tab's reviewer of a file. Review's tabs share it, so that none keeps rows from another."""
    return state_of(file, "reviewers", Reviewer(file.review))


@st.fragment(run_every=3)
def tally(review: Review) -> None:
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
