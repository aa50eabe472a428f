"""The tables that the HTML file, the workbook and the Report page all show."""

from collections.abc import Iterable
from dataclasses import dataclass

from owl_core.reporting.report import Line, Rated, Ratings, Report, Split
from owl_core.reporting.wording import SIGNS, effect_name, effect_size, figure, with_interval
from owl_core.results import Share
from owl_core.utils.text import counted

CHANGE_MARKS = "▲ and ▼ mark a rise or a fall that is larger than chance would explain."


@dataclass(frozen=True, slots=True)
class Table:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, slots=True)
class Movement:
    """A line's share in the last two files or periods."""

    line: Line
    before: Share
    now: Share
    mark: int
    """1 or -1 if it rose or fell by more than chance would explain, and otherwise 0."""

    @property
    def points(self) -> float:
        return 100 * (self.now.estimate - self.before.estimate)

    @property
    def in_words(self) -> str:
        """The change between the rounded shares, so that a reader who subtracts them gets the same."""
        points = round(100 * self.now.estimate) - round(100 * self.before.estimate)
        amount = f"{'+' if points > 0 else '−'}{counted(abs(points), 'point')}" if points else "under 1 point"
        return f"{SIGNS[self.mark]} {amount}".strip()


def movements(report: Report, most: int | None = None) -> list[Movement]:
    """List what rose, what fell, and then the other lines in their order. `most` never cuts off one that moved."""
    if report.change is None:
        return []
    before, now = report.change.groups
    found = list(map(Movement, report.lines, before.shares, now.shares, now.marks))
    moved = sorted((each for each in found if each.mark), key=lambda each: (-each.mark, -abs(each.points)))
    steady = [each for each in found if not each.mark]
    return moved + steady[: None if most is None else max(most - len(moved), 0)]


def sentiment_table(splits: Iterable[tuple[str, Split | None]], heading: str = "Subject") -> Table:
    rows = [
        [name, f"{split.size:,}", with_interval(split.praised), with_interval(split.faulted)]
        for name, split in splits
        if split
    ]
    return Table([heading, "Texts", "Praise", "Criticism"], rows)


def rated(report: Report, ratings: Ratings) -> list[tuple[str, Rated]]:
    """Name the ratings of all the texts, and those of each line that has enough."""
    of_lines = zip(report.lines, ratings.by_line, strict=True)
    return [("All texts", ratings.overall), *((line.name, each) for line, each in of_lines if each)]


def means_table(report: Report, ratings: Ratings) -> Table:
    rows = [
        [name, f"{each.count:,}", figure(each.mean), *([figure(each.nps, 0, signed=True)] if each.nps else [])]
        for name, each in rated(report, ratings)
    ]
    return Table(["Subject", "Ratings", "Mean rating", *["NPS"] * bool(ratings.overall.nps)], rows)


def effects_table(ratings: Ratings) -> Table:
    """List the effects, with the numbers that their points have in the chart."""
    rows = [
        [f"{at}. {effect_name(each)}", f"{each.share:.0%}", f"{effect_size(each)} {SIGNS[each.mark]}".strip()]
        for at, each in enumerate(ratings.effects, start=1)
    ]
    return Table(["Subject", "Share of texts", "Effect"], rows)


def coded_counts(report: Report) -> dict[str, list[int]]:
    """Return each line's count in the coded file, by its heading, and in the filled-in file if that differs."""
    counts, filled = [line.count for line in report.lines], [line.filled_count for line in report.lines]
    return {"Rows in the coded file": counts} | ({} if filled == counts else {"With unsure rows filled in": filled})
