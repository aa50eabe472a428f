"""Where a text falls among a class's own examples."""

import plotly.graph_objects as go

from owl_core.charts.style import NEUTRAL, OUTCOME_COLOURS, OUTCOME_TITLES
from owl_core.decision.explanation import Standing
from owl_core.results import Outcome

_GOLDEN_RATIO = 0.618  # Its multiples scatter the dots evenly, and the same way each time.
_SYMBOLS: dict[Outcome, str] = {"accepted": "diamond", "unsure": "square", "unknown": "x"}


def standing_strip(standing: Standing, outcome: Outcome) -> go.Figure:
    """Draw a dot for each example by its nearness to the rest of its class, and mark the text among them."""
    colour, symbol, sign = OUTCOME_COLOURS[outcome], _SYMBOLS[outcome], OUTCOME_TITLES[outcome][0]
    figure = go.Figure()
    figure.add_scatter(
        x=standing.members,
        y=[position * _GOLDEN_RATIO % 1 for position in range(len(standing.members))],
        mode="markers",
        marker={"color": NEUTRAL, "size": 8, "opacity": 0.7},
        hovertemplate="An example: %{x:.2f}<extra></extra>",
    )
    figure.add_scatter(
        x=[standing.nearness],
        y=[0.5],
        mode="markers",
        marker={"color": colour, "size": 15, "symbol": symbol},
        hovertemplate="This text: %{x:.2f}<extra></extra>",
    )
    figure.add_vline(
        x=standing.nearness,
        line={"color": colour, "width": 2},
        annotation_text=f"{sign} this text",
        annotation_position="top",
    )
    lowest = min(0.0, standing.nearness, *standing.members)
    figure.update_xaxes(range=[lowest - 0.1, 1.05], title_text="Similarity to the class", fixedrange=True)
    figure.update_yaxes(range=[-0.2, 1.2], visible=False, fixedrange=True)
    return figure.update_layout(height=160, margin={"l": 0, "r": 10, "t": 26, "b": 50}, showlegend=False)
