"""The basic elements of a page: notices, cards, charts and paged tables.

Notices, notes, lists and cards show text exactly as it is, never as Markdown or HTML.
"""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.charts import OUTCOME_TITLES
from owl_core.results import Outcome, Polarity
from owl_core.ui.shell.state import is_remembered, remembered

Tone = Outcome | Polarity | Literal["done", "info", "warning", "error"]
Container = AbstractContextManager[object]
"""A place on the page, such as a column, to draw in with `with`. Streamlit has no public name for its own type."""

_LEADS: dict[Tone, str] = {"done": "✓", "info": "→", "warning": "!", "error": "✕"}
_LEADS.update(OUTCOME_TITLES.items())


def notice(text: str, tone: Tone = "info", *, lead: str | None = None) -> None:
    """Show a sentence in a coloured box. It starts with `lead` in bold, or by default with the tone's symbol."""
    role = "alert" if tone == "error" else "status"
    st.html(
        f'<div class="owl-notice {tone}" role="{role}">'
        f"<b>{escape(lead or _LEADS[tone])}</b> <span>{escape(text)}</span></div>"
    )


def note(text: str) -> None:
    """Show a line of small print, as `st.caption` would."""
    st.html(f'<div class="owl-note">{escape(text)}</div>')


def script(code: str) -> None:
    """Run JavaScript in the browser when it first appears on the page. Never pass a user's text unescaped."""
    st.html(f'<span class="owl-script"></span><script>{{ {code} }}</script>', unsafe_allow_javascript=True)


def bullets(texts: Iterable[str]) -> None:
    st.html(f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in texts)}</ul>")


def line(text: str, figure: str) -> None:
    """Show one row of a list: a text, which scrolls if it is long, and a number to its right."""
    st.html(f'<div class="owl-line"><span dir="auto">{escape(text)}</span><data>{escape(figure)}</data></div>')


def marked(text: str, phrases: Iterable[str]) -> None:
    """Show a text, which scrolls if it is long, with some of its phrases highlighted however they are spaced."""
    patterns = [r"\s+".join(map(re.escape, each.split())) for each in sorted(phrases, key=len, reverse=True) if each]
    parts = re.split(f"({'|'.join(patterns)})", text) if patterns else [text]
    shown = "".join(f"<mark>{escape(part)}</mark>" if at % 2 else escape(part) for at, part in enumerate(parts))
    st.html(f'<div class="owl-line"><span dir="auto">{shown}</span></div>')


@dataclass(frozen=True, slots=True)
class Card:
    """A box with a heading and a few lines. The heading and each line are a pair of a text and a number."""

    heading: tuple[str, str]
    lines: list[tuple[str, str]]


def cards(items: Iterable[Card]) -> None:
    """Show cards side by side, wrapping where the page is narrow."""
    st.html(f'<div class="owl-cards">{"".join(map(_card, items))}</div>')


def _card(card: Card) -> str:
    lines = (
        f"<div><span>{escape(text)}</span><data>{escape(figure)}</data></div>"
        for text, figure in [card.heading, *card.lines]
    )
    return f'<div class="owl-card">{"".join(lines)}</div>'


T = TypeVar("T")

PAGE_ROWS = 1000
_ROWS_TO_READ = 50
_ROW_HEIGHT = 35
_LONG_CELL = 40  # characters


def chart(figure: go.Figure, description: str) -> None:
    """Draw a chart as wide as the page. A chart with a fixed width keeps it, and scrolls if the page is narrower."""
    width = figure.layout.width
    place = st.container(key=f"wide-chart-{description}") if width else st
    place.plotly_chart(
        figure, width=width or "stretch", config={"displayModeBar": False}, key=description, alt=description
    )


def table_height(rows: int, limit: int = 10) -> int:
    """Return the height in pixels of a table with a header and `rows` rows, of which at most `limit` are in view."""
    return (min(rows, limit) + 1) * _ROW_HEIGHT + 3


def page_of(count: int, key: str, size: int = PAGE_ROWS, *, sortable: bool = True) -> slice:
    """Return which of `count` rows to show. If they fill more than one page, draw a control to choose the page."""
    if count <= size:
        return slice(0, count)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.pagination(math.ceil(count / size), key=f"{key}-page-{count}")
        rows = slice((page - 1) * size, min(page * size, count))
        sorting = " A click on a heading sorts only these." if sortable else ""
        st.caption(f"Rows {rows.start + 1:,} to {rows.stop:,}.{sorting}")
    return rows


def on_request(name: str, inputs: object, compute: Callable[[], T], *, button: str, slow: bool) -> T | None:
    """Return the cached result of `compute`. If the work is `slow`, return None until its button is pressed."""
    if slow and not is_remembered(name, inputs):
        place = st.empty()
        with place.container():
            st.caption("At this size it can take minutes, so it waits for you. A change meanwhile stops it.")
            if not st.button(button, type="primary"):
                return None
        place.empty()
    return remembered(name, inputs, compute)


def paged_table(table: pd.DataFrame, key: str, limit: int | None = None, **options: Any) -> None:
    """Show a table a page at a time, with `limit` rows in view."""
    if limit is not None:
        options["height"] = table_height(len(table), limit)
    rows = table.iloc[page_of(len(table), key)]
    options["column_config"] = _narrowed(rows) | options.get("column_config", {})
    st.dataframe(rows, hide_index=True, **options)


def reading_table(table: pd.DataFrame, key: str) -> None:
    """Show a table whose cells wrap, so that no text is cut and no column is out of view. The first is the widest."""
    rows = table.iloc[page_of(len(table), key, _ROWS_TO_READ, sortable=False)]
    headings = "".join(f"<th>{escape(str(name))}</th>" for name in table.columns)
    lines = (
        f"""<tr>{"".join(f'<td dir="auto">{escape(str(cell))}</td>' for cell in row)}</tr>"""
        for row in rows.itertuples(index=False)
    )
    st.html(f'<div class="owl-table" tabindex="0"><table><tr>{headings}</tr>{"".join(lines)}</table></div>')


def ticked_rows(table: pd.DataFrame, key: str, limit: int, **options: Any) -> list[int]:
    """Show a table with `limit` rows in view, and return the positions of those that the user has ticked."""
    height = table_height(len(table), limit)
    return st.dataframe(table, key=key, hide_index=True, height=height, on_select="rerun", **options).selection.rows


def _narrowed(table: pd.DataFrame) -> dict[str, Any]:
    """Return a `column_config` that narrows the columns of long texts, so that the others stay in view."""
    long = [name for name, cells in table.items() if any(len(str(cell)) > _LONG_CELL for cell in cells)]
    return {str(name): st.column_config.Column(width="medium") for name in long}
