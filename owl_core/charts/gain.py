"""What a new variable changed: the gain over the baseline, and each row's prediction."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, NEUTRAL, REJECTED, escaped, shortened

_MOST_DOTS = 2000


def gain_interval(gain: float, interval: tuple[float, float], measure: str) -> go.Figure:
    """Draw the share of the baseline's loss that is saved, with its interval, beside a line at no gain."""
    low, high = interval
    colour = ACCEPTED if low > 0 else REJECTED if high < 0 else NEUTRAL
    span = go.Scatter(x=interval, y=[0, 0], mode="lines", line={"color": colour, "width": 4})
    dot = go.Scatter(x=[gain], y=[0], mode="markers", marker={"color": colour, "size": 16})
    figure = go.Figure([span, dot]).update_traces(hovertemplate="%{x:.1%}<extra></extra>")
    figure.add_annotation(x=gain, y=0, text=f"{gain:+.1%}", yshift=24, showarrow=False, font_size=16)
    figure.add_vline(0, line={"color": NEUTRAL, "dash": "dash"}, annotation_text="Baseline", annotation_position="top")
    left, right = min(low, 0), max(high, 0)
    margin = max(0.15 * (right - left), 0.01)
    figure.update_xaxes(
        title_text=f"← worse · share of the {measure} saved · better →",
        range=[left - margin, right + margin],
        tickformat=".1~%",
        showgrid=True,
        fixedrange=True,
    )
    figure.update_yaxes(visible=False, range=[-1, 1], fixedrange=True)
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 26, "b": 54}, showlegend=False)


def prediction_shifts(predictions: pd.DataFrame, baseline: pd.DataFrame) -> go.Figure:
    """Draw a sample of the rows' predictions against the baseline's. Both have one column, or one for each class."""
    rows = np.random.default_rng(0).permutation(len(predictions))[:_MOST_DOTS]
    after, before = predictions.to_numpy()[rows], baseline.to_numpy()[rows]
    outputs, name = after.shape[1], escaped(shortened(str(predictions.columns[-1]), 24))
    what = {1: f"“{name}”", 2: f"Probability of “{name}”"}.get(outputs, "Probability of the predicted class")
    shown = after.argmax(axis=1) if outputs > 2 else np.full(len(rows), -1)
    x, y = (values[np.arange(len(rows)), shown] for values in (before, after))
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    dots = go.Scatter(
        x=x,
        y=y,
        customdata=rows + 1,
        mode="markers",
        marker={"color": ACCEPTED, "size": 5, "opacity": 0.5},
        hovertemplate="Row %{customdata}: from %{x} to %{y}<extra></extra>",
    )
    unchanged = go.Scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "dash": "dash"}, hoverinfo="skip")
    axis = {"tickformat": ".0%" if outputs > 1 else "", "showgrid": True, "zeroline": False, "automargin": True}
    figure = go.Figure([dots, unchanged])
    figure.update_xaxes(axis, title_text=f"{what}, by the baseline")
    figure.update_yaxes(axis, title_text="With the new columns")
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 10, "b": 54}, showlegend=False)
