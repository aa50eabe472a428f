"""The controls for downloading: a table as a workbook or else CSV, and any other file as it is."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple
from uuid import uuid4

import pandas as pd
import streamlit as st

from owl_core.errors import OwlError
from owl_core.tables.formats.xlsx import check_fit
from owl_core.tables.writing import to_bytes, with_class_columns
from owl_core.ui.components import display

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_LAST_PRESS, _SECONDS_TO_START = "last-download", 10
# Each drawing repeats the script, as does a popover that opens, so each press has an id. Streamlit's button may not
# be drawn yet, or be busy with the download before.
_PRESS = """<script>
if (window.owlLastDownload !== "{id}") {{
  window.owlLastDownload = "{id}";
  const place = document.currentScript.closest('[class*="st-key-download-"]');
  const press = () => {{
    const button = place.querySelector(".stDownloadButton button:enabled");
    if (button) button.click();
    else if (place.isConnected) setTimeout(press, 100);
  }};
  setTimeout(press);
}}
</script>"""


class _Press(NamedTuple):
    key: str
    id: str
    time: float


def file(
    label: str,
    make: Callable[[], str | bytes],
    name: str,
    *,
    mime: str | None = None,
    key: str | None = None,
    **options: Any,
) -> None:
    """Offer what `make` returns on a click. `label` is Markdown, so never a user's text.

    Streamlit's own button would call the `make` of the last drawing, which knows nothing of what was typed since. So
    the user presses a plain button, and the drawing that follows presses Streamlit's, which the style sheet hides.
    Any rerun may cut that drawing short, so those of the next few seconds do the same.
    """
    key, options = f"download-{key or label}", {"icon": ":material/download:", **options}
    with st.container(key=key, gap=None, width=options.get("width", "content")):
        pressed = st.button(label, key=f"{key}-ask", on_click=_note_press, args=(key,), **options)
        st.download_button(label, make, name, mime, key=f"{key}-fetch", on_click="ignore", **options)
        if (pressed or is_starting()) and (press := st.session_state[_LAST_PRESS]).key == key:
            if pressed:  # The drawing may have been slow.
                st.session_state[_LAST_PRESS] = press._replace(time=time.monotonic())
            st.html(_PRESS.format(id=press.id), unsafe_allow_javascript=True)


def is_starting() -> bool:
    """Tell whether the browser may be about to ask for a file. A redraw would withdraw the one that it asks for."""
    press: _Press | None = st.session_state.get(_LAST_PRESS)
    return press is not None and time.monotonic() - press.time < _SECONDS_TO_START


def table(
    label: str,
    make: Callable[[], pd.DataFrame],
    stem: str,
    *,
    like: pd.DataFrame | None = None,
    type: Literal["primary", "secondary"] = "secondary",
    help: str = "An Excel workbook. Texts stay texts, and numbers stay numbers.",
) -> None:
    """Do as `file` for a table.

    `like` is a table with the same long cells and as many rows, to tell beforehand whether Excel can hold it.
    """
    problem = None if like is None else _too_much_for_excel(like)
    with st.container(horizontal=True, gap="xsmall", width="content"):
        file(label, lambda: _workbook(make()), f"{stem}.xlsx", mime=_XLSX, help=help, type=type, disabled=bool(problem))
        with st.popover("or CSV"):
            _csv("CSV for a spreadsheet", "Keeps accents, and defuses formulas.", make, stem, label, verbatim=False)
            _csv("CSV as it is", "Every cell is exact, for another program.", make, stem, label, verbatim=True)
    if problem:
        display.notice(problem, "warning")


def in_chosen_layout(make: Callable[[], pd.DataFrame], classes: Sequence[str]) -> Callable[[], pd.DataFrame]:
    """Ask how results with several classes a row are to be laid out, and return what makes them so."""
    wanted = st.checkbox(
        "A 0/1 column for each class",
        key="class-columns",
        help="As statistics programs want it. Otherwise “prediction” has a row's classes in one cell, joined by |.",
        persist_state="session",
    )
    return (lambda: with_class_columns(make(), classes)) if wanted else make


def _note_press(key: str) -> None:
    st.session_state[_LAST_PRESS] = _Press(key, uuid4().hex, time.monotonic())


def _csv(label: str, purpose: str, make: Callable[[], pd.DataFrame], stem: str, key: str, *, verbatim: bool) -> None:
    with st.container(gap="xxsmall"):
        file(label, lambda: to_bytes(make(), "csv", verbatim), f"{stem}.csv", mime="text/csv", key=f"{key}: {label}")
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
