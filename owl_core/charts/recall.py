"""How well each class finds its own examples."""

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, NEUTRAL, REJECTED, Bar, horizontal_bars
from owl_core.review.health import ClassHealth, Health


def recall_bars(health: Health, limit: int = 20) -> go.Figure:
    """Draw the recall of the `limit` weakest classes."""
    figure = horizontal_bars([_bar(each) for each in health.classes[:limit]])
    return figure.update_xaxes(range=[0, 1], tickformat=".0%", title_text="Recall").update_layout(margin_t=0)


def _bar(health: ClassHealth) -> Bar:
    if health.recall is None:
        return Bar(health.label, 0, "can't be tested", NEUTRAL)
    note = f"{health.recall:.0%} ({health.right:,} of {health.tested:,})"
    return Bar(health.label, health.recall, note, REJECTED if health.is_weak else ACCEPTED)
