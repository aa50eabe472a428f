"""The charts' colours, labels and bars, and the HTML file that holds charts.

No text has a colour of its own, so that every chart follows the light or dark theme.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from os.path import commonprefix
from textwrap import wrap

import plotly.graph_objects as go

from owl_core.reporting.page import html_document
from owl_core.results import Outcome
from owl_core.utils.text import shortened

ACCEPTED = "#2b93a8"
UNSURE = "#9670d6"
REJECTED = "#d9822b"
NEUTRAL = "#8b93a1"
CRITICISM = "#d1495b"
BAND = "rgba(43, 147, 168, 0.2)"
LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "top", "yref": "container"}
OUTCOME_COLOURS: dict[Outcome, str] = {"accepted": ACCEPTED, "unsure": UNSURE, "unknown": REJECTED}
OUTCOME_TITLES: dict[Outcome, str] = {"accepted": "✓ Accepted", "unsure": "? Unsure", "unknown": "✕ Unknown"}

_NAME_LENGTH = 72
_NARROW, _WIDE = 26, 36  # Letters in a line of a name. Beside a wide one, a phone has no room for a bar.
_ROW_HEIGHT, _LINE_HEIGHT = 26, 16
_PATTERNS = {UNSURE: "|", REJECTED: "/"}
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "#": "&#35;"})

_CONFIG = {"displaylogo": False, "showSendToCloud": False}  # That button uploads the chart, class names and all.
_NO_REQUESTS = "default-src 'unsafe-inline' data: blob:"
_STYLE = ".scrolls { overflow-x: auto }"


def escaped(text: str) -> str:
    """Keep Plotly from reading a user's text as HTML or TeX, and Streamlit from taking “#000001” for a colour."""
    return text.translate(_ENTITIES)


def tick_texts(names: Sequence[str], width: int = _WIDE) -> list[str]:
    """Wrap names for an axis. Very long ones keep the words that tell them apart, or failing that are numbered."""
    texts, uses = [], Counter[str]()
    for name in names:
        text = name if len(name) <= _NAME_LENGTH else _cut(name, names)
        uses[text] += 1
        texts.append(_wrapped(text if uses[text] == 1 or text == name else f"{text} ({uses[text]})", width))
    return texts


def row_height(ticks: Iterable[str]) -> int:
    """Return the pixels that give the tallest of some `tick_texts` a row of its own."""
    return _ROW_HEIGHT + _LINE_HEIGHT * max((tick.count("<br>") for tick in ticks), default=0)


def _cut(name: str, names: Sequence[str]) -> str:
    shared = max((len(commonprefix([name, other])) for other in names if other != name), default=0)  # noqa: RUF071
    third, room = _NAME_LENGTH // 3, 2 * _NAME_LENGTH // 3 - 1
    if shared < _NAME_LENGTH // 2:
        return f"{name[:room]}…{name[-third:]}"
    first_word_of_its_own = max(name.rfind(" ", 0, shared) + 1, shared - third)
    return f"{name[:third]}…{shortened(name[min(first_word_of_its_own, len(name) - room) :], room)}"


def _wrapped(text: str, width: int) -> str:
    """Wrap a name for an axis. Lines are widened if that saves one, since an extra line heightens every row."""
    layouts = (wrap(text, each) for each in count(width))
    return "<br>".join(map(escaped, next(lines for lines in layouts if len(lines) <= -(-len(text) // width))))


@dataclass(frozen=True, slots=True)
class Bar:
    """One bar. `name` and `note` are plain text. `UNSURE` always comes with bands, `REJECTED` with hatching."""

    name: str
    value: float
    note: str
    colour: str
    hollow: bool = False


def horizontal_bars(bars: Sequence[Bar]) -> go.Figure:
    """Draw named bars from the top down, each with its note at its end."""
    # The categories are positions, since two names may look the same once shortened.
    rows, names = [str(position) for position in range(len(bars))], tick_texts([bar.name for bar in bars], _NARROW)
    height = row_height(names)
    figure = go.Figure(
        go.Bar(
            orientation="h",
            x=[bar.value for bar in bars],
            y=rows,
            text=[escaped(bar.note) for bar in bars],
            textposition="outside",
            cliponaxis=False,
            hovertext=[escaped(f"{bar.name}: {bar.note}") for bar in bars],
            hoverinfo="text",
            marker_color=["rgba(0,0,0,0)" if bar.hollow else bar.colour for bar in bars],
            marker_line={"color": [bar.colour for bar in bars], "width": 1.5},
            marker_pattern={"shape": [_PATTERNS.get(bar.colour, "") for bar in bars], "solidity": 0.6},
        )
    )
    figure.update_yaxes(
        type="category",
        tickvals=rows,
        ticktext=names,
        tickfont_size=13 if height == _ROW_HEIGHT else 12,
        ticklabelstandoff=6,
        autorange="reversed",
        automargin=True,
        fixedrange=True,
    )
    figure.update_xaxes(automargin=True, fixedrange=True)
    return figure.update_layout(
        height=80 + height * len(bars),
        margin={"l": 0, "r": 110, "t": 26, "b": 54},
        bargap=1 - 0.7 * _ROW_HEIGHT / height,
        font_size=13,
        minreducedwidth=40,
    )


def html_page(title: str, parts: Iterable[str | go.Figure], style: str = "") -> str:
    """Put pieces of HTML and charts under a plain-text title. The first chart carries Plotly for them all."""
    body, script = [], True
    for part in parts:
        if isinstance(part, str):
            body.append(part)
        else:
            chart = part.update_layout(template="plotly_white")
            drawing = chart.to_html(full_html=False, include_plotlyjs=script, config=_CONFIG)
            body.append(f'<div class="scrolls">{drawing}</div>')
            script = False
    return html_document(title, body, _STYLE + style, _NO_REQUESTS)
