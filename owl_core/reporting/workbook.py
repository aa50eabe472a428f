"""A report's figures as an Excel workbook, with charts that Excel draws and a user can edit."""

import io
from collections.abc import Sequence
from typing import Any

from owl_core.reporting import wording
from owl_core.reporting.report import Comparison, Report

Cell = str | int | float
"""A float is a share."""

_AS_TEXT = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
_CHARTED_LINES, _CHARTED_SERIES = 30, 6
_GRID = {"visible": True, "line": {"color": "#D9D9D9"}}
_TITLE_FONT = {"size": 13}
_LEFT = {"align": "left", "indent": 1}  # The indent keeps a text apart from a number on its left.
_MARKS = {1: "higher", -1: "lower", 0: ""}


def to_workbook(report: Report) -> bytes:
    """Return the contents of an .xlsx file. To leave the texts out, pass `report.without_texts()`."""
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), _AS_TEXT) as book:
        summary = [wording.scope(report), *wording.sentences(report), *report.notes, wording.method(report)]
        _sheet(book, "Summary", [wording.title(report)], [[each] for each in summary], width=90)
        _shares(book, report)
        if report.pairs:
            _pairs(book, report)
        for number, comparison in enumerate(report.comparisons, start=1):
            # A sheet's name is part of its charts' formulas, so it is never a user's text.
            _comparison(book, "Over time" if comparison.over_time else f"Groups {number}", report, comparison)
        if report.subjects:
            subjects: list[list[Cell]] = [[each.name, each.count, *each.typical] for each in report.subjects]
            typical = ["Typical text"] * max(len(each.typical) for each in report.subjects)
            _sheet(book, "New", ["Subject", "Texts", *typical], subjects).set_column(2, 2 + len(typical), 50)
        if report.has_texts:
            texts = [[line.name, text] for line in report.lines for text in line.typical]
            _sheet(book, "Typical texts", ["Subject", "Text"], texts).set_column(1, 1, 90)
    return file.getvalue()


def _sheet(book: Any, name: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], width: int = 36) -> Any:
    sheet = book.add_worksheet(name)
    heading = {"bold": True, "num_format": "@", "text_wrap": True, "valign": "top", "bottom": 1}
    over_texts, over_numbers = book.add_format(heading | _LEFT), book.add_format(heading | {"align": "right"})
    text = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True} | _LEFT)
    share, count = (book.add_format({"num_format": each, "valign": "top"}) for each in ("0.0%", "#,##0"))
    numbers = {place for cells in rows for place, cell in enumerate(cells) if not isinstance(cell, str)}
    sheet.set_column(0, 0, width)
    sheet.set_column(1, len(header), 18)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)  # One page wide, so that printing cuts no row or chart in two.
    sheet.repeat_rows(0)
    for row, cells in enumerate([header, *rows]):
        for place, cell in enumerate(cells):
            if not isinstance(cell, str):
                sheet.write_number(row, place, cell, share if isinstance(cell, float) else count)
            elif cell:
                _write_text(sheet, row, place, cell, text if row else over_numbers if place in numbers else over_texts)
    return sheet


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    """xlsxwriter takes a string between `<r>` and `</r>` for its own markup. In two pieces it is escaped."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, place, text, style)


def _shares(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = []
    for line in report.lines:
        share, low, high = line.share.estimate, line.share.low, line.share.high
        rows.append([line.name, share, low, high, line.parent or "", share - low, high - share])
    sheet = _sheet(book, "Shares", ["Subject", "Share", "At least", "At most", "Part of", "Minus", "Plus"], rows)
    sheet.set_column(1, 6, 11)
    sheet.set_column(4, 4, 24, options={"hidden": not any(line.parent for line in report.lines)})
    charted = min(len(rows), _CHARTED_LINES)
    # LibreOffice draws error bars only if their lengths stand in cells.
    minus, plus = (f"=Shares!${column}$2:${column}${charted + 1}" for column in "FG")
    ranges = {"type": "custom", "minus_values": minus, "plus_values": plus}
    chart = book.add_chart({"type": "bar"})
    chart.add_series(_series("Shares", charted, 1) | {"x_error_bars": ranges, "gap": 50, "fill": {"color": "#8FB4DC"}})
    chart.set_title({"name": "Share of all texts, with its likely range", "name_font": _TITLE_FONT})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True})
    chart.set_x_axis({"num_format": "0%", "min": 0, "major_gridlines": _GRID})
    chart.set_size({"width": 720, "height": 120 + 26 * charted})
    sheet.insert_chart(1, 7, chart, {"x_offset": 20})


def _pairs(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = [
        [*pair.labels, pair.share.estimate, pair.share.low, pair.share.high, pair.by_chance] for pair in report.pairs
    ]
    header = ["Subject", "Together with", "Share", "At least", "At most", "By chance", "Times as often"]
    sheet = _sheet(book, "Pairs", header, rows)
    sheet.set_column(1, 1, 36)
    times = book.add_format({"num_format": "0.0", "valign": "top"} | _LEFT)
    sheet.write_column(1, len(header) - 1, [pair.lift for pair in report.pairs], times)


def _comparison(book: Any, name: str, report: Report, comparison: Comparison) -> None:
    """One sheet has a column for each line, to chart. The next has a row for each share, with its range."""
    groups, lines = comparison.groups, report.lines
    wide: list[list[Cell]] = [[group.name, group.size, *(each.estimate for each in group.shares)] for group in groups]
    sheet = _sheet(book, name, [comparison.by, "Texts", *(line.name for line in lines)], wide, width=24)
    chart = book.add_chart({"type": "line" if comparison.over_time else "column"})
    for at in [at for at, line in enumerate(lines) if line.parent is None][:_CHARTED_SERIES]:
        chart.add_series(_series(name, len(groups), 2 + at))
    chart.set_title({"name": "Share of the most common subjects", "name_font": _TITLE_FONT})
    chart.set_y_axis({"num_format": "0%", "min": 0, "major_gridlines": _GRID})
    chart.set_size({"width": 900, "height": 420})
    sheet.insert_chart(len(groups) + 2, 0, chart)

    long: list[list[Cell]] = [
        [group.name, line.name, group.size, share.estimate, share.low, share.high, _MARKS[mark]]
        for group in groups
        for line, share, mark in zip(lines, group.shares, group.marks, strict=True)
    ]
    header = [comparison.by, "Subject", "Texts in the group", "Share", "At least", "At most", "Stands out"]
    _sheet(book, f"{name}, ranges", header, long, width=24).set_column(1, 1, 36)


def _series(sheet: str, rows: int, column: int) -> dict[str, Any]:
    return {
        "name": [sheet, 0, column],
        "categories": [sheet, 1, 0, rows, 0],
        "values": [sheet, 1, column, rows, column],
    }
