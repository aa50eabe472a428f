"""The charts of a check, their captions, and the HTML file that holds a whole evaluation."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.style import (
    ACCEPTED,
    LEGEND_ABOVE,
    NEUTRAL,
    REJECTED,
    Bar,
    escaped,
    horizontal_bars,
    html_page,
    row_height,
    tick_texts,
)
from owl_core.evaluation import wording
from owl_core.evaluation.evaluation import Evaluation
from owl_core.evaluation.health import ClassHealth, Health
from owl_core.preparation import mask
from owl_core.preparation.masking import excerpt
from owl_core.results import threshold_in_words
from owl_core.utils.text import counted

_CELL_WIDTH = 44
_FAINTEST = 0.1  # Keeps a cell of one text apart from the empty ones, at zero.
# From wrong, through empty, to right. Light throughout, so that dark figures read well in either theme.
_SHADES = [(0, "#e08a35"), (0.48, "#fbe3c8"), (0.5, "rgba(139, 147, 161, 0.1)"), (0.52, "#dff0f4"), (1, "#6cbfd0")]

_SHARE_AXIS = {"range": [-0.06, 1.08], "tickformat": ".0%", "fixedrange": True, "automargin": True, "zeroline": False}
_LAYOUT = {"height": 320, "margin": {"l": 0, "r": 10, "t": 50, "b": 0}, "legend": LEGEND_ABOVE}
_GUIDE = {"dash": "dash", "color": NEUTRAL, "width": 2}


def recall_bars(health: Health, limit: int = 20) -> go.Figure:
    """Draw the recall of the `limit` weakest classes."""
    figure = horizontal_bars([_bar(each) for each in health.classes[:limit]])
    return figure.update_xaxes(range=[0, 1], tickformat=".0%", title_text="Recall").update_layout(margin_t=0)


def _bar(health: ClassHealth) -> Bar:
    if health.recall is None:
        return Bar(health.label, 0, "can't be tested", NEUTRAL)
    note = f"{health.recall:.0%} ({health.right:,} of {health.tested:,})"
    return Bar(health.label, health.recall, note, REJECTED if health.is_weak else ACCEPTED)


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
    figure.update_xaxes(_axis("OWL's answer", answers), tickangle=-55)
    figure.update_yaxes(_axis("Should be", truths), autorange="reversed")
    ticks = figure.layout.yaxis.ticktext
    room = max(240, *(70 + 7 * len(line) for tick in ticks for line in tick.split("<br>")))
    return figure.update_layout(
        width=room + _CELL_WIDTH * len(answers),
        height=room * 3 // 4 + row_height(ticks) * len(truths),
        margin={"l": 0, "r": 10, "t": 0, "b": 0},
    )


def _most_confused(pairs: Counter[tuple[str | None, str | None]], limit: int) -> list[str]:
    """Choose the classes to name in the matrix. They are taken in pairs, so that both sides of a mix-up are shown."""
    ranked = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -pairs[pair]))
    labels = dict.fromkeys(label for pair in ranked for label in pair if label is not None)
    return sorted(list(labels)[:limit])


def _axis(title: str, names: list[str]) -> dict[str, object]:
    return {
        "title": {"text": title},
        "tickvals": list(range(len(names))),
        "ticktext": tick_texts(names),
        "ticklabelstandoff": 6,
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
    }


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
    figure.update_xaxes(
        _SHARE_AXIS, title_text=f"Probability of {'a' if evaluation.multi_label else 'the closest'} class"
    )
    return figure.update_yaxes(_SHARE_AXIS, title_text="How often it was right").update_layout(_LAYOUT)


def coverage_and_errors(evaluation: Evaluation) -> go.Figure:
    """Draw coverage and errors against the threshold, and mark the evaluation's own threshold."""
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


