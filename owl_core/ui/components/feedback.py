"""Telling the user what is going on, what was done, and what went wrong."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx

from owl_core.classifier import Classifier
from owl_core.errors import Message, Option, OwlError
from owl_core.results import Change
from owl_core.ui.components import display, reviewer
from owl_core.utils.types import Progress

NOTHING_CHANGED = "Nothing changed: the workspace was like that already."
_NEWS, _SHOWN, _UNDER_WAY, _WARNED = "news", "news-shown", "change-under-way", "warned"
_WAIT_FOR_CHANGE = 10  # seconds
_CONTROLS = {
    Option.HEADER: "“First row” under “Reading options”",
    Option.NO_HEADER: "“First row” under “Reading options”",
    Option.SHEET: "“Sheet”",
    Option.ENCODING: "“Encoding” under “Reading options”",
    Option.COLUMN_PER_CLASS: "“One column per class”",
    Option.FILE_PER_CLASS: "“One file per class”",
    Option.LABELLED: "“A column of classes”",
    Option.FRAME: "“A code frame”",
    Option.TEXT_COLUMN: "“Column of texts”",
    Option.LABEL_COLUMN: "“Column of classes”",
    Option.MULTI_LABEL: "“A text can have several classes”",
    Option.SINGLE_LABELS: "“Each cell is one class”",
    Option.NOT_CODED: "“What do these rows mean?”",
    Option.NO_CLASS: "“What do these rows mean?”",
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
    """Yield a callback that draws a progress bar until the block ends. `label` is Markdown: never pass user text."""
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
    """The state of a change that a page has started, and the message to show when it ends."""

    news: str
    action: str
    made: list[Change] = field(default_factory=list)
    saved: bool = False
    """Set this after saving something that the history doesn't list, such as a kept file."""
    ended: Event = field(default_factory=Event)


@contextmanager
def changing(classifier: Classifier, news: str = "", *, action: str = "Your last action") -> Iterator[Report]:
    """Run a block that changes the workspace, then rerun the page with the message `news`, or "Nothing changed".

    If the message depends on the result, the block sets it on the yielded report. Any click interrupts a Streamlit
    script. If that happens here, the next run of a page says whether `action` was completed.
    """
    report = st.session_state[_UNDER_WAY] = Report(news, action)
    try:
        with classifier.watching(by=reviewer.name() or None) as report.made:
            yield report
    except Exception:
        st.session_state.pop(_UNDER_WAY, None)
        raise
    finally:
        report.ended.set()
    if report.made or report.saved:
        finish(report.news)
    finish(NOTHING_CHANGED, "info")


def confirm(consequences: Sequence[str], subject: object) -> None:
    """Ask for a second click: raise the `consequences` as an error, unless they were just shown for this `subject`."""
    if st.session_state.pop(_WARNED, None) != (consequences, subject) and consequences:
        st.session_state[_WARNED] = (consequences, subject)
        raise OwlError(f"Nothing is saved yet. {' '.join(consequences)} To go ahead, press the button again.")


def nothing_changed() -> bool:
    """Return whether the page shows that the last action changed nothing. Undo would then revert an earlier one."""
    return bool(st.session_state.get(_SHOWN, (None, None))[1] == "info")


def tell(news: str, tone: display.Tone = "done") -> None:
    """Show the message `news` at the top of the page on its next run. Use this in a widget's callback."""
    st.session_state[_NEWS] = (news, tone)
    st.session_state.pop(_UNDER_WAY, None)


def finish(news: str, tone: display.Tone = "done") -> NoReturn:
    """Rerun the page, with the message `news` at its top. To change a workspace, use `changing` instead."""
    tell(news, tone)
    st.rerun()


def redraw() -> NoReturn:
    """Rerun the page and keep its current message, which the user may not have read yet."""
    st.session_state.setdefault(_NEWS, st.session_state.get(_SHOWN, (None, None)))
    st.rerun()


def show_news() -> None:
    """Show the message that `tell` or `finish` left for this run of the page."""
    if report := st.session_state.get(_UNDER_WAY):
        _tell_of_interrupted(report)
    news, tone = st.session_state[_SHOWN] = st.session_state.pop(_NEWS, (None, None))
    # The container is always there, or the elements below would shift and lose their state in the browser.
    with st.container(key=_NEWS + "-box"):
        if news:
            display.notice(news, tone)


def _tell_of_interrupted(report: Report) -> None:
    """Wait for a change that a click interrupted, and report whether it was made.

    Streamlit stops a script only when it next draws something, so the change may still be running.
    """
    if not report.ended.wait(_WAIT_FOR_CHANGE):
        st.session_state[_NEWS] = (f"{report.action} has not ended yet.", "info")
    elif report.saved:
        tell(report.news)
    elif report.made:
        tell(f"Done: {report.made[-1].description}")
    else:
        tell(f"{report.action} was stopped by a click or by leaving the page. Nothing changed: start it again.", "info")


def _with_controls(message: str) -> str:
    """Replace each command-line option in a message with the name of the page's matching control."""
    return "".join(_CONTROLS[part] if isinstance(part, Option) else part for part in Message(message).parts)
