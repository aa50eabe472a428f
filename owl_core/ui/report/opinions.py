"""The parts of the tab of shares that show praise, criticism and ratings."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.charts import effect_points
from owl_core.reporting import Report, opinions
from owl_core.reporting.tabulating import tones_table
from owl_core.ui.components import display


def show_tones(report: Report) -> None:
    if not report.has_tones:
        return
    st.subheader("Praise and criticism", anchor=False)
    display.note(f"{opinions.TONES} {opinions.source(report)}")
    tones = [line.tone for line in report.lines if line.tone]
    quotes = {
        "A quote of praise": ["".join(tone.praise[:1]) for tone in tones],
        "A quote of criticism": ["".join(tone.criticism[:1]) for tone in tones],
    }
    table(tones_table((line.name, line.tone) for line in report.lines), quotes)


def show_ratings(report: Report) -> None:
    if (ratings := report.ratings) is None:
        return
    st.subheader("What goes with the rating", anchor=False)
    display.note(opinions.effects_caption(report, ratings))
    if ratings.effects:
        chart(effect_points(ratings.effects), "Effect against how common it is")
        table(opinions.effects_table(ratings))
    st.subheader("How each class is rated", anchor=False)
    display.note(opinions.means_caption(ratings))
    table(opinions.means_table(report, ratings))


def chart(figure: go.Figure, description: str) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=description)


def table(shown: opinions.Table, more: dict[str, list[str]] | None = None) -> None:
    cells = pd.DataFrame(shown.rows, columns=shown.header).assign(**more or {}).rename(columns={"Subject": "Class"})
    st.dataframe(cells, hide_index=True, height=display.table_height(len(cells)))
