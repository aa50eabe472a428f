"""The map of examples and inbox items, on which the analyst draws a group of their own."""

import pandas as pd
import streamlit as st

from owl_core.charts import text_map
from owl_core.ui.components import display
from owl_core.ui.components.controls import on_request
from owl_core.ui.shell.workspace import Workspace
from owl_core.ui.teach import group
from owl_core.utils.text import counted


def show(workspace: Workspace, inbox_size: int) -> None:
    def place() -> pd.DataFrame:
        with st.spinner("Drawing the map…", show_time=True):
            return workspace.classifier.map()

    points = on_request("map", workspace.version, place, button="Draw the map", slow=workspace.is_large)
    if points is None:
        return
    picture, selection = st.columns([5, 4], gap="medium")
    with picture:
        selected = st.plotly_chart(
            text_map(points),
            key=f"map-{hash(workspace.version)}",
            on_select="rerun",
            config={"displaylogo": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]},
            alt="Map of the examples and the rejected texts",
        ).selection.points
        drawn = int(points["label"].isna().sum())
        sample = f" It shows a sample: {drawn:,} of {counted(inbox_size, 'inbox item')}." if drawn < inbox_size else ""
        st.caption(f"Similar texts lie close together. The distance between far groups means little.{sample}")
    with selection:
        if rows := [point["customdata"] for point in selected if "customdata" in point]:
            group.decide(workspace, points["text"].loc[rows].tolist())
        else:
            display.notice("Point at a mark to read its text. Drag a loop round some crosses to make a class of them.")
