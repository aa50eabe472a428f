"""The census of some classified texts, from which the classes' shares in any part of them are estimated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array, triu, vstack

from owl_core.errors import OwlError
from owl_core.reporting.estimator import Checked, Sparse, Totals
from owl_core.results import Share
from owl_core.utils.text import counted
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

FEWEST_TESTED, FEWEST_IN_A_CLASS = 50, 5  # With fewer held-out examples, the errors are hardly known.
_MANY_GUESSES = 0.25
_FEWEST_IN_A_PAIR = 5  # different texts
_STRANGE = 0.95  # A text seems to have no class if its probability of that is above this share of the examples'.
_OF_ROWS = "digests", "weights", "is_known", "is_sampled", "could_be_sampled"
_OF_CELLS = "answers", "unchecked", "first_answers"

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
class Evidence:
    """What a workspace knows about its own errors. Tables are `texts × (classes + 1)`, with no class last."""

    digests: Ints
    answers: Sparse
    """The probabilities of checked texts, each from a fit that lacked it."""
    holds: Sparse
    unchecked: Sparse
    """The cells that show nothing."""
    multi_label: bool
    trust: float
    """How many checked texts the probabilities are worth as they are."""
    hidden: float
    """The share of texts that may have no class and yet look like the others."""
    guessed: float
    """The share of the examples that nobody has checked."""

    def __len__(self) -> int:
        return len(self.digests)

    def sharpened(self, answers: Sparse) -> Sparse:
        """Round the probabilities of no class to 0 or 1, where too few such texts were shown to calibrate them."""
        if not self.hidden:
            return answers
        none = table_of([[self.holds.shape[1] - 1]], answers.shape[1])
        usual, given = self.answers[:, [-1]].toarray(), (answers @ none.T).toarray()
        is_strange = given > np.clip(np.quantile(usual, _STRANGE) if len(self) else 0, 0.5, 0.9)
        classes = answers - csr_array(given) @ none
        if not self.multi_label:
            classes = diags_array(np.where(is_strange, 0, 1 / np.maximum(1 - given, 0.1)).ravel()) @ classes
        return csr_array(classes + csr_array(is_strange, dtype=float) @ none)


@dataclass(frozen=True, eq=False)
class Census:
    """A set of classified texts, for any part of which the classes' shares can be estimated.

    An argument called `rows` takes positions or a mask. None stands for all the texts. Tables are `rows × labels`.
    """

    labels: list[str | None]
    """The workspace's classes, then None for no class, then any classes that only people's decisions name."""
    evidence: Evidence
    digests: Ints
    weights: Floats
    """How much each row counts."""
    answers: Sparse
    is_known: Flags
    """Whether a row's answer is certain, except for its `unchecked` cells."""
    unchecked: Sparse
    is_sampled: Flags
    """Whether a row was drawn at random and checked. Its `first_answers` are those from before that was learned."""
    first_answers: Sparse
    could_be_sampled: Flags
    """The rows of the files that have random checks."""
    _totals: dict[Members, list[Totals]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.digests)

    def part(self, rows: Ints) -> Self:
        """Return the census that these rows would have alone, in this order."""
        return replace(self, **{name: getattr(self, name)[rows] for name in (*_OF_ROWS, *_OF_CELLS)})

    def weighted(self, weights: ArrayLike) -> Self:
        """Return the census in which each row counts by its weight. Only the weights' proportions matter."""
        given = np.asarray(weights)
        is_numbers = given.shape == (len(self),) and given.dtype.kind in "biuf" and np.isfinite(given).all()
        if not is_numbers or (given < 0).any() or (len(self) and not given.any()):
            raise OwlError(
                f"Give each of the {len(self):,} texts a number as its weight. None may be negative, and not all zero."
            )
        return replace(self, weights=given.astype(float))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Combine the censuses of several files into one.

        Their labels may differ only by classes that decisions name and that the workspace hasn't learned yet.
        """
        labels = list(dict.fromkeys(label for part in parts for label in part.labels))
        places = [table_of([[labels.index(each)] for each in part.labels], len(labels)) for part in parts]
        of_rows = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _OF_ROWS}
        of_cells = {
            name: vstack([getattr(part, name) @ place for part, place in zip(parts, places, strict=True)], format="csr")
            for name in _OF_CELLS
        }
        return cls(labels, parts[0].evidence, **of_rows, **of_cells)

    @property
    def is_corrected(self) -> bool:
        """Whether enough examples are checked to know the errors, and so to allow for them."""
        sizes, is_checked = self.evidence.holds.sum(axis=0)[:-1], self.evidence.guessed < _MANY_GUESSES
        return is_checked and len(self.evidence) >= FEWEST_TESTED and bool(np.median(sizes) >= FEWEST_IN_A_CLASS)

    @property
    def note(self) -> str:
        """How far the shares can be trusted, for a reader who doesn't know OWL."""
        if self.is_corrected:
            return (
                "Shares are corrected for the mistakes that the automatic sorting made on "
                f"{len(self.evidence):,} example texts."
            )
        if self.evidence.guessed >= _MANY_GUESSES:
            return (
                f"{self.evidence.guessed:.0%} of the examples were grouped automatically and never checked, so they "
                "don't show what mistakes the sorting makes, and the ranges are wide. Checking texts one at a time "
                f"narrows them. So far they rest on {counted(int(self.is_sampled.sum()), 'random check')}."
            )
        return (
            "There are too few labelled examples to know what mistakes the automatic sorting makes, so the shares "
            f"are rough. Correcting them takes {FEWEST_TESTED} examples, with {FEWEST_IN_A_CLASS} in most classes."
        )

    def shares(self, rows: ArrayLike | None = None, groups: Groups | None = None) -> dict[str | None, Share]:
        """Return each class's share of the rows, and last that of no class. Parents take their classes' place."""
        (names, members), at = self._members(groups), positions(rows, len(self))
        found = self._intervals(at, self._totals_of(members))
        if groups:
            # A parent is estimated apart from its classes, but can be neither rarer than one nor commoner than all.
            own = self._intervals(at, self._totals_of(self._members(None)[1]))[0]
            parts = self._table(members) @ self._table(self._members(None)[1]).T * own
            least = parts.max(axis=1).toarray() if self.evidence.multi_label else parts.sum(axis=1)
            found[0] = np.clip(found[0], least, parts.sum(axis=1))
            found[1:] = found[:2].min(axis=0), found[::2].max(axis=0)
        return {name: Share(*each) for name, each in zip(names, found.T.tolist(), strict=True)}

    def pairs(self, most: int = 10) -> list[Pair]:
        """Return the commonest pairs of classes in one text. There are none where a text has one class."""
        if not self.evidence.multi_label:
            return []
        together = triu(self.answers.T @ self.answers, k=1, format="coo")
        is_pair = (together.row != self._position(None)) & (together.col != self._position(None))
        order = np.flatnonzero(is_pair)[np.argsort(-together.data[is_pair], kind="stable")][: 3 * most]
        if not len(order):
            return []
        first, second = together.row[order], together.col[order]
        members = tuple(zip(first.tolist(), second.tolist(), strict=True))
        totals = self._estimated(members, lambda table: table[:, first] * table[:, second], of_none=False)
        shares, pairs, found = self.shares(), [], self._intervals(np.arange(len(self)), totals).T.tolist()
        # A stock answer that was labelled now one way and now another holds both classes, but shows no tie.
        distinct = (both := totals[0].chances)[np.unique(self.digests, return_index=True)[1]]
        is_varied = 2 * distinct.mean(axis=0) > both.mean(axis=0)
        for at in np.flatnonzero(is_varied & (distinct.sum(axis=0) >= _FEWEST_IN_A_PAIR)).tolist():
            names, (estimate, low, high) = (str(self.labels[first[at]]), str(self.labels[second[at]])), found[at]
            one, other = (shares[name].estimate for name in names)
            if estimate := min(estimate, one, other):
                pairs.append(Pair(names, Share(estimate, min(low, estimate), high), one * other))
        return sorted(pairs, key=lambda pair: -pair.share.estimate)[:most]

    def scores(self, groups: Groups | None = None) -> Sparse:
        """Return each row's probabilities, with a column for each key of `shares`."""
        return self._totals_of(self._members(groups)[1])[0].chances

    def rows_of(self, label: str | Iterable[str] | None, rows: ArrayLike | None = None) -> Ints:
        """Return the rows that most likely have this class, or one of these, surest first."""
        asked = [label] if label is None or isinstance(label, str) else list(label)
        columns, at = [self._position(each) for each in asked], positions(rows, len(self))
        chances = self._likely[:, columns].max(axis=1).toarray() if len(self) else np.zeros(0)
        at = at[chances[at] > 0]
        return at[np.lexsort((self.digests[at], -chances[at]))]

    @lazy
    def _likely(self) -> Sparse:
        """The probabilities of the classes that each row counts under."""
        if self.evidence.multi_label:
            return self.answers * (self.answers > 0.5)
        best = self.answers.argmax(axis=1)
        return self.answers * csr_array((np.ones(len(self)), best, np.arange(len(self) + 1)), self.answers.shape)

    def _intervals(self, at: Ints, strata: list[Totals]) -> Floats:
        """Return `3 × shares`: the estimates and their intervals."""
        found, weights = sum(each.of(at) for each in strata), self.weights[at]
        if len(at) and not weights.any():
            return np.asarray(found + np.array([[0], [0], [1]]))
        return np.asarray(np.clip(found / (weights.sum() or 1), 0, 1))

    def _totals_of(self, members: Members) -> list[Totals]:
        if members not in self._totals:
            table, merge = self._table(members).T, _any_of if self.evidence.multi_label else _sum_of
            self._totals[members] = self._estimated(members, lambda chances: merge(chances, table), of_none=True)
        return self._totals[members]

    def _estimated(self, members: Members, merged: Callable[[Sparse], Sparse], *, of_none: bool) -> list[Totals]:
        """Estimate the files that have random checks apart from the others. `merged` turns labels into shares."""
        evidence, table = self.evidence, self._table(members).T
        answers, holds, unchecked = (
            csr_array((each.data, each.indices, each.indptr), (len(evidence), len(self.labels)))
            for each in (evidence.answers, evidence.holds, evidence.unchecked)
        )
        checked = Checked(merged(evidence.sharpened(answers)), merged(holds), ~_touched(unchecked, table) * 1.0)
        chances = merged(evidence.sharpened(self.answers))
        is_open = ~self.is_known[:, None] | _touched(self.unchecked, table)
        if is_open.shape[1] > 1:
            is_open &= ~(self.is_known[:, None] & (chances == 1).toarray())
        drawn = np.flatnonzero(self.is_sampled)
        first_answers = merged(evidence.sharpened(self.first_answers[drawn]))
        sample = Checked(first_answers, chances[drawn], self.weights[drawn, None] * ~is_open[drawn])
        is_other = ~np.isin(evidence.digests, self.digests[drawn])[:, None]  # No check may count twice.
        hidden, exclusive = evidence.hidden * of_none, not evidence.multi_label
        return [
            Totals(
                chances,
                self.weights * (self.could_be_sampled == has_sample),
                is_open,
                replace(checked, weights=checked.weights * is_other) if has_sample else checked,
                sample if has_sample else None,
                evidence.trust,
                hidden,
                exclusive,
            )
            for has_sample in np.unique(self.could_be_sampled).tolist() or [False]
        ]

    def _table(self, members: Members) -> Sparse:
        return table_of(members, len(self.labels))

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


