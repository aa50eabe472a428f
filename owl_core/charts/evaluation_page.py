"""An evaluation's charts with their captions, and the whole of it as one HTML file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape

import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.evaluation import confusion_matrix, coverage_and_errors, reliability_plot
from owl_core.charts.style import html_page
from owl_core.evaluation import wording
from owl_core.evaluation.evaluation import Evaluation
from owl_core.utils.text import counted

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
    needs_single_labels: bool = False


_EXHIBITS = (
    Exhibit(
        "Coverage against errors",
        "A higher threshold accepts fewer texts, and usually gets fewer of those wrong.",
        coverage_and_errors,
    ),
    Exhibit(
        "Can the probabilities be trusted?",
        "Dots below the line are too sure of themselves. Larger dots hold more texts.",
        reliability_plot,
    ),
    Exhibit(
        "Confusion matrix",
        "Texts off the diagonal are mistakes. Where there are many classes, only the most confused are named.",
        confusion_matrix,
        needs_single_labels=True,
    ),
)


def exhibits(evaluation: Evaluation) -> list[Exhibit]:
    """Return the charts that have a meaning for this evaluation."""
    return [each for each in _EXHIBITS if not (each.needs_single_labels and evaluation.multi_label)]


def evaluation_page(evaluation: Evaluation, title: str) -> str:
    """Return one HTML file with the figures, charts and mistakes. Plotly is inside it, so it opens offline."""
    parts: list[str | go.Figure] = [f"<p>{escape(wording.scope(evaluation))}</p>"]
    parts += [f'<p class="note">{escape(note)}</p>' for note in evaluation.notes]
    parts.append(f'<div class="figures">{"".join(map(_figure, wording.figures(evaluation)))}</div>')
    parts.append(f"<p>{escape(wording.macro_scope(evaluation))}</p>")
    if evaluation.has_levels:
        top = evaluation.rolled_up()
        parts.append(_table("Each top-level class", wording.top_level(top), wording.by_class_in_words(top)))
    parts.append(_table("Each class", wording.BY_CLASS, wording.by_class_in_words(evaluation)))
    if evaluation.unknown_labels:
        parts.append(_table("Labels that count as unknown", wording.UNKNOWN_LABELS, wording.unknown_labels(evaluation)))
    for exhibit in exhibits(evaluation):
        parts += [f"<h2>{exhibit.title}</h2><p>{exhibit.caption}</p>", exhibit.draw(evaluation)]
    return html_page(title, [*parts, _mistakes(evaluation)], _STYLE)


def _figure(figure: wording.Figure) -> str:
    return f"<div>{figure.name}<b>{figure.value}</b><small>{figure.meaning}</small></div>"


def _mistakes(evaluation: Evaluation) -> str:
    table = wording.mistakes(evaluation)
    if table.empty:
        return "<h2>No mistakes</h2>"
    table = table.assign(Probability=table["Probability"].map(wording.percent))
    return _table(counted(len(table), "mistake"), "The surest come first.", table, "mistakes")


def _table(title: str, caption: str, table: pd.DataFrame, kind: str = "") -> str:
    cut = f" Only the first {_ROWS_SHOWN:,} are listed." if len(table) > _ROWS_SHOWN else ""
    # Not `to_html`, which prints a line break as a backslash and an n.
    rows = [_row("th", table.columns), *(_row("td", row) for row in table.head(_ROWS_SHOWN).itertuples(index=False))]
    return f'<h2>{title}</h2><p>{caption}{cut}</p><div class="scrolls {kind}"><table>{"".join(rows)}</table></div>'


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
