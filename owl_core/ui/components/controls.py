"""Charts, tables a page at a time, and slow work that waits for a click."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.ui.shell.state import is_remembered, remembered

T = TypeVar("T")

PAGE_ROWS = 1000
_ROW_HEIGHT = 35
_LONG_CELL = 40  # characters


def chart(figure: go.Figure, description: str) -> None:
    """Fit a chart to the page. One that has a width of its own keeps it, and scrolls where the page is narrower."""
    width = figure.layout.width
    place = st.container(key=f"wide-chart-{description}") if width else st
    place.plotly_chart(
        figure, width=width or "stretch", config={"displayModeBar": False}, key=description, alt=description
    )


def table_height(rows: int, limit: int = 10) -> int:
    """Return the pixels for a header and `rows`, scrolling beyond `limit`."""
    return (min(rows, limit) + 1) * _ROW_HEIGHT + 3


def page_of(count: int, key: str) -> slice:
    """Return the rows of a table to send to the browser. A long one gets a pager."""
    if count <= PAGE_ROWS:
        return slice(0, count)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.pagination(math.ceil(count / PAGE_ROWS), key=f"{key}-page-{count}")
        rows = slice((page - 1) * PAGE_ROWS, min(page * PAGE_ROWS, count))
        st.caption(f"Rows {rows.start + 1:,} to {rows.stop:,}. A click on a heading sorts only these.")
    return rows


def on_request(name: str, inputs: object, compute: Callable[[], T], *, button: str, slow: bool) -> T | None:
    """Do as `remembered`, but return None for `slow` work until its button is pressed."""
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


def _narrowed(table: pd.DataFrame) -> dict[str, Any]:
    """Return a `column_config` under which long texts share the spare room, and push no other column out of view."""
    long = [name for name, cells in table.items() if any(len(str(cell)) > _LONG_CELL for cell in cells)]
    return {str(name): st.column_config.Column(width="medium") for name in long}
