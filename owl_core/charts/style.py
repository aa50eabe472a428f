"""What the charts share, and the HTML file around them. No text has a colour of its own, so each follows its theme."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from os.path import commonprefix

import plotly.graph_objects as go

from owl_core.results import Outcome

ACCEPTED = "#2b93a8"
UNSURE = "#9670d6"
REJECTED = "#d9822b"
NEUTRAL = "#8b93a1"
LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "top", "yref": "container"}
OUTCOME_COLOURS: dict[Outcome, str] = {"accepted": ACCEPTED, "unsure": UNSURE, "unknown": REJECTED}
OUTCOME_TITLES: dict[Outcome, str] = {"accepted": "✓ Accepted", "unsure": "? Unsure", "unknown": "✕ Unknown"}

_NAME_LENGTH = 26  # With a longer one, a phone has no room for the bar.
_BAR_HEIGHT = 26
_PATTERNS = {UNSURE: "|", REJECTED: "/"}
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "#": "&#35;"})

_CONFIG = {"displaylogo": False, "showSendToCloud": False}  # That button uploads the chart, class names and all.
_NO_REQUESTS = "default-src 'unsafe-inline' data: blob:"
_STYLE = """
body { font-family: system-ui, sans-serif; color: #1d2733; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.5rem 0 0 }
.scrolls { overflow-x: auto }
p, small { color: #566170 }
"""


def escaped(text: str) -> str:
    """Keep Plotly from reading a user's text as HTML or TeX, and Streamlit from taking “#000001” for a colour."""
    return text.translate(_ENTITIES)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def tick_texts(names: Sequence[str], length: int) -> list[str]:
    """Fit names to an axis, keeping the words that tell them apart. Any that still look alike are numbered."""
    texts, uses = [], Counter[str]()
    for name in names:
        text = name if len(name) <= length else _cut(name, names, length)
        uses[text] += 1
        texts.append(escaped(text if uses[text] == 1 or text == name else f"{text} ({uses[text]})"))
    return texts


def _cut(name: str, names: Sequence[str], length: int) -> str:
    shared = max((len(commonprefix([name, other])) for other in names if other != name), default=0)  # noqa: RUF071
    third = length // 3
    if shared < length // 2:
        return f"{name[: length - third - 1]}…{name[-third:]}"
    room = length - third - 1
    first_word_of_its_own = max(name.rfind(" ", 0, shared) + 1, shared - third)
    return f"{name[:third]}…{shortened(name[min(first_word_of_its_own, len(name) - room) :], room)}"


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
    rows = [str(position) for position in range(len(bars))]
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
        ticktext=tick_texts([bar.name for bar in bars], _NAME_LENGTH),
        tickfont_size=13,
        ticklabelstandoff=6,
        autorange="reversed",
        automargin=True,
        fixedrange=True,
    )
    figure.update_xaxes(automargin=True, fixedrange=True)
    return figure.update_layout(
        height=80 + _BAR_HEIGHT * len(bars),
        margin={"l": 0, "r": 110, "t": 26, "b": 54},
        bargap=0.3,
        font_size=13,
        minreducedwidth=40,
    )


def html_page(title: str, parts: Iterable[str | go.Figure], style: str = "") -> str:
    """Put pieces of HTML and charts under a plain-text title. The first chart carries Plotly for them all."""
    body, script = [f"<h1>{escape(title)}</h1>"], True
    for part in parts:
        if isinstance(part, str):
            body.append(part)
        else:
            chart = part.update_layout(template="plotly_white")
            drawing = chart.to_html(full_html=False, include_plotlyjs=script, config=_CONFIG)
            body.append(f'<div class="scrolls">{drawing}</div>')
            script = False
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_REQUESTS}">'
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style><body>{''.join(body)}</body></html>"
    )
