"""How far the probabilities can be trusted, and what each threshold costs."""

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, LEGEND_ABOVE, NEUTRAL, REJECTED
from owl_core.results import threshold_in_words
from owl_core.review.evaluation import Evaluation

_SHARE_AXIS = {"range": [-0.06, 1.08], "tickformat": ".0%", "fixedrange": True, "automargin": True, "zeroline": False}
_LAYOUT = {"height": 320, "margin": {"l": 0, "r": 10, "t": 50, "b": 0}, "legend": LEGEND_ABOVE}
_GUIDE = {"dash": "dash", "color": NEUTRAL, "width": 2}


def reliability_plot(evaluation: Evaluation) -> go.Figure:
    """Draw how often the closest class is right against its probability. A larger dot stands for more texts."""
    bins = evaluation.reliability()
    figure = go.Figure()
    figure.add_scatter(x=[0, 1], y=[0, 1], name="Ideal", mode="lines", line=_GUIDE, hoverinfo="skip")
    figure.add_scatter(
        x=bins["probability"].tolist(),
        y=bins["right"].tolist(),
        customdata=bins["texts"].tolist(),
        name="Measured",
        mode="markers",
        marker={"color": ACCEPTED, "size": (6 + 20 * (bins["texts"] / bins["texts"].max()) ** 0.5).tolist()},
        hovertemplate="At about %{x:.0%}, %{y:.0%} of %{customdata:,} were right<extra></extra>",
    )
    figure.update_xaxes(_SHARE_AXIS, title_text="Probability of the closest class")
    return figure.update_yaxes(_SHARE_AXIS, title_text="How often it was right").update_layout(_LAYOUT)


def coverage_and_errors(evaluation: Evaluation) -> go.Figure:
    """Draw both against the threshold, and mark the evaluation's own."""
    curve = evaluation.trade_off()
    figure = go.Figure()
    for column, name, line in (
        ("coverage", "Coverage", {"color": ACCEPTED}),
        ("errors", "Errors among the accepted", {"color": REJECTED, "dash": "dot"}),
    ):
        figure.add_scatter(x=curve["threshold"].tolist(), y=curve[column].tolist(), name=name, mode="lines", line=line)
    figure.add_vline(
        x=evaluation.threshold,
        line=_GUIDE,
        annotation_text=f"threshold {threshold_in_words(evaluation.threshold)}",
        annotation_position="top",
    )
    figure.update_xaxes(_SHARE_AXIS, title_text="Threshold")
    return figure.update_yaxes(_SHARE_AXIS).update_layout(_LAYOUT, hovermode="x unified")
