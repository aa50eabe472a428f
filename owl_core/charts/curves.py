"""How a network is learning."""

from collections.abc import Sequence

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, LEGEND_ABOVE, NEUTRAL
from owl_core.experiments import Epoch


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
