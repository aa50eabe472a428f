"""What a report holds. Rows are positions among all the rows of its files, file after file, in the base or not."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

from owl_core.reporting.census import Pair
from owl_core.results import Share
from owl_core.utils.types import Ints

Side = Literal["praised", "faulted"]


@dataclass(frozen=True, slots=True)
class Split:
    """The shares of a class's texts that praise it and that fault it. The others are mixed or neutral."""

    praised: Share
    faulted: Share
    size: int
    """The number of texts that most likely have the class, of which these are shares."""
    praise: tuple[str, ...] = ()
    """Masked phrases that praise the class. The first is quoted, and the others are spares."""
    criticism: tuple[str, ...] = ()

    @property
    def quotes(self) -> tuple[str, ...]:
        return self.praise[:1] + self.criticism[:1]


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
    count: int = 0
    """How many rows of the base have it in the coded file, which leaves unsure rows without a class."""
    filled_count: int = 0
    """The same, in the coded file in which unsure rows have their likeliest class."""
    spare: tuple[str, ...] = field(default=(), repr=False)
    """More texts that are fit to quote, best first, to swap for one of the `typical`."""
    sentiment: Split | None = None
    """Its praise and criticism, if sentiment is switched on and enough texts have the class."""

    @property
    def name(self) -> str:
        """The label, told apart from its parent's where a class `Staff` stands beside `Staff > Attitude`."""
        if self.label is None:
            return "None of these"
        return f"{self.label} (general)" if self.label == self.parent else self.label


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
    sentiments: tuple[Split | None, ...] = ()
    """Each line's praise and criticism in this group, if sentiment is switched on."""

    @property
    def size(self) -> int:
        return len(self.rows)

    def sentiment(self, line: int) -> Split | None:
        return self.sentiments[line] if self.sentiments else None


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
    """The most typical texts, as they came, with which to start a class. No output shows them."""
    same_as: str | None = None
    """The class that has been made from this subject, if any."""
    spare: tuple[str, ...] = field(default=(), repr=False)
    """More texts to swap for one of the `typical`."""

    @property
    def count(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A number with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Rated:
    """The ratings of some texts."""

    count: int
    mean: Estimate
    nps: Estimate | None
    """The Net Promoter Score, from −100 to 100, if the ratings are on its scale."""


@dataclass(frozen=True, slots=True)
class Effect:
    """How much higher the rating is where a class is praised, faulted or, without a `side`, mentioned at all."""

    name: str
    side: Side | None
    share: float
    """The share of all the texts that mention the class in this way."""
    size: Estimate
    """In points of the rating's scale."""
    mark: int
    """1 or -1 if it stands out from chance, allowing for the number of effects, and otherwise 0."""


@dataclass(frozen=True, slots=True)
class Ratings:
    column: str
    scale: tuple[float, float]
    overall: Rated
    by_line: tuple[Rated | None, ...]
    """These follow the report's lines. A line with too few ratings has None."""
    effects: tuple[Effect, ...]
    """Those that stand out come first, and then the largest. Rare mentions are left out."""


@dataclass(frozen=True, slots=True)
class Report:
    files: tuple[str, ...]
    revision: int
    size: int
    """The base: the number of rows that pass the filter and have an answer."""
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
    change: Breakdown | None = None
    """The last two files or periods, the earlier one first. The later one's marks tell what rose and what fell."""
    questions: tuple[str, ...] = ()
    """The names of the columns that hold the texts."""
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """The filter: for some columns, the values of which a row must have one."""
    unanswered: int = 0
    """How many rows pass the filter but are left out of the base, being empty or a missing-value code."""
    unsure: int = 0
    """How many rows of the base the coded file leaves unsure."""
    weight: str | None = None
    """The column of weights. Shares are weighted, and counts are not."""
    effective_size: float | None = None
    """Kish's effective sample size of the base, if it is weighted."""
    title: str = ""
    comment: str = ""
    """The analyst's own words, to stand above the summary."""
    checked_sentiments: int | None = None
    """How many checked sentiments the praise and criticism are corrected by. With 0 they are the model's own, and
    None means that sentiment is switched off."""
    ratings: Ratings | None = None

    @property
    def has_sentiments(self) -> bool:
        return any(line.sentiment for line in self.lines)

    @property
    def has_texts(self) -> bool:
        return any(line.typical or (line.sentiment and line.sentiment.quotes) for line in self.lines)

    def without_texts(self) -> Self:
        """Leave out every text, and the new subjects' names, which are words from the texts."""
        splits = (line.sentiment and replace(line.sentiment, praise=(), criticism=()) for line in self.lines)
        lines = (
            replace(line, typical=(), spare=(), sentiment=split) for line, split in zip(self.lines, splits, strict=True)
        )
        subjects = (
            Subject(each.same_as or f"New subject {number}", each.rows, same_as=each.same_as)
            for number, each in enumerate(self.subjects, start=1)
        )
        return replace(self, lines=tuple(lines), subjects=tuple(subjects))