_ROWS_SHOWN = 1000
_STYLE = """
.figures { display: grid; gap: 0.9rem; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)) }
.figures > div { padding: 0.8rem 1rem; border: 1px solid #d9dde3; border-radius: 0.5rem }
.figures b { display: block; font-size: 2rem }
table { border-collapse: collapse; width: 100%; font-size: 0.9rem }
th, td { padding: 0.4rem 0.6rem; border-bottom: 1px solid #d9dde3; text-align: left; vertical-align: top }
td { max-width: 16rem; white-space: pre-wrap; overflow-wrap: break-word }
.mistakes td:nth-child(2) { width: 50%; min-width: 20rem }
"""


@dataclass(frozen=True, slots=True)
class Exhibit:
    """A chart of an evaluation, and how to read it."""

    title: str
    caption: str
    draw: Callable[[Evaluation], go.Figure]


def exhibits(evaluation: Evaluation) -> list[Exhibit]:
    """Return the charts that have a meaning for this evaluation. A confusion matrix needs single labels."""
    coverage = "A higher threshold accepts fewer texts, and usually gets fewer of those wrong."
    reliability = "Dots below the line are too sure of themselves. Larger dots hold more texts."
    confusion = "Texts off the diagonal are mistakes. Where there are many classes, only the most confused are named."
    charts = [
        Exhibit("Coverage against errors", coverage, coverage_and_errors),
        Exhibit("Can the probabilities be trusted?", reliability, reliability_plot),
    ]
    return charts if evaluation.multi_label else [*charts, Exhibit("Confusion matrix", confusion, confusion_matrix)]


def evaluation_page(evaluation: Evaluation, title: str) -> str:
    """Return one HTML file with the figures, charts and masked mistakes. It holds Plotly, so it opens offline."""
    parts: list[str | go.Figure] = [f"<p>{escape(wording.scope(evaluation))}</p>"]
    parts += [f'<p class="note">{escape(mask(note))}</p>' for note in evaluation.notes]
    boxes = (f"<div>{f.name}<b>{f.value}</b><small>{f.meaning}</small></div>" for f in wording.figures(evaluation))
    parts.append(f'<div class="figures">{"".join(boxes)}</div>')
    parts.append(f"<p>{escape(wording.macro_scope(evaluation))}</p>")
    if evaluation.has_levels:
        top = evaluation.rolled_up()
        parts.append(_table("Each top-level class", wording.top_level(top), wording.by_class_in_words(top)))
    parts.append(_table("Each class", wording.BY_CLASS, wording.by_class_in_words(evaluation)))
    if evaluation.unknown_labels:
        labels = wording.unknown_labels(evaluation)
        labels = labels.assign(Label=labels["Label"].head(_ROWS_SHOWN).map(mask))
        parts.append(_table("Labels that count as unknown", wording.UNKNOWN_LABELS, labels))
    for exhibit in exhibits(evaluation):
        parts += [f"<h2>{exhibit.title}</h2><p>{exhibit.caption}</p>", exhibit.draw(evaluation)]
    return html_page(title, [*parts, _mistakes(evaluation)], _STYLE)


def _mistakes(evaluation: Evaluation) -> str:
    table = wording.mistakes(evaluation)
    if table.empty:
        return "<h2>No mistakes</h2>"
    texts = table["Text"].head(_ROWS_SHOWN).map(excerpt)
    table = table.assign(Text=texts, Probability=table["Probability"].map(wording.percent))
    caption = "The surest come first. Greetings and signatures are left out, and personal details are masked."
    return _table(counted(len(table), "mistake"), caption, table, "mistakes")


def _table(title: str, caption: str, table: pd.DataFrame, kind: str = "") -> str:
    cut = f" Only the first {_ROWS_SHOWN:,} are listed." if len(table) > _ROWS_SHOWN else ""
    # Not `to_html`, which prints a line break as a backslash and an n.
    rows = [_row("th", table.columns), *(_row("td", row) for row in table.head(_ROWS_SHOWN).itertuples(index=False))]
    return f'<h2>{title}</h2><p>{caption}{cut}</p><div class="scrolls {kind}"><table>{"".join(rows)}</table></div>'


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
