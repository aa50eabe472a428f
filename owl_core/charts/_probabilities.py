"""How well each class fits one text."""

from itertools import chain

import plotly.graph_objects as go

from owl_core.charts._style import ACCEPTED, NEUTRAL, REJECTED, Bar, horizontal_bars
from owl_core.explanation import ClassScore, Explanation
from owl_core.results import Prediction

_NOTE_REACH = 0.32  # rows, above and below a bar's middle


def probability_bars(explanation: Explanation, limit: int = 8) -> go.Figure:
    """Draw a bar for each of the `limit` likeliest classes, and the threshold across them."""
    prediction = explanation.prediction
    bars = [_bar(score, prediction) for score in explanation.scores[:limit]]
    figure = horizontal_bars(bars)
    figure.update_xaxes(range=[0, 1], tickformat=".0%", title_text="Probability that the text belongs to the class")
    x = prediction.threshold
    figure.add_annotation(x=x, y=1, yref="paper", yanchor="bottom", text=f"threshold {x:.0%}", showarrow=False)
    return figure.update_layout(shapes=_threshold_line(x, bars))


def _threshold_line(x: float, bars: list[Bar]) -> list[go.layout.Shape]:
    """Break the line at each bar that stops short of it, where that bar's note may lie on a narrow screen."""
    gaps = [(row - _NOTE_REACH, row + _NOTE_REACH) for row, bar in enumerate(bars) if bar.value <= x]
    ends = [-0.5, *chain.from_iterable(gaps), len(bars) - 0.5]
    line = {"color": NEUTRAL, "width": 2}
    return [
        go.layout.Shape(type="line", x0=x, x1=x, y0=y0, y1=y1, line=line)
        for y0, y1 in zip(ends[::2], ends[1::2], strict=True)
    ]


def _bar(score: ClassScore, prediction: Prediction) -> Bar:
    chance = f"{score.probability:.0%}"
    if score.label != prediction.best_label:
        return Bar(score.label, score.probability, chance, NEUTRAL)
    if prediction.rejected:
        return Bar(score.label, score.probability, f"{chance} ✕ rejected", REJECTED)
    return Bar(score.label, score.probability, f"{chance} ✓ accepted", ACCEPTED)
