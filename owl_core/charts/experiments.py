"""The charts of training: how a network is learning, and the L2AC paper's Table 2."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from owl_core.charts.style import ACCEPTED, LEGEND_ABOVE, NEUTRAL
from owl_core.experiments import MEASURES, METHODS, Epoch, Measure, published_summary, summary

_MEASURED = {"color": ACCEPTED, "size": 9}
_PUBLISHED = {"color": NEUTRAL, "size": 9, "symbol": "diamond-open", "line_width": 1.5}


def loss_curves(curve: Sequence[Epoch]) -> go.Figure:
    """Draw both losses by epoch, and star the lowest validation loss: that epoch's network is the one kept."""
    epochs = list(range(1, len(curve) + 1))
    training, validation = [epoch.loss for epoch in curve], [epoch.validation_loss for epoch in curve]
    figure = go.Figure()
    figure.add_scatter(x=epochs, y=training, name="Training classes", line={"color": NEUTRAL, "dash": "dot"})
    figure.add_scatter(x=epochs, y=validation, name="Validation classes", line_color=ACCEPTED)
    figure.update_traces(mode="lines+markers", hovertemplate="Epoch %{x}: %{y:.4f}")
    if curve:
        star = {"symbol": "star", "size": 16, "color": ACCEPTED}
        loss, epoch = min(zip(validation, epochs, strict=True))
        figure.add_scatter(x=[epoch], y=[loss], name="Best", mode="markers", marker=star, hoverinfo="skip")
    figure.update_xaxes(title_text="Epoch (one pass over the data)", tick0=0, dtick=1 + len(curve) // 12)
    figure.update_yaxes(title_text="Loss (lower is better)")
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 30, "b": 0}, legend=LEGEND_ABOVE)


def method_dots(results: pd.DataFrame, measure: Measure = "weighted_f1") -> go.Figure:
    """Draw each method's mean and deviation beside the paper's, in a panel for each share of seen classes."""
    titles = [f"{share}%<br>seen" for share in (25, 50, 75)]
    figure = make_subplots(cols=3, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.03)
    sources = (
        ("The paper, on its own data", published_summary(), _PUBLISHED),
        ("This run", summary(results), _MEASURED),
    )
    for name, figures, marker in sources:
        for column, (_, rows) in enumerate(figures.groupby(level="seen"), start=1):
            dots = go.Scatter(
                x=rows[measure, "mean"].tolist(),
                y=rows.index.get_level_values("method").tolist(),
                error_x={"array": rows[measure, "std"].fillna(0).tolist(), "width": 0, "color": marker["color"]},
                mode="markers",
                marker=marker,
                name=name,
                legendgroup=name,
                showlegend=column == 1,
                hovertemplate="%{y}: %{x:.2f}",
            )
            figure.add_trace(dots, row=1, col=column)
    figure.update_xaxes(matches="x", showgrid=True).update_xaxes(title_text=f"{MEASURES[measure]} (%)", col=2)
    figure.update_yaxes(type="category", categoryarray=METHODS, autorange="reversed", showgrid=True, dtick=1)
    figure.update_annotations(font_size=14)
    return figure.update_layout(height=510, margin={"l": 0, "r": 10, "t": 90, "b": 0}, legend=LEGEND_ABOVE)
