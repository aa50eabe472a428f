"""The census of some classified texts, from which the classes' shares in any part of them are estimated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array, triu, vstack

from owl_core.errors import OwlError
from owl_core.reporting.matrices import Sparse, any_of, indicators, one_if_zero, sum_of, touched, widened
from owl_core.reporting.share_estimator import Checked, Totals
from owl_core.results import Share
from owl_core.utils.levels import families
from owl_core.utils.text import counted
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

# With fewer held-out examples in all, or in the median class, the errors are hardly known.
_FEWEST_TESTED, _FEWEST_IN_A_CLASS = 50, 5
# If this share of the examples is unchecked, the checked ones no longer show the errors of the whole.
_MANY_GUESSES = 0.25
_MANY_UNFAMILIAR = 0.05  # If more of the rows may be on missing subjects, the note says so.
# A text seems to have no class if its probability of that is above this quantile of the examples' probabilities.
# The cut-off stays within the range, in case the examples are all very typical or all very odd.
_CUTOFF_QUANTILE, _CUTOFF_RANGE = 0.95, (0.5, 0.9)
# Many texts of no class stay below that cut-off. These lower quantiles catch more of them, at the price of more noise.
_LOWER_QUANTILES, _STANDARD_ERRORS = (0.85, 0.7), 2.5
_MORE_HIDDEN = 2  # Where one of those is chosen, this many times the usual share may have no class unnoticed.

_FEWEST_IN_A_PAIR = 5  # A pair of classes is reported only if this many different texts have both.
_CANDIDATES_PER_PAIR = 3  # Some pairs are dropped or change places once estimated, so more are tried than asked for.
# These fields of a census have an entry for each row, and these have a column for each label too.
_OF_ROWS = "digests", "weights", "is_known", "is_sampled", "could_be_sampled", "unfamiliar"
_OF_CELLS = "answers", "unchecked", "first_answers"

Groups = Mapping[str, Sequence[str]]
"""Maps the name of each parent class to the classes under it."""

Members = tuple[tuple[int, ...], ...]
"""For each share that is asked for, the positions of its labels."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out answers beside the truth. The matrices are `texts × (classes + 1)`, with no class last."""

    digests: Ints
    answers: Sparse
    """The probabilities of checked texts, each from a fit that lacked it."""
    holds: Sparse
    """A one for each true label."""
    unchecked: Sparse
    """A one for each cell whose truth is unknown, or was not checked at random."""
    multi_label: bool
    trust: float
    """How many checked texts the uncorrected probabilities are worth."""
    hidden: float
    """The share of texts that may have no class and yet look like the others."""
    spurious: float
    """The share of the texts that seem to have no class and may yet have one, because its name is unlike them."""
    picked: int
    """How many labelled texts are left out because somebody chose them, as they do corrections."""
    guessed: float
    """The share of the examples that are unchecked guesses from proposed classes."""
    assisted: float
    """The share of the examples that are the assistant's guesses, times their weight."""
    answered: float
    """The share of the rows whose answer is the assistant's own guess, times its weight."""

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def has_many_guesses(self) -> bool:
        return self.guessed >= _MANY_GUESSES

    @property
    def rests_on_assistant(self) -> bool:
        return self.assisted >= _MANY_GUESSES

    @property
    def is_enough(self) -> bool:
        """Whether enough examples are checked to know the errors."""
        if self.has_many_guesses or len(self) < _FEWEST_TESTED:
            return False
        return bool(np.median(self.holds.sum(axis=0)[:-1]) >= _FEWEST_IN_A_CLASS)

    @property
    def usual_cutoff(self) -> float:
        """The probability of no class above which a text seems to have none."""
        of_examples = self.answers[:, [-1]].toarray()
        return float(np.clip(np.quantile(of_examples, _CUTOFF_QUANTILE) if len(self) else 0, *_CUTOFF_RANGE))

    def cutoff_for(self, of_rows: Floats) -> float:
        """Return the best cut-off for rows with these probabilities of no class, which are `rows × 1`.

        The rows' excess above any cut-off, over the examples', is a lower bound on their share of no class. A lower
        cut-off is chosen if its bound is surely larger, as in best bin estimation (Garg et al. 2021).
        """
        of_examples, usual = self.answers[:, [-1]].toarray(), self.usual_cutoff
        if self.multi_label or not self.is_enough or not len(of_rows):
            return usual
        cutoffs = np.append(usual, np.minimum(np.quantile(of_examples, _LOWER_QUANTILES), usual))
        above, expected = ((each > cutoffs).mean(axis=0) for each in (of_rows, of_examples))
        margins = _STANDARD_ERRORS * np.sqrt(expected * (1 - expected) * (1 / len(self) + 1 / len(of_rows)))
        margins[0] = 0
        return float(cutoffs[np.argmax((np.maximum(above - expected, 0) - margins) / one_if_zero(1 - expected))])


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
class Census:
    """A set of classified texts, for any part of which the classes' shares can be estimated.

    An argument called `rows` takes positions or a mask. None stands for all the texts. Matrices are `rows × labels`.
    """

    labels: list[str | None]
    """The workspace's classes, then None for no class, then any classes that only people's decisions name."""
    evidence: Evidence
    digests: Ints
    weights: Floats
    """How much each row counts."""
    answers: Sparse
    """The probabilities, with ones for the labels that are certain."""
    is_known: Flags
    """Whether a row's answer is certain, except for its `unchecked` cells."""
    unchecked: Sparse
    is_sampled: Flags
    """Whether a row was drawn at random and checked. Its `first_answers` are those from before that was learned."""
    first_answers: Sparse
    could_be_sampled: Flags
    """The rows of the files that have random checks."""
    unfamiliar: Floats
    """Its mean over some rows is the share of them that may be on a missing subject, although they got a class."""
    _totals: dict[Members, list[Totals]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.digests)

    def part(self, rows: Ints) -> Self:
        """Return the census of only these rows, in this order."""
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
        places = [indicators([[labels.index(each)] for each in part.labels], len(labels)) for part in parts]
        of_rows = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _OF_ROWS}
        of_cells = {
            name: vstack([getattr(part, name) @ place for part, place in zip(parts, places, strict=True)], format="csr")
            for name in _OF_CELLS
        }
        return cls(labels, parts[0].evidence, **of_rows, **of_cells)

    @property
    def is_corrected(self) -> bool:
        """Whether enough examples are checked to know the errors, and so to allow for them."""
        return self.evidence.is_enough

    @property
    def parents(self) -> dict[str, list[str]]:
        """The classes under each parent, such as `Staff > Attitude` under `Staff`."""
        found = families(label for label in self.labels if label is not None)
        return {name: classes for name, classes in found.items() if classes != [name]}

    @property
    def note(self) -> str:
        """How far the shares can be trusted, for a reader who doesn't know OWL."""
        remedy = (
            "Checking texts that are drawn at random, as OWL's page Review does, narrows the ranges. So far they rest "
            f"on {counted(int(self.is_sampled.sum()), 'random check')}."
        )
        if self.is_corrected:
            corrected = (
                "Shares are corrected for the mistakes that the automatic sorting made on "
                f"{len(self.evidence):,} example texts."
            )
            if self.unfamiliar.sum() <= _MANY_UNFAMILIAR * len(self):
                return corrected
            return (
                f"{corrected} However, many texts are unlike those examples, and may be on subjects that have no class "
                f"yet. The classes' shares may therefore be too high, and the ranges allow for that. {remedy}"
            )
        if self.evidence.has_many_guesses:
            return (
                f"{self.evidence.guessed:.0%} of the examples were grouped automatically and never checked, so they "
                f"don't show what mistakes the sorting makes, and the ranges are wide. {remedy}"
            )
        if self.evidence.rests_on_assistant:
            return (
                "The automatic sorting learned from examples that a language model labelled, and too few texts have "
                "been checked to know what mistakes it makes. The ranges allow for those of a good model, but not of "
                f"a poor one. {remedy}"
            )
        if self.evidence.picked:
            return (
                "Too few texts were checked at random to know what mistakes the automatic sorting makes, so the "
                "shares are rough. Corrections and suggested texts improve the sorting, but are no fair sample. "
                + remedy
            )
        return (
            "There are too few labelled examples to know what mistakes the automatic sorting makes, so the shares "
            f"are rough. Correcting them takes {_FEWEST_TESTED} examples, with {_FEWEST_IN_A_CLASS} in most classes. "
            "They must be a fair sample of the texts, as the random checks on OWL's page Review are."
        )

    def shares(self, rows: ArrayLike | None = None, groups: Groups | None = None) -> dict[str | None, Share]:
        """Return each class's share of the rows, and last that of no class. Parents take their classes' place."""
        (names, members), at = self._members(groups), positions(rows, len(self))
        found = self._intervals(at, self._totals_of(members))
        if groups:
            found = self._consistent_with_classes(found, at, members)
        return {name: Share(*each) for name, each in zip(names, found.T.tolist(), strict=True)}

    def pairs(self, most: int = 10) -> list[Pair]:
        """Return the commonest pairs of classes in one text. There are none where a text has one class."""
        if not self.evidence.multi_label:
            return []
        first, second = self._commonest_pairs(_CANDIDATES_PER_PAIR * most)
        if not len(first):
            return []
        members = tuple(zip(first.tolist(), second.tolist(), strict=True))
        strata = self._strata(members, lambda chances: chances[:, first] * chances[:, second], ends_with_none=False)
        shares, pairs, found = self.shares(), [], self._intervals(np.arange(len(self)), strata).T.tolist()
        for at in np.flatnonzero(self._is_in_varied_texts(strata[0].chances)).tolist():
            names, (estimate, low, high) = (str(self.labels[first[at]]), str(self.labels[second[at]])), found[at]
            one, other = (shares[name].estimate for name in names)
            if estimate := min(estimate, one, other):
                pairs.append(Pair(names, Share(estimate, min(low, estimate), high), one * other))
        return sorted(pairs, key=lambda pair: -pair.share.estimate)[:most]

    def scores(self, groups: Groups | None = None) -> Sparse:
        """Return each row's probabilities, with a column for each key of `shares`."""
        return self._totals_of(self._members(groups)[1])[0].chances

    def false_discovery_rates(self) -> Floats:
        """For each label, estimate the part of the rows that probably have it, and yet lack it.

        Such mistakes are taken to be as common among the rows as among the held-out examples.
        """
        evidence = self.evidence
        mistakes = (evidence.answers > 0.5) > evidence.holds + evidence.unchecked
        expected = widened(mistakes, len(self.labels)).sum(axis=0) / max(len(evidence), 1) * len(self)
        return np.asarray(expected / one_if_zero((self.answers > 0.5).sum(axis=0)))

    def rows_of(self, label: str | Iterable[str] | None, rows: ArrayLike | None = None) -> Ints:
        """Return the rows that most likely have this class, or one of these, surest first."""
        asked = [label] if label is None or isinstance(label, str) else list(label)
        columns, at = [self._position(each) for each in asked], positions(rows, len(self))
        chances = self.likely[:, columns].max(axis=1).toarray() if len(self) else np.zeros(0)
        at = at[chances[at] > 0]
        return at[np.lexsort((self.digests[at], -chances[at]))]

    @lazy
    def likely(self) -> Sparse:
        """The probabilities of the classes that each row counts under."""
        if self.evidence.multi_label:
            return self.answers * (self.answers > 0.5)
        best = self.answers.argmax(axis=1)
        return self.answers * csr_array((np.ones(len(self)), best, np.arange(len(self) + 1)), self.answers.shape)

    def sharpened(self, answers: Sparse) -> Sparse:
        """Round each text's probability of no class to 0 or 1, if there are too few counter-examples to calibrate it.

        In a single-label workspace, the classes' probabilities are then rescaled so that each row sums to one.
        """
        if not self.evidence.hidden:
            return answers
        none_column = indicators([[self._position(None)]], answers.shape[1])
        of_none = (answers @ none_column.T).toarray()
        is_none = of_none > self._cutoff
        classes = answers - csr_array(of_none) @ none_column
        if not self.evidence.multi_label:
            scales = np.where(is_none, 0, 1 / (1 - np.minimum(of_none, max(_CUTOFF_RANGE))))
            classes = diags_array(scales.ravel()) @ classes
        return csr_array(classes + csr_array(is_none, dtype=float) @ none_column)

    @lazy
    def _of_none(self) -> Floats:
        """`rows × 1`: each row's probability of no class."""
        return np.asarray(self.answers[:, [self._position(None)]].toarray())

    @lazy
    def _cutoff(self) -> float:
        return self.evidence.cutoff_for(self._of_none[~self.is_known & (self.weights > 0)])

    @property
    def _hidden(self) -> float:
        """A lowered cut-off shows that there are texts of no class that hardly stand out, so more may be hidden."""
        return self.evidence.hidden * (_MORE_HIDDEN if self._cutoff < self.evidence.usual_cutoff else 1)

    def _consistent_with_classes(self, found: Floats, at: Ints, members: Members) -> Floats:
        """Keep each parent, which is estimated on its own, from being rarer than its classes or commoner than all."""
        classes = self._members(None)[1]
        of_classes = self._intervals(at, self._totals_of(classes))[0]
        parts = self._membership(members) @ self._membership(classes).T * of_classes
        least = parts.max(axis=1).toarray() if self.evidence.multi_label else parts.sum(axis=1)
        shares, low, high = found
        shares = np.clip(shares, least, parts.sum(axis=1))
        return np.array([shares, np.minimum(low, shares), np.maximum(high, shares)])

    def _commonest_pairs(self, most: int) -> tuple[Ints, Ints]:
        """Return the positions of the first and the second class of the pairs that the answers hold most often."""
        together = triu(self.answers.T @ self.answers, k=1, format="coo")
        is_pair = (together.row != self._position(None)) & (together.col != self._position(None))
        order = np.flatnonzero(is_pair)[np.argsort(-together.data[is_pair], kind="stable")][:most]
        return together.row[order], together.col[order]

    def _is_in_varied_texts(self, both: Sparse) -> Flags:
        """Tell which pairs occur in enough different texts, and keep half of their share when repeats count once.

        A stock answer that was labelled now one way and now another holds both classes, but shows no tie between them.
        """
        distinct = both[np.unique(self.digests, return_index=True)[1]]
        return np.asarray((2 * distinct.mean(axis=0) > both.mean(axis=0)) & (distinct.sum(axis=0) >= _FEWEST_IN_A_PAIR))

    def _intervals(self, at: Ints, strata: list[Totals]) -> Floats:
        """Return `3 × shares`: the estimates and their intervals. Rows without any weight could have any share."""
        found, weights = sum(each.of(at) for each in strata), self.weights[at]
        if len(at) and not weights.any():
            return np.asarray(found + np.array([[0], [0], [1]]))
        return np.asarray(np.clip(found / (weights.sum() or 1), 0, 1))

    def _totals_of(self, members: Members) -> list[Totals]:
        if members not in self._totals:
            membership, merge = self._membership(members).T, any_of if self.evidence.multi_label else sum_of
            self._totals[members] = self._strata(members, lambda each: merge(each, membership), ends_with_none=True)
        return self._totals[members]

    def _strata(self, members: Members, merged: Callable[[Sparse], Sparse], *, ends_with_none: bool) -> list[Totals]:
        """Return an estimator for the files without random checks, and one for those with them, if there are such.

        `merged` turns a matrix of `texts × labels` into one of `texts × shares`.
        """
        evidence, membership = self.evidence, self._membership(members).T
        checked, chances = self._held_out(membership, merged), merged(self.sharpened(self.answers))
        is_open = ~self.is_known[:, None] | touched(self.unchecked, membership)
        if is_open.shape[1] > 1:  # A text that surely has one of a parent's classes has the parent, whatever the rest.
            is_open &= ~(self.is_known[:, None] & (chances == 1).toarray())

        drawn = np.flatnonzero(self.is_sampled)
        first_answers = merged(self.sharpened(self.first_answers[drawn]))
        sample = Checked(first_answers, chances[drawn], self.weights[drawn, None] * ~is_open[drawn])
        # A random check that has become an example must not count twice.
        not_drawn = replace(checked, weights=checked.weights * ~np.isin(evidence.digests, self.digests[drawn])[:, None])
        return [
            Totals(
                chances,
                weights=self.weights * (self.could_be_sampled == has_sample),
                is_open=is_open,
                checked=not_drawn if has_sample else checked,
                sample=sample if has_sample else None,
                trust=evidence.trust,
                hidden=self._hidden + self.unfamiliar[:, None] if ends_with_none else 0,
                exclusive=not evidence.multi_label,
                answered=evidence.answered,
                spurious=evidence.spurious if ends_with_none else 0,
                of_none=None if evidence.multi_label else self._of_none,
            )
            for has_sample in np.unique(self.could_be_sampled).tolist() or [False]
        ]

    def _held_out(self, membership: Sparse, merged: Callable[[Sparse], Sparse]) -> Checked:
        """Return the evidence by share. A text counts for a share only if it was checked for all of its labels."""
        evidence, width = self.evidence, len(self.labels)
        answers, holds = self.sharpened(widened(evidence.answers, width)), widened(evidence.holds, width)
        is_checked = ~touched(widened(evidence.unchecked, width), membership)
        return Checked(merged(answers), merged(holds), is_checked.astype(float))

    def _membership(self, members: Members) -> Sparse:
        """Return `shares × labels`, with a one for each label that a share includes."""
        return indicators(members, len(self.labels))

    def _members(self, groups: Groups | None) -> tuple[list[str | None], Members]:
        """Return the names of the shares, sorted and with no class last, and the labels that each includes."""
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


def positions(rows: ArrayLike | None, count: int) -> Ints:
    """Turn positions or a mask into sorted, distinct positions among `count` rows. None stands for all of them."""
    asked = np.arange(count) if rows is None else np.asarray(rows)
    if asked.dtype == bool and asked.shape == (count,):
        return np.flatnonzero(asked)
    if asked.size and (asked.dtype.kind not in "iu" or asked.min() < 0 or asked.max() >= count):
        raise OwlError(
            f"Rows must be positions among the {count:,} texts, counted from 0, or a mask with one for each."
        )
    return asked.astype(np.int64) if rows is None else np.unique(asked).astype(np.int64)
