"""Which classes are taken for which."""

from collections import Counter

import numpy as np
import plotly.graph_objects as go

from owl_core.charts.style import escaped, tick_text
from owl_core.review.evaluation import Evaluation
from owl_core.utils.text import counted

_NAME_LENGTH = 24
_CELL_HEIGHT = 26
_FAINTEST = 0.1  # Keeps a cell of one text apart from the empty ones, at zero.
# From wrong, through empty, to right. Light throughout, so that dark figures read well in either theme.
_SHADES = [(0, "#e08a35"), (0.48, "#fbe3c8"), (0.5, "rgba(139, 147, 161, 0.1)"), (0.52, "#dff0f4"), (1, "#6cbfd0")]


def confusion_matrix(evaluation: Evaluation, limit: int = 15) -> go.Figure:
    """Count texts by true class and answer. Past the `limit` most confused classes, the rest share a row and column."""
    pairs = Counter(evaluation.confusion())
    shown = _most_confused(pairs, limit)
    others = len({label for pair in pairs for label in pair} - {None, *shown})
    names = [*shown, counted(others, "other class")] if others else shown
    truths, answers = [*names, "No class"], [*names, "✕ Rejected"]

    position = {label: at for at, label in enumerate(shown)} | {None: len(names)}
    counts, wrong = np.zeros((2, len(truths), len(answers)), dtype=np.int64)
    for (truth, answer), count in pairs.items():
        cell = position.get(truth, len(shown)), position.get(answer, len(shown))
        counts[cell] += count
        wrong[cell] += count * (truth != answer)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = np.sign(counts) * np.where(2 * wrong > counts, -1, 1) * (_FAINTEST + (1 - _FAINTEST) * shares)

    cells = go.Heatmap(
        z=shades.tolist(),
        text=[[f"{count:,}" if count else "" for count in row] for row in counts],
        texttemplate="%{text}",
        textfont={"size": 12, "color": "#10262b"},
        hovertext=[
            [
                escaped(f"{truth} → {answer}: {counts[y, x]:,}, {wrong[y, x]:,} wrong")
                for x, answer in enumerate(answers)
            ]
            for y, truth in enumerate(truths)
        ],
        hoverinfo="text",
    )
    figure = go.Figure(cells.update(colorscale=_SHADES, zmin=-1, zmax=1, showscale=False, xgap=2, ygap=2))
    figure.update_xaxes(_axis("OWL's answer", answers), tickangle=-40)
    figure.update_yaxes(_axis("Should be", truths), autorange="reversed")
    return figure.update_layout(height=150 + _CELL_HEIGHT * len(truths), margin={"l": 0, "r": 10, "t": 0, "b": 0})


def _most_confused(pairs: Counter[tuple[str | None, str | None]], limit: int) -> list[str]:
    """Take classes pair by pair, commonest mistake first, so that both sides of a mix-up are shown."""
    ranked = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -pairs[pair]))
    labels = dict.fromkeys(label for pair in ranked for label in pair if label is not None)
    return sorted(list(labels)[:limit])


def _axis(title: str, names: list[str]) -> dict[str, object]:
    return {
        "title": {"text": title},
        "tickvals": list(range(len(names))),
        "ticktext": [tick_text(name, _NAME_LENGTH) for name in names],
        "ticklabelstandoff": 6,
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
    }
