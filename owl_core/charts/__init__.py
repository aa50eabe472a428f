"""Data → Plotly figure, for the workbench, a report or a notebook."""

from owl_core.charts.confidence import coverage_and_errors, reliability_plot
from owl_core.charts.confusion import confusion_matrix
from owl_core.charts.curves import loss_curves
from owl_core.charts.gain import gain_interval, prediction_shifts
from owl_core.charts.map import text_map
from owl_core.charts.methods import method_dots
from owl_core.charts.outcomes import outcome_bars
from owl_core.charts.probabilities import probability_bars
from owl_core.charts.recall import recall_bars
from owl_core.charts.report import EXHIBITS, evaluation_page
from owl_core.charts.standing import standing_strip
from owl_core.charts.study import study_figures, study_page
from owl_core.charts.style import OUTCOME_TITLES, shortened
from owl_core.charts.sweep import best_cell, sweep_grid, sweep_lines, sweep_page

__all__ = [
    "EXHIBITS",
    "OUTCOME_TITLES",
    "best_cell",
    "confusion_matrix",
    "coverage_and_errors",
    "evaluation_page",
    "gain_interval",
    "loss_curves",
    "method_dots",
    "outcome_bars",
    "prediction_shifts",
    "probability_bars",
    "recall_bars",
    "reliability_plot",
    "shortened",
    "standing_strip",
    "study_figures",
    "study_page",
    "sweep_grid",
    "sweep_lines",
    "sweep_page",
    "text_map",
]
