"""The shell of an HTML file that opens offline."""

from collections.abc import Iterable
from html import escape

import plotly.graph_objects as go

_CONFIG = {"displaylogo": False, "showSendToCloud": False}  # That button uploads the chart, class names and all.
_NO_REQUESTS = "default-src 'unsafe-inline' data: blob:"
_STYLE = """
body { font-family: system-ui, sans-serif; color: #1d2733; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.5rem 0 0 }
p, small { color: #566170 }
"""


def html_page(title: str, parts: Iterable[str | go.Figure], style: str = "") -> str:
    """Put pieces of HTML and charts under a plain-text title. The first chart carries Plotly for them all."""
    body, script = [f"<h1>{escape(title)}</h1>"], True
    for part in parts:
        if isinstance(part, str):
            body.append(part)
        else:
            chart = part.update_layout(template="plotly_white")
            body.append(chart.to_html(full_html=False, include_plotlyjs=script, config=_CONFIG))
            script = False
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_REQUESTS}">'
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style><body>{''.join(body)}</body></html>"
    )
