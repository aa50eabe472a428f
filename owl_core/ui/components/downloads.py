"""Download buttons, and the HTTP route that sends each download to the browser, once, from a secret URL.

Streamlit's own download button sends the file that was made when the page last ran, so it misses what was typed since.
Each rerun also withdraws that file, even while the browser is fetching it.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from string import Template
from typing import Any, Literal
from weakref import WeakValueDictionary

import pandas as pd
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from owl_core.errors import OwlError
from owl_core.tables.formats.xlsx import check_fit
from owl_core.tables.writing import to_bytes, with_class_columns
from owl_core.ui.components import display


class Download:
    """A file that is made when the browser fetches it. Its URL works once, and only while this object is alive."""

    def __init__(self, make: Callable[[], str | bytes], name: str) -> None:
        self.make, self.name, self._token = make, name, secrets.token_urlsafe()
        _offered[self._token] = self

    @property
    def address(self) -> str:
        """The file's URL. It is relative to the page's, so that it works behind a proxy."""
        return f"download/{self._token}"

    @property
    def is_fetched(self) -> bool:
        return self._token not in _offered


_offered: WeakValueDictionary[str, Download] = WeakValueDictionary()


def _send(request: Request) -> Response:
    if (download := _offered.pop(request.path_params["token"], None)) is None:
        return Response(status_code=204)
    try:
        return Response(download.make(), media_type="application/octet-stream")
    except OwlError as error:
        return PlainTextResponse(str(error), 422)


ROUTE = Route("/{base:path}download/{token}", _send, methods=["POST"])  # The base is Streamlit's `baseUrlPath`.


_PRESSED = "pressed-downloads"
_FETCH = Template("""<script>
(async ([address, name], place) => {
  const busy = place?.appendChild(Object.assign(document.createElement("span"), { className: "owl-preparing" }));
  try {
    const response = await fetch(address, { method: "POST" });
    if (!response.ok) throw new Error(await response.text());
    if (response.status === 204) return;  // An earlier drawing has fetched it.
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    alert(`The download failed. $${error.message}`);
  } finally {
    busy?.remove();
  }
})($download, document.currentScript.closest('[class*="st-key-download-"]'));
</script>""")
_CSV_KINDS = [
    ("CSV for a spreadsheet", "Keeps accents, and defuses formulas.", False),
    ("CSV as it is", "Every cell is exact, for another program.", True),
]


def file(label: str, make: Callable[[], str | bytes], name: str, *, key: str = "", **options: Any) -> None:
    """Show a button that downloads what `make` returns. `make` runs only after a click.

    `label` is rendered as Markdown, so it must not hold a user's text. If the label varies, give a fixed `key`.
    """
    with st.container(key=f"download-{key or label}", gap=None, width=options.get("width", "content")):
        _deliver(_button(label, make, name, key=key or label, **options))


def table(
    label: str,
    make: Callable[[], pd.DataFrame],
    stem: str,
    *,
    like: pd.DataFrame | None = None,
    type: Literal["primary", "secondary"] = "secondary",
    help: str = "An Excel workbook. Texts stay texts, and numbers stay numbers.",
) -> None:
    """Show buttons that download the table that `make` returns, as an Excel workbook or as CSV.

    `like` is a table with the same long cells and as many rows, to tell beforehand whether Excel can hold it.
    """

    def button(title: str, suffix: Literal["xlsx", "csv"], verbatim: bool = False, **options: Any) -> Download | None:
        name, key = f"{stem}.{suffix}", f"{label}: {title}"
        return _button(title, lambda: to_bytes(make(), suffix, verbatim), name, key=key, **options)

    problem = ""
    try:
        if like is not None:
            check_fit(like)
    except OwlError as error:
        problem = str(error)
    with st.container(key=f"download-{label}", gap=None, width="content"):
        with st.container(horizontal=True, gap="xsmall", width="content"):
            asked = [button(label, "xlsx", help=help, type=type, disabled=bool(problem))]
            with st.popover("or CSV"):
                for title, purpose, verbatim in _CSV_KINDS:
                    with st.container(gap="xxsmall"):
                        asked.append(button(title, "csv", verbatim))
                        st.caption(purpose)
        _deliver(*asked)  # Outside the popover, which may have been closed.
    if problem:
        display.notice(problem, "warning")


def wants_masks(key: str) -> bool:
    """Ask whether a coded file should have masks in place of personal details."""
    hint = "Addresses, phone numbers and the like become masks in every cell, as in [phone]. Most names stay."
    return st.checkbox("Mask personal details", key=key, help=hint, persist_state="session")


def in_chosen_layout(make: Callable[[], pd.DataFrame], classes: Sequence[str]) -> Callable[[], pd.DataFrame]:
    """Ask whether multi-label results should have a column for each class, and return `make` adapted to the answer."""
    wanted = st.checkbox(
        "A 0/1 column for each class",
        key="class-columns",
        help="As statistics programs want it. Otherwise “prediction” has a row's classes in one cell, joined by |.",
        persist_state="session",
    )
    return (lambda: with_class_columns(make(), classes)) if wanted else make


def _button(label: str, make: Callable[[], str | bytes], name: str, *, key: str, **options: Any) -> Download | None:
    """Draw a button, and return the download that a press has asked for, until the browser has fetched it.

    The file is made by the `make` of the first rerun after the press, so it includes what was typed just before.
    """
    pressed: dict[str, Download | None] = st.session_state.setdefault(_PRESSED, {})
    options = {"icon": ":material/download:", **options}
    st.button(label, key=f"ask-download-{key}", on_click=pressed.update, args=({key: None},), **options)
    if key not in pressed:
        return None
    download = pressed[key] = pressed[key] or Download(make, name)
    if download.is_fetched:
        del pressed[key]
        return None
    return download


def _deliver(*downloads: Download | None) -> None:
    """Have the browser fetch these downloads. A rerun can interrupt this, so each asks until they are fetched."""
    for download in filter(None, downloads):
        literal = json.dumps([download.address, download.name]).replace("<", "\\u003c")
        st.html(_FETCH.substitute(download=literal), unsafe_allow_javascript=True)
