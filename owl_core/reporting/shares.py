"""The interface for estimating the classes' shares, which both kinds of workspace implement.

Simply counting the answers would be biased, because a hard class loses rows to the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from owl_core.errors import OwlError
from owl_core.reporting.intervals import Sparse
from owl_core.results import Share
from owl_core.utils.types import Floats, Ints

FEWEST_TESTED, FEWEST_IN_A_CLASS = 50, 5  # With fewer held-out examples, the errors are unknown.
PRIOR_STRENGTH = 1.0  # The weight, in examples, of the assumption that the answers are calibrated already.

Groups = Mapping[str, Sequence[str]]
"""Maps the name of each parent class to the classes under it."""

Members = tuple[tuple[int, ...], ...]
"""For each share that is asked for, the positions of its labels."""


@dataclass(frozen=True, slots=True)
class Pair:
    """Two classes, and the share of the texts that have both."""

    labels: tuple[str, str]
    share: Share
    by_chance: float
    """The share that would have both, if the two were unrelated."""

    @property
    def lift(self) -> float:
        """How many times as often as by chance."""
        return self.share.estimate / self.by_chance


@dataclass(frozen=True, eq=False)
class Census(ABC):
    """A set of classified texts, for any part of which the classes' shares can be estimated.

    An argument called `rows` takes positions or a mask. None stands for all the texts.
    """

    labels: list[str | None]
    """The workspace's classes, then None for no class, then any classes that only people's decisions name."""
    digests: Ints
    sums_to_one: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def weights(self) -> Floats:
        """How much each row counts."""
        return np.ones(len(self))

    def weighted(self, weights: ArrayLike) -> Self:
        """Return the census in which each row counts by its weight."""
        return self

    @abstractmethod
    def part(self, rows: Ints) -> Self:
        """Return the census that these rows would have alone, in this order."""

    @classmethod
    @abstractmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Combine the censuses of several files into one.

        Their labels may differ only by classes that decisions name and that the workspace hasn't learned yet.
        """

    @property
    @abstractmethod
    def is_corrected(self) -> bool:
        """Whether there are enough examples to know the errors, and so to allow for them."""

    @property
    def note(self) -> str:
        """How far the shares can be trusted, for a reader who doesn't know OWL."""
        if self.is_corrected:
            return (
                "Shares are corrected for the mistakes that the automatic sorting made on "
                f"{self._tested:,} example texts."
            )
        return (
            "There are too few labelled examples to know what mistakes the automatic sorting makes, so the shares "
            f"are rough. Correcting them takes {FEWEST_TESTED} examples, with {FEWEST_IN_A_CLASS} in most classes."
        )

    def shares(self, rows: ArrayLike | None = None, groups: Groups | None = None) -> dict[str | None, Share]:
        """Return each class's share of the rows, and last that of no class. Parents take their classes' place."""
        (names, members), at = self._members(groups), positions(rows, len(self))
        found = self._intervals(at, members) if len(at) else np.zeros((len(names), 3))
        return {name: Share(*each) for name, each in zip(names, found.tolist(), strict=True)}

    def pairs(self, most: int = 10) -> list[Pair]:
        """Return the commonest pairs of classes in one text. There are none where a text has one class."""
        return []

    def scores(self, groups: Groups | None = None) -> Sparse:
        """Return each row's probabilities, with a column for each key of `shares`."""
        return self._scores(self._members(groups)[1])

    def rows_of(self, label: str | Iterable[str] | None, rows: ArrayLike | None = None) -> Ints:
        """Return the rows that most likely have this class, or one of these, surest first."""
        asked = [label] if label is None or isinstance(label, str) else list(label)
        chances, at = self._where_likely([self._position(each) for each in asked]), positions(rows, len(self))
        at = at[chances[at] > 0]
        return at[np.lexsort((self.digests[at], -chances[at]))]

    @abstractmethod
    def known_labels(self, rows: Ints) -> list[str | None]:
        """Return the classes that these rows are certain to have, each once for every such row."""

    @property
    @abstractmethod
    def _tested(self) -> int:
        """How many texts were held out."""

    @abstractmethod
    def _intervals(self, at: Ints, members: Members) -> Floats:
        """Return `members × 3`: the estimates and their intervals."""

    @abstractmethod
    def _scores(self, members: Members) -> Sparse:
        """Return `rows × members`."""

    @abstractmethod
    def _where_likely(self, labels: list[int]) -> Floats:
        """Return a probability for each row that counts under one of the labels, and zero for the others."""

    def _members(self, groups: Groups | None) -> tuple[list[str | None], Members]:
        members = {parent: {self._position(each) for each in classes} for parent, classes in (groups or {}).items()}
        grouped = set[int]().union(*members.values())
        for at, label in enumerate(self.labels):
            if label is not None and at not in grouped:
                members.setdefault(label, set()).add(at)
        names = sorted(members)
        return [*names, None], (*(tuple(sorted(members[name])) for name in names), (self._position(None),))

    def _position(self, label: str | None) -> int:
        if label not in self.labels:
            raise OwlError(f"There is no class “{label}” in these shares. Name one of the workspace's classes.")
        return self.labels.index(label)


def table_of(members: Members, labels: int) -> Sparse:
    """Return a `labels × members` table with a one wherever a label counts toward a share."""
    cells = np.array([(at, column) for column, each in enumerate(members) for at in each]).T
    return csr_array((np.ones(cells.shape[1]), tuple(cells)), (labels, len(members)))


def positions(rows: ArrayLike | None, count: int) -> Ints:
    asked = np.arange(count) if rows is None else np.asarray(rows)
    if asked.dtype == bool and asked.shape == (count,):
        return np.flatnonzero(asked)
    if asked.size and (asked.dtype.kind not in "iu" or asked.min() < 0 or asked.max() >= count):
        raise OwlError(
            f"Rows must be positions among the {count:,} texts, counted from 0, or a mask with one for each."
        )
    return asked.astype(np.int64) if rows is None else np.unique(asked).astype(np.int64)
