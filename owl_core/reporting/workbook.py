"""A report's figures as an Excel workbook, with charts that Excel draws and a user can edit."""

import io
import math
import textwrap
from collections.abc import Container, Sequence
from typing import Any
from unicodedata import east_asian_width

from owl_core.reporting import wording
from owl_core.reporting.report import Breakdown, Estimate, Ratings, Report, Split
from owl_core.reporting.tabulating import coded_counts, movements, rated
from owl_core.reporting.wording import DIRECTIONS
from owl_core.results import Share

Cell = str | int | float
"""The value of a cell. A float is written as a percentage."""

_AS_TEXT = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
_CHARTED_LINES, _CHARTED_SERIES = 30, 6
_GRID = {"visible": True, "line": {"color": "#D9D9D9"}}
_TITLE_FONT = {"size": 13}
_LEFT = {"align": "left", "indent": 1}  # The indent keeps a text apart from a number on its left.
_NAME, _NUMBER, _GROUP, _TEXT = 36, 12, 24, 90  # The widths of columns, in characters.
_LINE_HEIGHT, _MOST_HEIGHT = 15, 409  # In points. Excel allows no higher row.
_LIMITS = ("Lower 95% limit", "Upper 95% limit")
_SPLIT = ("Texts with the subject", "Praise", *_LIMITS, "Criticism", *_LIMITS)
_PRAISE, _REST, _CRITICISM = "#2B93A8", "#C9CED6", "#D1495B"
_MOVES = {1: "rose", -1: "fell", 0: ""}


def to_workbook(report: Report) -> bytes:
    """Return the contents of an .xlsx file. To leave the texts out, pass `report.without_texts()`."""
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), _AS_TEXT) as book:
        summary = [wording.scope(report), report.comment.strip(), *wording.sentences(report), *report.notes]
        summary += [wording.sentiment_caption(report)] if report.has_sentiments else []
        summary += [wording.effects_caption(report, report.ratings)] if report.ratings else []
        summary += [wording.why_counts_differ(report), wording.method(report)]
        _sheet(book, "Summary", [wording.title(report)], [[each] for each in summary if each], [_TEXT])
        if report.change:
            _change(book, report, report.change)
        if report.subjects:
            _news(book, report)
        _shares(book, report)
        if report.has_sentiments:
            _sentiments(book, report)
        if report.ratings:
            _ratings(book, report, report.ratings)
        if report.ratings and report.ratings.effects:
            _effects(book, report.ratings)
        if report.pairs:
            _pairs(book, report)
        for number, breakdown in enumerate(report.comparisons, start=1):
            # A sheet's name is part of its charts' formulas, so it is never a user's text.
            _breakdown(book, "Over time" if breakdown.over_time else f"Groups {number}", report, breakdown)
        if texts := [[line.name, text] for line in report.lines for text in line.typical]:
            _sheet(book, "Typical texts", ["Subject", "Text"], texts, [_NAME, _TEXT])
    return file.getvalue()


def _sheet(
    book: Any,
    name: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    widths: Sequence[int],
    points: Container[int] = (),
) -> Any:
    """Write a table. The columns at the positions `points` hold plain numbers instead of percentages."""
    sheet = book.add_worksheet(name)
    heading = {"bold": True, "num_format": "@", "text_wrap": True, "valign": "top", "bottom": 1}
    over_texts, over_numbers = book.add_format(heading | _LEFT), book.add_format(heading | {"align": "right"})
    text = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True} | _LEFT)
    share, count, plain = (book.add_format({"num_format": each, "valign": "top"}) for each in ("0.0%", "#,##0", "0.00"))
    numbers = {place for cells in rows for place, cell in enumerate(cells) if not isinstance(cell, str)}
    for place, width in enumerate(widths):
        sheet.set_column(place, place, width)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)  # One page wide, so that printing cuts no row or chart in two.
    sheet.repeat_rows(0)
    for row, cells in enumerate([header, *rows]):
        # LibreOffice doesn't fit a row to its wrapped texts, and draws them over the next row.
        lines = max(_lines(cell, width) for cell, width in zip(cells, widths, strict=False))
        sheet.set_row(row, min(lines * _LINE_HEIGHT, _MOST_HEIGHT))
        for place, cell in enumerate(cells):
            if not isinstance(cell, str):
                sheet.write_number(
                    row, place, cell, plain if place in points else share if isinstance(cell, float) else count
                )
            elif cell:
                _write_text(sheet, row, place, cell, text if row else over_numbers if place in numbers else over_texts)
    return sheet


