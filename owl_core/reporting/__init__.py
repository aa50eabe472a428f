"""Estimate the classes' shares in kept files or tables, and write the report to hand over. See docs/reporting.md."""

from owl_core.reporting.building import build
from owl_core.reporting.census import Pair
from owl_core.reporting.page import to_html
from owl_core.reporting.quotes import swap_quotes
from owl_core.reporting.report import Breakdown, Effect, Estimate, Group, Line, Rated, Ratings, Report, Split, Subject
from owl_core.reporting.wording import sentences
from owl_core.reporting.workbook import to_workbook

__all__ = [
    "Breakdown",
    "Effect",
    "Estimate",
    "Group",
    "Line",
    "Pair",
    "Rated",
    "Ratings",
    "Report",
    "Split",
    "Subject",
    "build",
    "sentences",
    "swap_quotes",
    "to_html",
    "to_workbook",
]
