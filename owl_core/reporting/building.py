"""Putting a report together from shares, their breakdowns and the emerging subjects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.preparation import passages
from owl_core.reporting.breakdown import (
    FEW_ROWS,
    MOST_VALUES,
    breakdown,
    default_unit,
    last_day,
    period_in_words,
    period_name,
    periods,
)
from owl_core.reporting.report import NO_CLASS, Breakdown, Group, Line, Report, Subject
from owl_core.reporting.shares import Census
from owl_core.reporting.sources import Files, Sources
from owl_core.tables.columns import listed
from owl_core.tables.dates import UNITS, DateColumn, Unit
from owl_core.utils.levels import families
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Dates, Floats, Ints, Progress

if TYPE_CHECKING:
    from owl_core.classifier import Classifier

_SIGNS = {"higher": 1, "lower": -1, None: 0}
_MOST_PERIODS = 400
_TYPICAL, _CANDIDATES, _FEWEST_WORDS = 3, 50, 5


def build(
    classifier: "Classifier",
    files: Files,
    *,
    by: str | Sequence[str] = (),
    date: str | None = None,
    period: Unit | None = None,
    dates: Dates | None = None,
    text_column: str | Sequence[str] = (),
    progress: Progress | None = None,
    date_progress: Progress | None = None,
) -> Report:
    """Report on files, oldest first, `by` some columns and over a `date` column. Nothing in the workspace changes.

    New subjects are sought in the last of several files, or else, or if `period` is given, in the last period.
    `progress` counts the texts that are classified, and `date_progress` the distinct dates that are parsed.
    """
    if not classifier.classes:
        raise OwlError("The workspace has no classes yet, so there is nothing to count. Add some first.")
    if period not in (None, *UNITS):
        raise OwlError(f"A period can't be {period!r}. Choose one of {listed(UNITS)}.")
    if period and date is None:
        raise OwlError(f"A report by {period} needs dates. Name the column that has them.")
    revision = None
    while revision != classifier.revision:  # A change meanwhile would leave the files counted by different classes.
        revision = classifier.revision
        sources = Sources(classifier, files, text_column, progress)
    census, names = sources.census(), tuple(file.name for file in sources.files)
    vectors = sources.vectors()
    lines = [replace(line, typical=_typical(sources.texts, vectors, line)) for line in lines_of(census)]
    notes = [] if census.is_corrected else [census.note]
    if empty := int((census.digests == digests([""])).sum()):
        notes.append(f"“{NO_CLASS}” includes {counted(empty, 'row')} with no text.")

    columns = dict.fromkeys([by] if isinstance(by, str) else by)
    comparisons = [Breakdown(name, _groups(census, lines, sources.column(name))) for name in columns]
    latest, span, when = None, None, ""
    if len(names) > 1:
        comparisons.append(_by_file(census, lines, sources))
        latest, when = comparisons[-1], f"“{names[-1]}”"
    if date is not None:
        dated = sources.dates(date, dates, date_progress)
        moments, unit = dated.moments, _suitable_period(dated, period)
        span = moments.min().date(), last_day(moments.max(), dated.precision)
        comparisons.append(trend := _over_time(census, lines, moments, unit))
        if period and period != unit:
            notes.append(f"The column “{date}” gives only the {unit}, so the figures are by {unit}, not by {period}.")
        if undated := int(moments.isna().sum()):
            notes.append(f"The figures by {unit} leave out {counted(undated, 'text')} with no date.")
        if places := sources.places(dated.unusable):
            notes.append(f"The column “{date}” has a placeholder or an unreadable date in {places}.")
        if len(trend.groups) > 1 and (period or latest is None):
            latest, when = trend, period_in_words(trend.groups[-1].name, trend.by)
    return Report(
        names,
        revision or 0,
        len(census),
        sum(file.checked for file in sources.files),
        tuple(lines),
        tuple(comparisons),
        f"the {counted(latest.groups[-1].size, 'text')} of {when}" if latest else None,
        _subjects(classifier, sources.texts, vectors, census, latest.groups) if latest else (),
        span,
        tuple(notes),
        census.is_corrected,
        classifier.multi_label,
        tuple(census.pairs()),
    )


def lines_of(census: Census) -> list[Line]:
    """Return the shares as a report lists them, without typical texts."""
    parents, own = _parents(census), census.shares()
    rolled_up = census.shares(groups=parents) if parents else own
    lines = []
    for label in sorted(rolled_up, key=lambda label: (label is None, -rolled_up[label].estimate)):
        classes = [] if label is None else parents.get(label, [])
        lines.append(Line(label, rolled_up[label], census.rows_of(classes or label), is_parent=bool(classes)))
        for child in sorted(classes, key=lambda child: -own[child].estimate):
            lines.append(Line(child, own[child], census.rows_of(child), parent=label))
    return lines


def _parents(census: Census) -> dict[str, list[str]]:
    found = families(label for label in census.labels if label is not None)
    return {name: classes for name, classes in found.items() if classes != [name]}


def _typical(texts: Sequence[str], vectors: Floats, line: Line) -> tuple[str, ...]:
    """Choose the texts to quote for a line: the most central of those that most surely belong to it.

    Sentences are preferred to texts of a word or two, which would tell a reader little.
    """
    rows = line.rows[:_CANDIDATES]
    rows = rows[np.argsort(-vectors[rows] @ vectors[rows].sum(axis=0), kind="stable")]
    surest = dict.fromkeys(_quoted(texts[row].strip()) for row in rows)
    ordered = sorted(filter(None, surest), key=lambda text: len(text.split()) < _FEWEST_WORDS)
    return () if line.is_parent else tuple(ordered[:_TYPICAL])


def _quoted(text: str) -> str:
    """Quote a mail without its headers, signatures and notices, which would crowd out what the writer said."""
    if "\n" not in text:
        return text
    return " ".join("[…]" if each.ignored else each.text.strip() for each in passages(text))


def _groups(
    census: Census, lines: Sequence[Line], values: pd.Series, most: int = MOST_VALUES, period: str = ""
) -> tuple[Group, ...]:
    own = breakdown(census, values, most=most)
    rolled_up = breakdown(census, values, parents, most) if (parents := _parents(census)) else own
    groups = []
    for part, whole in zip(own, rolled_up, strict=True):
        cells = [(whole if line.is_parent else part, line.label) for line in lines]
        shares = tuple(each.shares[label] for each, label in cells)
        marks = tuple(_SIGNS[each.marked.get(label)] for each, label in cells)
        start = part.value.date() if isinstance(part.value, pd.Timestamp) else None
        name = period_name(start, period) if start else str(part.value)
        groups.append(Group(name, part.rows, shares, marks, part.is_small, start))
    return tuple(groups)


def _by_file(census: Census, lines: Sequence[Line], sources: Sources) -> Breakdown:
    groups = _groups(census, lines, pd.Series(sources.file_numbers()), most=len(sources.files))
    in_order = zip(sorted(groups, key=lambda group: int(group.name)), sources.files, strict=True)
    return Breakdown("file", tuple(replace(group, name=file.name) for group, file in in_order))


def _suitable_period(dated: DateColumn, chosen: Unit | None) -> Unit:
    """Return the chosen period, but none shorter than the cells tell.

    By default, it is the shortest that fits a chart and usually has enough texts, but not so long that there is only
    one. Cells that name a period themselves, such as “March 2025”, keep it.
    """
    if chosen or dated.precision != "day":
        return max(chosen or "day", dated.precision, key=UNITS.index)
    moments = dated.moments
    period = default_unit(moments)
    for longer in UNITS[UNITS.index(period) + 1 :]:
        if periods(moments, period).value_counts().median() >= FEW_ROWS or periods(moments, longer).nunique() < 2:
            break
        period = longer
    return period


def _over_time(census: Census, lines: Sequence[Line], moments: pd.Series, period: Unit) -> Breakdown:
    starts = periods(moments, period)
    if (count := starts.nunique()) > _MOST_PERIODS:
        raise OwlError(f"The dates fall in {counted(count, period)}, too many to show. Choose a longer period.")
    groups = _groups(census, lines, starts, period=period)
    return Breakdown(period, tuple(group for group in groups if group.start), over_time=True)


def _subjects(
    classifier: "Classifier", texts: Sequence[str], vectors: Floats, census: Census, groups: Sequence[Group]
) -> tuple[Subject, ...]:
    new, old = groups[-1].rows, np.concatenate([group.rows for group in groups[:-1]])
    found = classifier.emerging([texts[row] for row in new], [texts[row] for row in old], vectors[new], vectors[old])
    return tuple(_subject(proposal, new[list(proposal.indices)], census) for proposal in found)


def _subject(proposal: Proposal, rows: Ints, census: Census) -> Subject:
    """Turn a proposal into a new subject, and find out whether a class already holds most of its typical texts."""
    core = proposal.core
    [(holder, count)] = Counter(census.known_labels(rows[: len(core)])).most_common(1) or [(None, 0)]
    same_as = holder if 2 * count > len(core) else None
    return Subject(same_as or proposal.name, rows, proposal.typical, core, same_as)
