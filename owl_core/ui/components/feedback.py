"""Telling the user what is going on, what was done, and what went wrong."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx

from owl_core.classifier import Classifier
from owl_core.errors import Message, Option, OwlError
from owl_core.ui.components import display
from owl_core.utils.types import Progress

NOTHING_CHANGED = "Nothing changed: the workspace was like that already."
_NEWS, _SHOWN = "news", "news-shown"
_CONTROLS = {
    Option.HEADER: "“First row” under “Reading options”",
    Option.NO_HEADER: "“First row” under “Reading options”",
    Option.SHEET: "“Sheet”",
    Option.ENCODING: "“Encoding” under “Reading options”",
    Option.COLUMN_PER_CLASS: "“One column per class”",
    Option.FILE_PER_CLASS: "“One file per class”",
    Option.TEXT_COLUMN: "“Column of texts”",
    Option.LABEL_COLUMN: "“Column of classes”",
    Option.SINGLE_LABELS: "“Each cell is one class”",
    Option.DECIMAL_COMMA: "“Decimal mark” to “Comma” under “Options”",
    Option.DAY_FIRST: "“Dates” to “Day first” under “Options”",
}


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show an `OwlError` as a message in place of the rest of the block."""
    try:
        yield
    except OwlError as error:
        display.notice(_with_controls(error.message), "error")


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        display.notice(_with_controls(note), "warning")


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Give a callback that draws a bar, which goes when the block ends. `label` is Markdown, so never a user's text."""
    place, context = st.empty(), get_script_run_ctx()

    def draw(done: int, total: int) -> None:
        add_script_run_ctx(ctx=context)  # A download may report from a thread of its own.
        share = min(done / total, 1.0) if total else 0.0
        place.progress(share, f"{label}: {share:.0%}")

    try:
        yield draw
    finally:
        place.empty()


@dataclass(slots=True)
class Report:
    news: str


@contextmanager
def changing(classifier: Classifier, news: str = "") -> Iterator[Report]:
    """Run a block that changes the workspace, then `finish` with `news`, or say that nothing changed.

    Where the news depends on the result, the block sets it on the report.
    """
    report = Report(news)
    with classifier.watching() as made:
        yield report
    finish(report.news if made else NOTHING_CHANGED)


def nothing_changed() -> bool:
    """Tell whether the page is saying so. An Undo beside that would take an earlier change."""
    return bool(st.session_state.get(_SHOWN) == NOTHING_CHANGED)


def finish(news: str) -> NoReturn:
    """Draw the page afresh, with `news` floating over its top. To change a workspace, use `changing`."""
    st.session_state[_NEWS] = news
    st.rerun()


def show_news() -> None:
    # The container is always there, or the elements below would shift and lose their state in the browser.
    with st.container(key=_NEWS + "-box"):
        news = st.session_state[_SHOWN] = st.session_state.pop(_NEWS, None)
        if news:
            display.notice(news, "info" if news == NOTHING_CHANGED else "done")


def _with_controls(message: str) -> str:
    """Name the page's control where a message names a command's option."""
    return "".join(_CONTROLS[part] if isinstance(part, Option) else part for part in Message(message).parts)
