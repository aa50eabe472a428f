"""Putting a report together from shares, their comparisons and the emerging subjects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.memory import Memory
from owl_core.preparation.masking import masked_cell
from owl_core.reporting import comparing
from owl_core.reporting.census import Census
from owl_core.reporting.matrices import effective_size
from owl_core.reporting.quotes import QUOTES, as_quotes, quotes
from owl_core.reporting.ratings import ratings_of, read_ratings
from owl_core.reporting.report import Breakdown, Group, Line, Report, Subject
from owl_core.reporting.sentiments import SentimentMatrices, SplitEstimator, with_sentiments
from owl_core.reporting.sources import Base, Files, Sources, Where
from owl_core.reporting.wording import barely_begun, group_in_words
from owl_core.results import no_sentiment_in_words
from owl_core.sentiment import SentimentModel
from owl_core.tables.columns import distinct, listed
from owl_core.tables.dates import UNITS, Unit
from owl_core.tables.labels import names_in
from owl_core.tables.writing import with_unsure_filled
from owl_core.utils.levels import family_of
from owl_core.utils.text import as_strings, counted, digests
from owl_core.utils.types import Dates, Ints, Progress

if TYPE_CHECKING:
    from owl_core.classifier import Classifier

WithRows = TypeVar("WithRows", Line, Group, Subject)


def build(
    classifier: "Classifier",
    files: Files,
    *,
    by: str | Sequence[str] = (),
    where: Where | None = None,
    weight: str | None = None,
    rating: str | None = None,
    date: str | None = None,
    period: Unit | None = None,
    dates: Dates | None = None,
    text_column: str | Sequence[str] = (),
    title: str = "",
    comment: str = "",
    progress: Progress | None = None,
    date_progress: Progress | None = None,
    sentiment_progress: Progress | None = None,
) -> Report:
    """Report on files, oldest first, `by` some columns and over a `date` column. Nothing in the workspace changes.

    `where` keeps only the rows with certain values, as in `{"region": ["North", "South"]}`, and `weight` names a column
    of survey weights. The last of several files is compared with the one before, and searched for new subjects. With
    one file, or if `period` is given, the last period is. `progress` counts the texts that are classified,
    `date_progress` the distinct dates that are parsed, and `sentiment_progress` the texts whose sentiments are read.

    If the workspace has sentiment switched on, each class is split into praise and criticism. `rating` names a column
    of stars or scores, which the report relates to the classes.

    Personal details are masked in the quotes, the names of groups and new subjects, and the filter's values.
    """
    if not classifier.classes:
        raise OwlError("The workspace has no classes yet, so there is nothing to count. Add some first.")
    if period not in (None, *UNITS):
        raise OwlError(f"A period can't be {period!r}. Choose one of {listed(UNITS)}.")
    if period and date is None:
        raise OwlError(f"A report by {period} needs dates. Name the column that has them.")
    if not isinstance(weight, str | None):
        raise OwlError("The weights must be in a column of the file. Give `weight` the name of that column.")
    if not isinstance(rating, str | None):
        raise OwlError("The ratings must be in a column of the file. Give `rating` the name of that column.")
    title, comment = as_strings([title, comment], "title and the comment")
    revision = None
    while revision != classifier.revision:  # A change meanwhile would leave the files counted by different classes.
        revision = classifier.revision
        sources = Sources(classifier, files, text_column, progress)
    base = Base.of(sources, where or {}, weight)
    census, answers, names = base.census, sources.answers().iloc[base.rows], [file.name for file in sources.files]
    scale = None if rating is None else read_ratings(sources, rating)
    lines = _lines(base, answers, classifier.multi_label)
    notes = [] if census.is_corrected else [census.note]

    mentions, splits, ratings = None, None, None
    if classifier.sentiment:
        mentions = SentimentMatrices.of(census, sources.sentiments(SentimentMatrices.wanted(base), sentiment_progress))
        held_out = SentimentModel.of(classifier.files.store.snapshot()).held_out()
        splits = SplitEstimator.of(census, lines, mentions, held_out)
        lines = with_sentiments(lines, splits, base, mentions)
        if foreign := int(mentions.is_foreign.sum()):
            notes.append(no_sentiment_in_words(foreign))
    if scale:
        ratings, notes = ratings_of(base, lines, scale, mentions), [*notes, *scale.notes]

    columns = dict.fromkeys([by] if isinstance(by, str) else by)
    comparisons = [comparing.by_column(base, lines, name) for name in columns]
    series, span = None, None  # The series is the files or the periods, whose last is compared with the one before.
    if len(names) > 1:
        comparisons.append(by_file := comparing.by_file(base, lines))
        series = by_file if len(by_file.groups) > 1 else None
        if absent := [name for name in names if all(group.name != name for group in by_file.groups)]:
            notes.append(f"No row of {listed(absent)} is in the base.")
    if date is not None:
        trend = comparing.over_time(base, lines, date, sources.dates(date, dates, date_progress), period)
        comparisons.append(trend.breakdown)
        span, notes = trend.span, notes + trend.notes
        if len(trend.breakdown.groups) > 1 and (period or series is None):
            series = trend.to_compare
            if series is not trend.breakdown:
                notes.append(barely_begun(trend.breakdown))

    change, latest, subjects = None, None, list[Subject]()
    if series:
        change = comparing.last_change(census, lines, series)
        comparisons = [change if each is series and len(each.groups) == 2 else each for each in comparisons]
        latest = f"the {counted(series.groups[-1].size, 'text')} of {group_in_words(series.groups[-1], series)}"
        subjects = _subjects(classifier, base, series.groups)

    def in_files(parts: Sequence[WithRows]) -> tuple[WithRows, ...]:
        """Turn positions in the base into positions among all the rows of the files."""
        return tuple(replace(each, rows=base.rows[each.rows]) for each in parts)

    def finished(breakdown: Breakdown) -> Breakdown:
        groups = [replace(each, sentiments=splits.among(each.rows)) if splits else each for each in breakdown.groups]
        return replace(breakdown, groups=in_files(groups))

    return Report(
        files=tuple(names),
        revision=revision or 0,
        size=len(census),
        checked=int(answers["checked"].sum()),
        lines=in_files(lines),
        comparisons=tuple(map(finished, comparisons)),
        latest=latest,
        subjects=in_files(subjects),
        span=span,
        notes=tuple(notes),
        is_corrected=census.is_corrected,
        multi_label=classifier.multi_label,
        pairs=tuple(census.pairs()),
        change=finished(change) if change else None,
        questions=sources.questions,
        where={name: tuple(distinct(masked_cell(each, name) for each in some)) for name, some in base.where.items()},
        unanswered=base.unanswered,
        unsure=int((answers["outcome"] == "unsure").sum()),
        weight=weight,
        effective_size=None if weight is None else float(effective_size(census.weights)),
        title=title.strip(),
        comment=comment.strip(),
        checked_sentiments=splits.checks if splits else None,
        ratings=ratings,
    )


def _lines(base: Base, answers: pd.DataFrame, multi_label: bool) -> list[Line]:
    lines = with_counts(lines_of(base.census), answers, multi_label)
    quoted = zip(lines, quotes(base.census, base.texts, base.vectors, lines), strict=True)
    return [replace(line, typical=found[:QUOTES], spare=found[QUOTES:]) for line, found in quoted]


def _subjects(classifier: "Classifier", base: Base, groups: Sequence[Group]) -> list[Subject]:
    """Find the subjects that the last group has and the others lack."""
    texts, vectors = base.texts, base.vectors
    new, old = groups[-1].rows, np.concatenate([group.rows for group in groups[:-1]])
    found = classifier.emerging([texts[row] for row in new], [texts[row] for row in old], vectors[new], vectors[old])
    memory = classifier.files.store.snapshot().memory
    return [_subject(proposal, new[list(proposal.indices)], memory) for proposal in found]


def _subject(proposal: Proposal, rows: Ints, memory: Memory) -> Subject:
    """Turn a proposal into a new subject, and find out whether a class already holds most of its typical texts."""
    core = proposal.core
    holders = Counter(memory.classes[at].name for each in memory.holders(digests(core)).values() for at in each)
    same_as = next((name for name, count in holders.most_common(1) if 2 * count > len(core)), None)
    quoted = as_quotes(core)
    return Subject(same_as or proposal.name, rows, quoted[:QUOTES], core, same_as, quoted[QUOTES:])


def lines_of(census: Census) -> list[Line]:
    """Return the shares as a report lists them, without counts and typical texts."""
    parents, own = census.parents, census.shares()
    rolled_up = census.shares(groups=parents) if parents else own
    lines = []
    for label in sorted(rolled_up, key=lambda label: (label is None, -rolled_up[label].estimate)):
        classes = [] if label is None else parents.get(label, [])
        lines.append(Line(label, rolled_up[label], census.rows_of(classes or label), is_parent=bool(classes)))
        for child in sorted(classes, key=lambda child: -own[child].estimate):
            lines.append(Line(child, own[child], census.rows_of(child), parent=label))
    return lines


def with_counts(lines: Sequence[Line], answers: pd.DataFrame, multi_label: bool) -> list[Line]:
    """Give each line the number of rows that have it in the result columns, as a pivot table would count them."""
    plain, filled = (_counts(lines, each, multi_label) for each in (answers, with_unsure_filled(answers, multi_label)))
    return [replace(line, count=a, filled_count=b) for line, a, b in zip(lines, plain, filled, strict=True)]


def _counts(lines: Sequence[Line], answers: pd.DataFrame, multi_label: bool) -> list[int]:
    cells = answers["prediction"].value_counts()
    named = [(names_in(str(cell)) if multi_label else [str(cell)], int(rows)) for cell, rows in cells.items()]

    def count(line: Line) -> int:
        if line.label is None:
            return int((answers["outcome"] == "unknown").sum())
        return sum(rows for names, rows in named if line.label in (map(family_of, names) if line.is_parent else names))

    return [count(line) for line in lines]
