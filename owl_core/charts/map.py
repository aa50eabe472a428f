"""A map of the examples and the rejected texts, in two dimensions."""

from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.style import REJECTED, escaped, shortened, tick_texts

# No orange, which stands for rejection.
_CLASS_COLOURS = ["#2b93a8", "#7b6fd0", "#4c9f70", "#c45f9b", "#4a7fd6", "#8b93a1", "#8fa33a"]
_NAMED_CLASSES = 25  # More names would hide the points.
_TEXT_LENGTH, _LINE_LENGTH = 240, 60


def text_map(points: pd.DataFrame) -> go.Figure:
    """Draw the rows of `Classifier.map`, ready for the lasso. An inbox item's `customdata` is its row's label."""
    items, examples = points[points["label"].isna()], points[points["label"].notna()]
    colours = [_CLASS_COLOURS[code % len(_CLASS_COLOURS)] for code in examples["label"].factorize()[0]]
    figure = go.Figure()
    figure.add_scatter(
        name="Examples, coloured by class",
        x=examples["x"].tolist(),
        y=examples["y"].tolist(),
        hovertext=list(map(_hover, examples["label"], examples["text"])),
        marker={"color": colours, "size": 7, "opacity": 0.55},
    )
    figure.add_scatter(
        name="Rejected texts",
        x=items["x"].tolist(),
        y=items["y"].tolist(),
        customdata=items.index.tolist(),
        hovertext=[_hover("✕ Rejected", text) for text in items["text"]],
        marker={"color": REJECTED, "size": 9, "symbol": "x"},
    )
    centres = examples.groupby("label")[["x", "y"]].median()
    if len(centres) <= _NAMED_CLASSES:
        for name, x, y in zip(tick_texts(list(centres.index)), centres["x"], centres["y"], strict=True):
            figure.add_annotation(x=x, y=y, text=name, showarrow=False, yshift=24)
    figure.update_traces(mode="markers", hoverinfo="text", hoverlabel_align="left")
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    return figure.update_layout(
        height=560, margin={"l": 0, "r": 0, "t": 30, "b": 0}, legend={"orientation": "h", "y": 0}, dragmode="lasso"
    )


def _hover(heading: str, text: str) -> str:
    lines = wrap(shortened(text, _TEXT_LENGTH), _LINE_LENGTH)
    return "<br>".join([f"<b>{escaped(heading)}</b>", *map(escaped, lines)])
