"""The charts of a report. Each bar and point has the position of its line or group as its `customdata`."""

from collections.abc import Sequence

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, BAND, NEUTRAL, REJECTED, Bar, escaped, horizontal_bars, row_height
from owl_core.reporting import Breakdown, Group, Line
from owl_core.reporting.wording import SIGNS, with_interval
from owl_core.results import Share
from owl_core.utils.text import counted

_MOST_TICKS = 6
_CHILD = "rgba(43, 147, 168, 0.35)"  # A tint of its parent's colour, on which the grey interval shows in both themes.
_UNSELECTED = {"marker": {"opacity": 0.5}, "textfont": {"color": NEUTRAL}}  # Plotly would fade them out of sight.


def share_bars(lines: Sequence[Line], limit: int = 30, *, filled: bool = False) -> go.Figure:
    """Draw the first `limit` lines, and the last, which is no class.

    Beside each stands its count in the coded file, or in the one whose unsure rows are `filled` in.
    """
    shown = [at for at in range(len(lines)) if at < limit or at == len(lines) - 1]
    bars = [_line_bar(lines[at], filled) for at in shown]
    figure = _with_intervals(bars, [lines[at].share for at in shown], shown)
    if hidden := len(lines) - len(shown):
        figure.update_xaxes(title_text=f"Not shown: {counted(hidden, 'smaller class')}")
        figure.update_layout(height=figure.layout.height + 30)
    return figure


def group_bars(breakdown: Breakdown, line: int) -> go.Figure:
    """Draw one line's share in each group. A small group's bar is hollow."""
    groups = breakdown.groups
    bars = [
        Bar(each.name, each.shares[line].estimate, _group_note(each, line), ACCEPTED, each.is_small) for each in groups
    ]
    return _with_intervals(bars, [each.shares[line] for each in groups], range(len(groups)))


def trend_line(breakdown: Breakdown, line: int) -> go.Figure:
    """Draw a share in each period, with its interval as a band. A small period's point is hollow, and off the line."""
    groups = breakdown.groups
    days, shares = [each.start for each in groups], [each.shares[line] for each in groups]
    edges = [each.high for each in shares] + [each.low for each in reversed(shares)]
    figure = go.Figure()
    figure.add_scatter(x=days + days[::-1], y=edges, mode="none", fill="toself", fillcolor=BAND, hoverinfo="skip")
    sure = [each for each in groups if not each.is_small]
    path = {"x": [each.start for each in sure], "y": [each.shares[line].estimate for each in sure]}
    figure.add_scatter(**path, mode="lines", line_color=ACCEPTED, hoverinfo="skip")
    figure.add_scatter(
        x=days,
        y=[each.estimate for each in shares],
        customdata=list(range(len(groups))),
        mode="markers+text",
        unselected=_UNSELECTED,
        text=[SIGNS[each.marks[line]] for each in groups],
        textposition="top center",
        marker={
            "color": ACCEPTED,
            "size": 10,
            "symbol": ["circle-open" if each.is_small else "circle" for each in groups],
        },
        hovertext=[escaped(f"{each.name}: {_group_note(each, line)}") for each in groups],
        hoverinfo="text",
    )
    if breakdown.by not in ("day", "week"):  # Plotly's own ticks would name days within these periods.
        named = groups[:: -(-len(groups) // _MOST_TICKS)]
        figure.update_xaxes(tickvals=[each.start for each in named], ticktext=[each.name for each in named])
    figure.update_xaxes(fixedrange=True).update_yaxes(tickformat=".1~%", rangemode="tozero", fixedrange=True)
    return figure.update_layout(height=280, margin={"l": 0, "r": 10, "t": 10, "b": 0}, showlegend=False)


def _group_note(group: Group, line: int) -> str:
    return f"{SIGNS[group.marks[line]]} {with_interval(group.shares[line])} of {group.size:,}".strip()


def _line_bar(line: Line, filled: bool) -> Bar:
    colour = REJECTED if line.label is None else _CHILD if line.parent else ACCEPTED
    note = f"{with_interval(line.share)} · {line.filled_count if filled else line.count:,} coded"
    return Bar(line.name, line.share.estimate, note, colour)


def _with_intervals(bars: Sequence[Bar], shares: Sequence[Share], positions: Sequence[int]) -> go.Figure:
    """Draw bars with their intervals. Each note is placed beyond its interval, whose line would cross it."""
    figure = horizontal_bars(bars)
    errors = {
        "array": [each.high - each.estimate for each in shares],
        "arrayminus": [each.estimate - each.low for each in shares],
        "color": NEUTRAL,
        "width": 3,
    }
    figure.update_traces(error_x=errors, customdata=list(positions), textposition="none", unselected=_UNSELECTED)
    figure.add_scatter(
        x=[each.high for each in shares],
        y=figure.data[0].y,
        customdata=list(positions),
        mode="text",
        text=[f"  {escaped(bar.note)}" for bar in bars],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="none",
        unselected=_UNSELECTED,
    )
    figure.update_xaxes(range=[0, max(0.01, *(each.high for each in shares))], showticklabels=False, showgrid=False)
    height = 20 + row_height(figure.layout.yaxis.ticktext) * len(bars)
    margin = {"t": 0, "b": 0, "r": 10 + 8 * max(len(bar.note) for bar in bars)}
    return figure.update_layout(height=height, margin=margin, showlegend=False)
