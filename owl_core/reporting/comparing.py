"""Comparing the texts of a report by a column, by file and over time. Rows are positions in its base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from owl_core.errors import OwlError
from owl_core.preparation.masking import masked_cell
from owl_core.reporting.breakdown import (
    FEW_ROWS,
    Mark,
    breakdown,
    default_unit,
    differences,
    last_day,
    period_name,
    periods,
)
from owl_core.reporting.census import Census
from owl_core.reporting.report import Breakdown, Group, Line
from owl_core.reporting.sources import Base
from owl_core.tables.columns import distinct
from owl_core.tables.dates import UNITS, DateColumn, Unit
from owl_core.utils.text import counted

_SIGNS = {"higher": 1, "lower": -1, None: 0}
_MOST_PERIODS = 400


@dataclass(frozen=True, slots=True)
class Trend:
    """The shares by period, the first and the last day, and what a reader must know about the dates."""

    breakdown: Breakdown
    to_compare: Breakdown
    """The periods of which the last is compared with the earlier ones. One that has barely begun isn't among them."""
    span: tuple[date, date]
    notes: list[str]


def by_column(base: Base, lines: Sequence[Line], name: str) -> Breakdown:
    """Return a group for each value. Values that get the same mask are numbered, as in `[email] (2)`."""
    groups = _groups(base.census, lines, base.cut(base.sources.column(name)))
    names = distinct(masked_cell(group.name, name) for group in groups)
    return Breakdown(name, tuple(replace(group, name=shown) for group, shown in zip(groups, names, strict=True)))


def by_file(base: Base, lines: Sequence[Line]) -> Breakdown:
    """Return a group for each file that has a row in the base, oldest first."""
    names = [file.name for file in base.sources.files]
    files = pd.Categorical.from_codes(base.sources.file_numbers()[base.rows], pd.Index(names), ordered=True)
    return Breakdown("file", _groups(base.census, lines, pd.Series(files)))


def over_time(base: Base, lines: Sequence[Line], name: str, dated: DateColumn, period: Unit | None) -> Trend:
    """Follow the shares over the column `name`, whose dates, for every row of the files, are `dated`."""
    moments = base.cut(dated.moments)
    if moments.isna().all():
        raise OwlError(f"None of the texts to report on has a date in the column “{name}”. Choose another.")
    unit = _suitable_period(moments, dated.precision, period)
    starts = periods(moments, unit)
    if (count := starts.nunique()) > _MOST_PERIODS:
        raise OwlError(f"The dates fall in {counted(count, unit)}, too many to show. Choose a longer period.")
    groups = tuple(group for group in _groups(base.census, lines, starts, unit) if group.start)

    notes = []
    if period and period != unit:
        notes.append(f"The column “{name}” gives only the {unit}, so the figures are by {unit}, not by {period}.")
    if undated := int(moments.isna().sum()):
        notes.append(f"The figures by {unit} leave out {counted(undated, 'text')} with no date.")
    if places := base.sources.places(dated.unusable.to_numpy() & dated.unusable.index.isin(base.rows)):
        notes.append(f"The column “{name}” has a placeholder or an unreadable date in {places}.")
    span = moments.min().date(), last_day(moments.max(), dated.precision)
    whole = to_compare = Breakdown(unit, groups, over_time=True)
    if len(groups) > 2 and span[1] < last_day(moments.max(), unit) and _is_stub(groups[-1], groups[-2]):
        to_compare = replace(whole, groups=groups[:-1])
    return Trend(whole, to_compare, span, notes)


def _is_stub(last: Group, before: Group) -> bool:
    """Tell whether an unfinished period has too few texts to compare, and far fewer than the one before it."""
    return last.is_small and 2 * last.size < before.size


def last_change(census: Census, lines: Sequence[Line], series: Breakdown) -> Breakdown:
    """Return the last two groups of files or periods, marked where they differ from each other."""
    before, now = series.groups[-2:]
    own = differences(census, now.rows, before.rows)
    rolled_up = differences(census, now.rows, before.rows, census.parents) if census.parents else own
    marks = _marks(lines, own, rolled_up)
    return replace(series, groups=(replace(before, marks=tuple(-mark for mark in marks)), replace(now, marks=marks)))


def _groups(census: Census, lines: Sequence[Line], values: pd.Series, period: str = "") -> tuple[Group, ...]:
    own = breakdown(census, values)
    rolled_up = breakdown(census, values, census.parents) if census.parents else own
    groups = []
    for part, whole in zip(own, rolled_up, strict=True):
        shares = tuple((whole if line.is_parent else part).shares[line.label] for line in lines)
        start = part.value.date() if isinstance(part.value, pd.Timestamp) else None
        name = period_name(start, period) if start else str(part.value)
        groups.append(Group(name, part.rows, shares, _marks(lines, part.marked, whole.marked), part.is_small, start))
    return tuple(groups)


def _marks(
    lines: Sequence[Line], own: Mapping[str | None, Mark], rolled_up: Mapping[str | None, Mark]
) -> tuple[int, ...]:
    return tuple(_SIGNS[(rolled_up if line.is_parent else own).get(line.label)] for line in lines)


def _suitable_period(moments: pd.Series, precision: Unit, chosen: Unit | None) -> Unit:
    """Return the chosen period, but none shorter than the cells tell.

    By default, it is the shortest that fits a chart and usually has enough texts, but not so long that there is only
    one. Cells that name a period themselves, such as “March 2025”, keep it.
    """
    if chosen or precision != "day":
        return max(chosen or "day", precision, key=UNITS.index)
    period = default_unit(moments)
    for longer in UNITS[UNITS.index(period) + 1 :]:
        if periods(moments, period).value_counts().median() >= FEW_ROWS or periods(moments, longer).nunique() < 2:
            break
        period = longer
    return period
