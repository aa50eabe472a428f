"""The parts of the tab of shares that show praise, criticism and ratings."""

import pandas as pd
import streamlit as st

from owl_core.charts import effect_points
from owl_core.reporting import Report, opinions
from owl_core.reporting.tabulating import Table, effects_table, means_table, sentiment_table
from owl_core.ui.components import display


def show_sentiments(report: Report) -> None:
    if not report.has_sentiments:
        return
    st.subheader("Praise and criticism", anchor=False)
    display.note(opinions.sentiment_caption(report))
    splits = [line.sentiment for line in report.lines if line.sentiment]
    quotes = {
        "A quote of praise": ["".join(split.praise[:1]) for split in splits],
        "A quote of criticism": ["".join(split.criticism[:1]) for split in splits],
    }
    table(sentiment_table((line.name, line.sentiment) for line in report.lines), quotes)


def show_ratings(report: Report) -> None:
    if (ratings := report.ratings) is None:
        return
    st.subheader("What goes with the rating", anchor=False)
    display.note(opinions.effects_caption(report, ratings))
    if ratings.effects:
        display.chart(effect_points(ratings.effects), "Effect against how common it is")
        table(effects_table(ratings))
    st.subheader("How each class is rated", anchor=False)
    display.note(opinions.means_caption(ratings))
    table(means_table(report, ratings))


def table(shown: Table, more: dict[str, list[str]] | None = None) -> None:
    cells = pd.DataFrame(shown.rows, columns=shown.header).assign(**more or {}).rename(columns={"Subject": "Class"})
    st.dataframe(cells, hide_index=True, height=display.table_height(len(cells)))
