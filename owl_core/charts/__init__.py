"""Data → Plotly figure, for the workbench, a report or a notebook."""

from owl_core.charts._outcomes import outcome_bars
from owl_core.charts._probabilities import probability_bars
from owl_core.charts._style import shortened

__all__ = ["outcome_bars", "probability_bars", "shortened"]
