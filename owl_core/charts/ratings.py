"""The chart of what goes with a rating."""

from collections.abc import Sequence

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, CRITICISM, LEGEND_ABOVE, NEUTRAL, escaped
from owl_core.reporting import Effect
from owl_core.reporting.opinions import effect_name, effect_size

_KINDS = {
    0: ("Within chance", NEUTRAL, "circle-open"),
    1: ("Higher rating", ACCEPTED, "triangle-up"),
    -1: ("Lower rating", CRITICISM, "triangle-down"),
}


def effect_points(effects: Sequence[Effect]) -> go.Figure:
    """Set each effect, with its interval and its place in the list, against how common it is."""
    chart = go.Figure()
    for mark, (name, colour, symbol) in _KINDS.items():
        numbered = {number: each for number, each in enumerate(effects, start=1) if each.mark == mark}
        own = numbered.values()
        chart.add_scatter(
            name=name,
            x=[each.share for each in own],
            y=[each.size.estimate for each in own],
            error_y={
                "array": [each.size.high - each.size.estimate for each in own],
                "width": 0,
                "thickness": 1,
                "color": colour,
            },
            mode="markers+text",
            text=[str(number) for number in numbered],
            textposition="middle right",
            marker={"color": colour, "symbol": symbol, "size": 12 if mark else 8},
            hovertext=[escaped(f"{effect_name(each)}: {effect_size(each)}") for each in own],
            hoverinfo="text",
        )
    chart.update_xaxes(title_text="Share of all texts", tickformat=".1~%", rangemode="tozero", fixedrange=True)
    chart.update_yaxes(
        title_text="Effect on the rating, in points", rangemode="tozero", zerolinecolor=NEUTRAL, fixedrange=True
    )
    return chart.update_layout(
        height=440, margin={"l": 0, "r": 10, "t": 34, "b": 0}, legend=LEGEND_ABOVE, showlegend=True
    )
