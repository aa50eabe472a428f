"""What a report holds, and how it is built. Rows are positions among all its texts, file after file."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

from owl_core.reporting.shares import Pair
from owl_core.results import Share
from owl_core.utils.types import Ints

NO_CLASS = "None of these"


@dataclass(frozen=True, slots=True)
class Line:
    """One share in a report: that of a class, of a parent with all its classes, or of no class."""

    label: str | None
    share: Share
    rows: Ints = field(repr=False, compare=False)
    """The texts that most likely belong to it, surest first. Their count isn't the share, which allows for errors."""
    typical: tuple[str, ...] = ()
    parent: str | None = None
    is_parent: bool = False

    @property
    def name(self) -> str:
        return NO_CLASS if self.label is None else self.label


@dataclass(frozen=True, slots=True)
class Group:
    """The texts of one value of a column, one period or one file. `shares` and `marks` follow the report's lines."""

    name: str
    rows: Ints = field(repr=False, compare=False)
    shares: tuple[Share, ...]
    marks: tuple[int, ...]
    """1 or -1 where a share stands out above or below the other groups', and otherwise 0."""
    is_small: bool
    start: date | None = None

    @property
    def size(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, slots=True)
class Breakdown:
    """The shares in each group of texts, where the groups are a column's values, files or periods."""

    by: str
    """A column's name, `file`, or the period."""
    groups: tuple[Group, ...]
    over_time: bool = False


@dataclass(frozen=True, slots=True)
class Subject:
    """A subject that the latest texts bring up and the earlier ones don't."""

    name: str
    rows: Ints = field(repr=False, compare=False)
    typical: tuple[str, ...] = ()
    examples: tuple[str, ...] = field(default=(), repr=False)
    """The most typical texts, with which to start a class."""
    same_as: str | None = None
    """The class that has been made from this subject, if any."""

    @property
    def count(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, slots=True)
class Report:
    files: tuple[str, ...]
    revision: int
    size: int
    checked: int
    lines: tuple[Line, ...]
    """Largest first, each parent before its classes, and no class last."""
    comparisons: tuple[Breakdown, ...]
    latest: str | None
    """Which texts were searched for new subjects, in words, or None if there was nothing earlier."""
    subjects: tuple[Subject, ...]
    span: tuple[date, date] | None = None
    notes: tuple[str, ...] = ()
    is_corrected: bool = True
    """Whether there were enough examples to allow for the errors."""
    multi_label: bool = False
    pairs: tuple[Pair, ...] = ()
    """The classes that most often share a text, commonest first."""

    @property
    def has_texts(self) -> bool:
        return any(line.typical for line in self.lines)

    def without_texts(self) -> Self:
        """Leave out every text, and the new subjects' names, which are words from the texts."""
        lines = (replace(line, typical=()) for line in self.lines)
        subjects = (
            Subject(each.same_as or f"New subject {number}", each.rows, same_as=each.same_as)
            for number, each in enumerate(self.subjects, start=1)
        )
        return replace(self, lines=tuple(lines), subjects=tuple(subjects))
