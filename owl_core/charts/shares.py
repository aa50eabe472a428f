"""The charts of a report. Each bar and point has the position of its line or group as its `customdata`."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from owl_core.charts.style import (
    ACCEPTED,
    BAND,
    CRITICISM,
    LEGEND_ABOVE,
    NEUTRAL,
    REJECTED,
    Bar,
    escaped,
    horizontal_bars,
    row_height,
)
from owl_core.reporting import Breakdown, Effect, Group, Line, Split
from owl_core.reporting.wording import SIGNS, effect_name, effect_size, split_with_intervals, with_interval
from owl_core.results import Share
from owl_core.utils.text import counted

_MOST_TICKS, _LEGEND_HEIGHT = 6, 34
_REST, _CLEAR = "rgba(139, 147, 161, 0.35)", "rgba(0, 0, 0, 0)"
_CHILD = "rgba(43, 147, 168, 0.35)"  # A tint of its parent's colour, on which the grey interval shows in both themes.
_UNSELECTED = {"marker": {"opacity": 0.5}, "textfont": {"color": NEUTRAL}}  # Plotly would fade them out of sight.

_KINDS = {
    0: ("Within chance", NEUTRAL, "circle-open"),
    1: ("Higher rating", ACCEPTED, "triangle-up"),
    -1: ("Lower rating", CRITICISM, "triangle-down"),
}


def share_bars(lines: Sequence[Line], limit: int = 30, *, filled: bool = False) -> go.Figure:
    """Draw the first `limit` lines, and the last, which is no class.

    Beside each stands its count in the coded file, or in the one whose unsure rows are `filled` in.
    """
    shown = [at for at in range(len(lines)) if at < limit or at == len(lines) - 1]
    bars = [_line_bar(lines[at], filled) for at in shown]
    figure = _with_intervals(bars, [lines[at].share for at in shown], shown)
    _draw_splits(figure, [lines[at].sentiment for at in shown])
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
    figure = _with_intervals(bars, [each.shares[line] for each in groups], range(len(groups)))
    _draw_splits(figure, [None if each.is_small else each.sentiment(line) for each in groups])
    return figure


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
    return _over_time(figure, breakdown).update_layout(showlegend=False)


def sentiment_lines(breakdown: Breakdown, line: int) -> go.Figure:
    """Draw a line's praise and criticism in each period that has enough of its texts, with their intervals."""
    drawn = [(each, split) for each in breakdown.groups if (split := each.sentiment(line))]
    figure = go.Figure()
    for name, shares, colour, symbol in (
        ("Praise", [split.praised for _, split in drawn], ACCEPTED, "triangle-up"),
        ("Criticism", [split.faulted for _, split in drawn], CRITICISM, "triangle-down"),
    ):
        figure.add_scatter(
            name=name,
            x=[each.start for each, _ in drawn],
            y=[each.estimate for each in shares],
            error_y=_errors(shares) | {"color": colour, "thickness": 1},
            mode="lines+markers",
            marker={"color": colour, "symbol": symbol, "size": 10},
            hovertext=[f"{each.name}: {split_with_intervals(split)} of {split.size:,}" for each, split in drawn],
            hoverinfo="text",
        )
    return _over_time(figure, breakdown).update_layout(legend=LEGEND_ABOVE, margin_t=_LEGEND_HEIGHT)


def _over_time(figure: go.Figure, breakdown: Breakdown) -> go.Figure:
    groups = breakdown.groups
    if breakdown.by not in ("day", "week"):  # Plotly's own ticks would name days within these periods.
        named = groups[:: -(-len(groups) // _MOST_TICKS)]
        figure.update_xaxes(tickvals=[each.start for each in named], ticktext=[each.name for each in named])
    figure.update_xaxes(fixedrange=True).update_yaxes(tickformat=".1~%", rangemode="tozero", fixedrange=True)
    return figure.update_layout(height=280, margin={"l": 0, "r": 10, "t": 10, "b": 0})


def _group_note(group: Group, line: int) -> str:
    return f"{SIGNS[group.marks[line]]} {with_interval(group.shares[line])} of {group.size:,}".strip()


def _line_bar(line: Line, filled: bool) -> Bar:
    colour = REJECTED if line.label is None else _CHILD if line.parent else ACCEPTED
    note = f"{with_interval(line.share)} · {line.filled_count if filled else line.count:,} coded"
    return Bar(line.name, line.share.estimate, note, colour)


def _errors(shares: Sequence[Share]) -> dict[str, object]:
    return {
        "array": [each.high - each.estimate for each in shares],
        "arrayminus": [each.estimate - each.low for each in shares],
        "color": NEUTRAL,
        "width": 3,
    }


def _draw_splits(figure: go.Figure, splits: Sequence[Split | None]) -> None:
    """Draw each bar that has a split in three parts: its praise, its mixed and neutral texts, and its criticism."""
    whole, drawn = figure.data[0], {at: split for at, split in enumerate(splits) if split}
    if not drawn:
        return
    lengths = np.array([whole.x[at] for at in drawn])
    praise, criticism = (
        lengths * np.array([(each.praised.estimate, each.faulted.estimate) for each in drawn.values()]).T
    )
    figure.update_traces(showlegend=False)
    for name, start, end, marker in (
        ("Praise", 0 * lengths, praise, {"color": ACCEPTED}),
        ("Mixed or neutral", praise, lengths - criticism, {"color": _REST}),
        ("Criticism", lengths - criticism, lengths, {"color": CRITICISM, "pattern": {"shape": "\\", "solidity": 0.75}}),
    ):
        figure.add_bar(
            name=name,
            orientation="h",
            base=start.tolist(),
            x=(end - start).tolist(),
            y=[whole.y[at] for at in drawn],
            marker=marker | {"line_width": 0},
            hoverinfo="skip",
            unselected={"marker": {"opacity": 1}},
        )
    # The whole bar keeps only its interval, and is drawn last so that the parts don't hide that.
    colours = [_CLEAR if split else colour for colour, split in zip(whole.marker.color, splits, strict=True)]
    hints = [
        f"{hint}<br>{split_with_intervals(split)}" if split else hint
        for hint, split in zip(whole.hovertext, splits, strict=True)
    ]
    whole.update(marker_color=colours, marker_line_width=[0 if split else 1.5 for split in splits], hovertext=hints)
    figure.data = (*figure.data[2:], *figure.data[:2])
    figure.update_yaxes(categoryorder="array", categoryarray=whole.y)
    figure.update_layout(barmode="overlay", showlegend=True, legend=LEGEND_ABOVE | {"itemclick": False})
    figure.update_layout(height=figure.layout.height + _LEGEND_HEIGHT, margin_t=_LEGEND_HEIGHT)


def _with_intervals(bars: Sequence[Bar], shares: Sequence[Share], positions: Sequence[int]) -> go.Figure:
    """Draw bars with their intervals. Each note is placed beyond its interval, whose line would cross it."""
    figure = horizontal_bars(bars)
    figure.update_traces(
        error_x=_errors(shares), customdata=list(positions), textposition="none", unselected=_UNSELECTED
    )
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
