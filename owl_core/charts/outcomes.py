"""Where a batch of texts went."""

from collections.abc import Mapping

import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, NEUTRAL, OUTCOME_TITLES, REJECTED, UNSURE, Bar, horizontal_bars
from owl_core.utils.text import counted


def outcome_bars(accepted: Mapping[str, int], unsure: int, unknown: int, limit: int = 15) -> go.Figure:
    """Count the unsure and the unknown texts, those of the `limit` commonest classes, and all others together."""
    ranked = sorted(accepted.items(), key=lambda item: (-item[1], item[0]))

    bars = [
        Bar(OUTCOME_TITLES["unsure"], unsure, f"{unsure:,} to check", UNSURE),
        Bar(OUTCOME_TITLES["unknown"], unknown, f"{unknown:,} in no class", REJECTED),
    ]
    bars += [Bar(label, count, f"{count:,}", ACCEPTED) for label, count in ranked[:limit]]
    if rest := [count for _, count in ranked[limit:]]:
        bars.append(Bar(counted(len(rest), "other class"), sum(rest), f"{sum(rest):,}", NEUTRAL))
    figure = horizontal_bars(bars).update_xaxes(visible=False)
    return figure.update_layout(height=20 + 22 * len(bars), margin={"t": 0, "b": 0})
