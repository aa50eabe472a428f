"""Data → Plotly figure, for the workbench, a report or a notebook."""

from owl_core.charts._curves import loss_curves
from owl_core.charts._map import text_map
from owl_core.charts._methods import method_dots
from owl_core.charts._outcomes import outcome_bars
from owl_core.charts._probabilities import probability_bars
from owl_core.charts._standing import standing_strip
from owl_core.charts._style import shortened
from owl_core.charts._sweep import best_cell, sweep_grid, sweep_lines, sweep_page

__all__ = [
    "best_cell",
    "loss_curves",
    "method_dots",
    "outcome_bars",
    "probability_bars",
    "shortened",
    "standing_strip",
    "sweep_grid",
    "sweep_lines",
    "sweep_page",
    "text_map",
]
