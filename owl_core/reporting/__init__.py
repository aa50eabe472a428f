"""A report on kept files or any tables, and the files in which it is handed over. See docs/reporting.md."""

from owl_core.reporting.building import build
from owl_core.reporting.census import Pair
from owl_core.reporting.page import to_html
from owl_core.reporting.report import Comparison, Group, Line, Report, Subject
from owl_core.reporting.wording import sentences
from owl_core.reporting.workbook import to_workbook

__all__ = ["Comparison", "Group", "Line", "Pair", "Report", "Subject", "build", "sentences", "to_html", "to_workbook"]
