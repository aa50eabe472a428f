"""Estimate the classes' shares in kept files or tables, and write the report to hand over. See docs/reporting.md."""

from owl_core.reporting.building import build
from owl_core.reporting.page import to_html
from owl_core.reporting.quotes import swap_quotes
from owl_core.reporting.report import Breakdown, Group, Line, Report, Subject
from owl_core.reporting.shares import Pair
from owl_core.reporting.wording import sentences
from owl_core.reporting.workbook import to_workbook

__all__ = [
    "Breakdown",
    "Group",
    "Line",
    "Pair",
    "Report",
    "Subject",
    "build",
    "sentences",
    "swap_quotes",
    "to_html",
    "to_workbook",
]