def _lines(cell: Cell, width: int) -> int:
    """Estimate how many lines a cell wraps to. A Chinese or Japanese character is as wide as two letters."""
    if not isinstance(cell, str):
        return 1
    letters = "".join("xx" if east_asian_width(char) in ("W", "F") else char for char in cell)
    return sum(len(textwrap.wrap(line, width - 2)) or 1 for line in letters.split("\n"))


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    """Write a text as it is. xlsxwriter takes one between `<r>` and `</r>` for markup, unless it is cut in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, place, text, style)


def _change(book: Any, report: Report, change: Breakdown) -> None:
    moved = movements(report)
    rows: list[list[Cell]] = [
        [each.line.name, *_with_range(each.before), *_with_range(each.now), _MOVES[each.mark]] for each in moved
    ]
    ranges = [name for group in change.groups for name in (f"Share in {group.name}", *_LIMITS)]
    header = ["Subject", *ranges, "Beyond chance", "Change in points"]
    sheet = _sheet(book, "Change", header, rows, [_NAME, *[_NAME // 2, _NUMBER, _NUMBER] * 2, *[_NAME // 2] * 2])
    signed = book.add_format({"num_format": "+0.0;-0.0;0.0", "valign": "top"} | _LEFT)
    sheet.write_column(1, len(header) - 1, [each.points for each in moved], signed)


def _with_range(share: Share | Estimate) -> list[Cell]:
    return [share.estimate, share.low, share.high]


def _news(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = [[each.name, each.count, *each.typical] for each in report.subjects]
    typical = [f"Typical text {number + 1}" for number in range(max(len(each.typical) for each in report.subjects))]
    _sheet(book, "New", ["Subject", "Texts", *typical], rows, [_NAME, _NUMBER, *[_NAME] * len(typical)])


def _shares(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = []
    counts = coded_counts(report)
    for line, *own in zip(report.lines, *counts.values(), strict=True):
        share, low, high = line.share.estimate, line.share.low, line.share.high
        rows.append([line.name, share, low, high, line.parent or "", share - low, high - share, *own])
    header = ["Subject", "Share", *_LIMITS, "Part of", "Minus", "Plus", *counts]
    sheet = _sheet(book, "Shares", header, rows, [_NAME, *[_NUMBER] * 3, _NAME, *[_NUMBER] * (2 + len(counts))])
    sheet.set_column(4, 4, _NAME, options={"hidden": not any(line.parent for line in report.lines)})
    charted = min(len(rows), _CHARTED_LINES)
    # LibreOffice draws error bars only if their lengths stand in cells.
    minus, plus = (f"=Shares!${column}$2:${column}${charted + 1}" for column in "FG")
    ranges = {"type": "custom", "minus_values": minus, "plus_values": plus}
    chart = book.add_chart({"type": "bar"})
    chart.add_series(_series("Shares", charted, 1) | {"x_error_bars": ranges, "gap": 50, "fill": {"color": "#8FB4DC"}})
    chart.set_title({"name": "Share of all texts, with its likely range", "name_font": _TITLE_FONT})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True})
    highest = max(line.share.high for line in report.lines[:charted])  # Left to itself, the axis cuts off the ranges.
    chart.set_x_axis({"num_format": "0%", "min": 0, "max": math.ceil(20 * highest) / 20, "major_gridlines": _GRID})
    chart.set_size({"width": 720, "height": 120 + 26 * charted})
    sheet.insert_chart(1, len(header), chart, {"x_offset": 20})


def _split_cells(split: Split | None) -> list[Cell]:
    return [split.size, *_with_range(split.praised), *_with_range(split.faulted)] if split else []


def _sentiments(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = []
    for line in report.lines:
        if split := line.sentiment:
            praised, faulted = split.praised.estimate, split.faulted.estimate
            parts = [line.share.estimate * part for part in (praised, max(1 - praised - faulted, 0), faulted)]
            quotes = "".join(split.praise[:1]), "".join(split.criticism[:1])
            rows.append([line.name, *_split_cells(split), *parts, *quotes])
    of_all = [f"{name}, of all texts" for name in ("Praise", "Mixed or neutral", "Criticism")]
    header = ["Subject", *_SPLIT, *of_all, *["A quote of praise", "A quote of criticism"] * report.has_texts]
    name = "Praise and criticism"
    sheet = _sheet(book, name, header, rows, [_NAME, *[_NUMBER] * (len(_SPLIT) + len(of_all)), _NAME, _NAME])
    chart, charted = book.add_chart({"type": "bar", "subtype": "stacked"}), min(len(rows), _CHARTED_LINES)
    for column, colour in enumerate((_PRAISE, _REST, _CRITICISM), start=1 + len(_SPLIT)):
        chart.add_series(_series(name, charted, column) | {"gap": 50, "fill": {"color": colour}})
    whose = "" if report.checked_sentiments else ", by the model's own reading"
    chart.set_title({"name": f"{name}{whose}", "name_font": _TITLE_FONT})
    chart.set_y_axis({"reverse": True})
    chart.set_x_axis({"num_format": "0%", "min": 0, "major_gridlines": _GRID})
    chart.set_size({"width": 900, "height": 120 + 26 * charted})
    sheet.insert_chart(len(rows) + 2, 0, chart)


def _ratings(book: Any, report: Report, ratings: Ratings) -> None:
    rows: list[list[Cell]] = [
        [name, each.count, *_with_range(each.mean), *(_with_range(each.nps) if each.nps else [])]
        for name, each in rated(report, ratings)
    ]
    header = ["Subject", "Ratings", "Mean rating", *_LIMITS, *["NPS", *_LIMITS] * bool(ratings.overall.nps)]
    _sheet(book, "Ratings", header, rows, [_NAME, *[_NUMBER] * (len(header) - 1)], range(2, len(header)))


def _effects(book: Any, ratings: Ratings) -> None:
    rows: list[list[Cell]] = [
        [wording.effect_name(each), each.share, *_with_range(each.size), DIRECTIONS[each.mark]]
        for each in ratings.effects
    ]
    header = ["Subject", "Share of texts", "Effect in points", *_LIMITS, "Stands out"]
    sheet = _sheet(book, "Effects", header, rows, [_NAME, *[_NUMBER] * 5], range(2, 5))
    labels = [
        {"value": f"=Effects!$A${row}"} if each.mark else {"delete": True}
        for row, each in enumerate(ratings.effects, start=2)
    ]
    points = {
        "categories": ["Effects", 1, 1, len(rows), 1],
        "data_labels": {"value": True, "custom": labels, "position": "above"},
        "marker": {"type": "circle", "size": 7},
    }
    chart = book.add_chart({"type": "scatter"})
    chart.add_series(_series("Effects", len(rows), 2) | points)
    chart.set_title({"name": "What goes with the rating. Named points stand out from chance", "name_font": _TITLE_FONT})
    chart.set_legend({"none": True})
    chart.set_x_axis({"name": header[1], "num_format": "0%", "min": 0, "label_position": "low"})
    chart.set_y_axis({"name": header[2], "num_format": "0.0", "major_gridlines": _GRID})
    chart.set_size({"width": 800, "height": 480})
    sheet.insert_chart(1, len(header), chart, {"x_offset": 20})


def _pairs(book: Any, report: Report) -> None:
    rows: list[list[Cell]] = [[*pair.labels, *_with_range(pair.share), pair.by_chance] for pair in report.pairs]
    header = ["Subject", "Together with", "Share", *_LIMITS, "By chance", "Times as often"]
    sheet = _sheet(book, "Pairs", header, rows, [_NAME, _NAME, *[_NUMBER] * 4, _GROUP])
    times = book.add_format({"num_format": "0.0", "valign": "top"} | _LEFT)
    sheet.write_column(1, len(header) - 1, [pair.lift for pair in report.pairs], times)


def _breakdown(book: Any, name: str, report: Report, breakdown: Breakdown) -> None:
    """Write a breakdown as two sheets: one with a column for each class and a chart, and one with the intervals."""
    groups, lines = breakdown.groups, report.lines
    wide: list[list[Cell]] = [[group.name, group.size, *(each.estimate for each in group.shares)] for group in groups]
    header = [breakdown.by, "Texts", *(line.name for line in lines)]
    sheet = _sheet(book, name, header, wide, [_GROUP, _NUMBER, *[_NAME // 2] * len(lines)])
    chart = book.add_chart({"type": "line" if breakdown.over_time else "column"})
    for at in [at for at, line in enumerate(lines) if line.parent is None][:_CHARTED_SERIES]:
        chart.add_series(_series(name, len(groups), 2 + at))
    chart.set_title({"name": "Share of the most common subjects", "name_font": _TITLE_FONT})
    chart.set_y_axis({"num_format": "0%", "min": 0, "major_gridlines": _GRID})
    chart.set_size({"width": 900, "height": 420})
    sheet.insert_chart(len(groups) + 2, 0, chart)

    long: list[list[Cell]] = [
        [group.name, line.name, group.size, *_with_range(share), DIRECTIONS[mark], *_split_cells(group.sentiment(at))]
        for group in groups
        for at, (line, share, mark) in enumerate(zip(lines, group.shares, group.marks, strict=True))
    ]
    header = [breakdown.by, "Subject", "Texts in the group", "Share", *_LIMITS, "Stands out"]
    more = _SPLIT * report.has_sentiments
    _sheet(book, f"{name}, ranges", [*header, *more], long, [_GROUP, _NAME, *[_NUMBER] * (5 + len(more))])


def _series(sheet: str, rows: int, column: int) -> dict[str, Any]:
    return {
        "name": [sheet, 0, column],
        "categories": [sheet, 1, 0, rows, 0],
        "values": [sheet, 1, column, rows, column],
    }
