"""The charts of texts: one text's probabilities, its place within a class, and a map of many texts."""

from itertools import chain
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.style import (
    NEUTRAL,
    OUTCOME_COLOURS,
    OUTCOME_TITLES,
    REJECTED,
    Bar,
    escaped,
    horizontal_bars,
    tick_texts,
)
from owl_core.decision.explanation import ClassScore, Explanation, Standing
from owl_core.results import Outcome, Prediction, threshold_in_words
from owl_core.utils.text import shortened

_NOTE_REACH = 0.32  # rows, above and below a bar's middle

_GOLDEN_RATIO = 0.618  # Its multiples scatter the dots evenly, and the same way each time.
_SYMBOLS: dict[Outcome, str] = {"accepted": "diamond", "unsure": "square", "unknown": "x"}


def probability_bars(explanation: Explanation, limit: int = 8) -> go.Figure:
    """Draw a bar for each of the `limit` likeliest classes, the threshold across them, and last the chance of none."""
    prediction = explanation.prediction
    bars = [_bar(score, prediction) for score in explanation.scores[: max(limit, len(prediction.labels))]]
    figure = horizontal_bars([*bars, _no_class(prediction)])
    figure.update_xaxes(range=[0, 1], tickformat=".0%", title_text="Probability that the text belongs to the class")
    x = prediction.threshold
    text = f"threshold {threshold_in_words(x)}"
    figure.add_annotation(x=x, y=1, yref="paper", yanchor="bottom", text=text, showarrow=False)
    return figure.update_layout(shapes=_threshold_line(x, bars))


def _threshold_line(x: float, bars: list[Bar]) -> list[go.layout.Shape]:
    """Draw the threshold's line, with a gap at each shorter bar, whose note it would cross on a narrow screen."""
    gaps = [(row - _NOTE_REACH, row + _NOTE_REACH) for row, bar in enumerate(bars) if bar.value <= x]
    ends = [-0.5, *chain.from_iterable(gaps), len(bars) - 0.5]
    line = {"color": NEUTRAL, "width": 2}
    return [
        go.layout.Shape(type="line", x0=x, x1=x, y0=y0, y1=y1, line=line)
        for y0, y1 in zip(ends[::2], ends[1::2], strict=True)
    ]


def _bar(score: ClassScore, prediction: Prediction) -> Bar:
    chance, outcome = f"{score.probability:.0%}", prediction.outcome
    if score.label not in (prediction.best_label, *prediction.labels):
        return Bar(score.label, score.probability, chance, NEUTRAL)
    if outcome == "unknown":
        return Bar(score.label, score.probability, f"{chance} closest", NEUTRAL)
    return Bar(score.label, score.probability, f"{chance} {OUTCOME_TITLES[outcome].lower()}", OUTCOME_COLOURS[outcome])


def _no_class(prediction: Prediction) -> Bar:
    """Return the bar for no class. It is hollow unless it is the answer, so that it isn't taken for a class."""
    name, chance = "None of your classes", prediction.unknown_probability
    if prediction.outcome == "unknown":
        return Bar(name, chance, f"{chance:.0%} {OUTCOME_TITLES['unknown'].lower()}", REJECTED)
    return Bar(name, chance, f"{chance:.0%}", NEUTRAL, hollow=True)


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