def table_of(columns: Sequence[Sequence[int]], width: int) -> Sparse:
    """Return a table that has a row for each list of columns, with ones in those."""
    cells = np.array([at for each in columns for at in each], np.int64)
    return csr_array((np.ones(len(cells)), cells, np.cumsum([0, *map(len, columns)])), (len(columns), width))


def positions(rows: ArrayLike | None, count: int) -> Ints:
    asked = np.arange(count) if rows is None else np.asarray(rows)
    if asked.dtype == bool and asked.shape == (count,):
        return np.flatnonzero(asked)
    if asked.size and (asked.dtype.kind not in "iu" or asked.min() < 0 or asked.max() >= count):
        raise OwlError(
            f"Rows must be positions among the {count:,} texts, counted from 0, or a mask with one for each."
        )
    return asked.astype(np.int64) if rows is None else np.unique(asked).astype(np.int64)


def _sum_of(chances: Sparse, table: Sparse) -> Sparse:
    return csr_array(chances @ table)


def _any_of(chances: Sparse, table: Sparse) -> Sparse:
    """Return `texts × shares`: the probability of at least one of a share's labels, were they independent."""
    lacking = chances.copy()
    lacking.data = np.log(np.maximum(1 - lacking.data, 1e-300))
    return -_sum_of(lacking, table).expm1()


def _touched(cells: Sparse, table: Sparse) -> Flags:
    """Return `texts × shares`: whether any of a share's labels is among the cells. With no cells, it is one column."""
    return np.asarray((cells @ table).toarray() > 0) if cells.nnz else np.zeros((cells.shape[0], 1), bool)
