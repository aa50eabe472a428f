"""Functions that turn results into Plotly figures, for the workbench, an HTML file or a notebook."""

from owl_core.charts.answers import probability_bars, standing_strip, text_map
from owl_core.charts.evaluation import (
    confusion_matrix,
    coverage_and_errors,
    evaluation_page,
    exhibits,
    recall_bars,
    reliability_plot,
)
from owl_core.charts.experiments import best_cell, loss_curves, method_dots, sweep_grid, sweep_lines, sweep_page
from owl_core.charts.shares import effect_points, group_bars, sentiment_lines, share_bars, trend_line
from owl_core.charts.style import OUTCOME_TITLES
from owl_core.charts.variables import gain_interval, prediction_shifts, study_figures, study_page

__all__ = [
    "OUTCOME_TITLES",
    "best_cell",
    "confusion_matrix",
    "coverage_and_errors",
    "effect_points",
    "evaluation_page",
    "exhibits",
    "gain_interval",
    "group_bars",
    "loss_curves",
    "method_dots",
    "prediction_shifts",
    "probability_bars",
    "recall_bars",
    "reliability_plot",
    "sentiment_lines",
    "share_bars",
    "standing_strip",
    "study_figures",
    "study_page",
    "sweep_grid",
    "sweep_lines",
    "sweep_page",
    "text_map",
    "trend_line",
]
