"""Estimating shares where a text may have several classes. Each class is estimated against the rest.

The answers are calibrated on held-out examples, and then adapted to the shares of the texts at hand.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, triu, vstack

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import HeldOut
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.intervals import (
    STRONG_PRIOR,
    WEAK_PRIOR,
    Sparse,
    Tested,
    adapted_odds,
    intervals,
    seemingly_unknown,
    trust_in_unknown,
    with_odds,
)
from owl_core.reporting.shares import FEWEST_IN_A_CLASS, FEWEST_TESTED, PRIOR_STRENGTH, Census, Members, Pair, table_of
from owl_core.results import LEAST_LISTED, Decision, Share
from owl_core.utils.text import digests
from owl_core.utils.types import Flags, Floats, Ints

_FEWEST_IN_A_PAIR = 5  # different texts


@dataclass(frozen=True, eq=False)
class OwnOdds:
    """The calibration of some shares: factors for their odds that make the held-out answers sum to the true counts."""

    factors: Floats
    prior: Floats
    tested: Tested


@dataclass(frozen=True, eq=False)
class MultiLabelCalibration:
    """The held-out answers beside the true classes. Tables are `texts × (classes + 1)`, with no class last."""

    answers: Sparse
    holds: Flags
    checked: Flags

    @classmethod
    def of(cls, found: HeldOut) -> Self:
        return cls(answers_in(found.answers, len(found.classes)), found.holds, found.checked)

    def __len__(self) -> int:
        return len(self.holds)

    @property
    def knows_errors(self) -> bool:
        return len(self) >= FEWEST_TESTED and bool(np.median(self.holds[:, :-1].sum(axis=0)) >= FEWEST_IN_A_CLASS)

    @property
    def has_counter_examples(self) -> bool:
        return bool(self.holds[:, -1].sum() >= ENOUGH_COUNTER_EXAMPLES)

    def odds_of_any(self, members: Sparse) -> OwnOdds:
        """Calibrate shares that each count the texts with any of some labels. `members` is `labels × shares`."""
        seen = members[: self.holds.shape[1]]
        return self._odds(any_of(self.answers, seen), self.holds * 1.0 @ seen > 0, ~self.checked * 1.0 @ seen == 0)

    def odds_of_pairs(self, first: Ints, second: Ints, labels: int) -> OwnOdds:
        answers, holds, checked = (
            np.pad(each, [(0, 0), (0, labels - each.shape[1])])
            for each in (self.answers.toarray(), self.holds, self.checked)
        )
        both = csr_array(answers[:, first] * answers[:, second])
        return self._odds(both, holds[:, first] & holds[:, second], checked[:, first] & checked[:, second])

    def _odds(self, answers: Sparse, holds: Flags, checked: Flags) -> OwnOdds:
        # The few texts that were checked for a later class were chosen for having it, so they show nothing.
        evidence = checked & (2 * checked.sum(axis=0) > len(self)) & self.knows_errors
        sizes, factors = (holds & evidence).sum(axis=0), np.ones(holds.shape[1])
        telling = csr_array(answers.multiply(evidence))
        for _ in range(50):
            factors *= (sizes + PRIOR_STRENGTH) / (with_odds(telling, factors).sum(axis=0) + PRIOR_STRENGTH * factors)
        prior = (with_odds(answers, factors).sum(axis=0) + PRIOR_STRENGTH / 2) / (len(self) + PRIOR_STRENGTH)
        return OwnOdds(factors, prior, Tested.of(with_odds(telling, factors), sizes, len(self)))


def answers_in(ranking: Ranking, classes: int) -> Sparse:
    """Turn a ranking into a sparse `texts × (classes + 1)` table, without the classes that are too unlikely."""
    chances = np.column_stack([ranking.chances * (ranking.chances > LEAST_LISTED), ranking.unknown]).astype(float)
    columns = np.column_stack([ranking.candidates, np.full(len(chances), classes)])
    rows, places = np.nonzero(chances)
    return csr_array((chances[rows, places].clip(0, 1), (rows, columns[rows, places])), (len(chances), classes + 1))


def any_of(answers: Sparse, members: Sparse) -> Sparse:
    """Return `texts × shares`: the probability of at least one of a share's labels, were they independent."""
    lacking = answers.copy()
    lacking.data = np.log(np.maximum(1 - lacking.data, 1e-300))
    found = csr_array(lacking @ members)
    found.data = 1 - np.exp(found.data)
    return found


@dataclass(frozen=True, eq=False)
class _Columns:
    """Probabilities for some shares, each of which a row has or lacks."""

    odds: OwnOdds
    calibrated: Sparse
    adapted: Sparse
    """The calibrated probabilities, adapted to the shares of all the rows."""
    unknown: Sparse
    """How much each row may add to the share of no class. It is zero where counter-examples measure that."""


@dataclass(frozen=True, eq=False)
class MultiLabelCensus(Census):
    calibration: MultiLabelCalibration
    answers: Sparse
    """`rows × labels`: the probabilities as they were answered, under any decisions."""
    is_certain: Flags
    _found: dict[Members, _Columns] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, judge: Judge, hashes: Ints, ranking: Ranking, decisions: Mapping[int, Decision], found: HeldOut
    ) -> Self:
        labels: list[str | None] = [*judge.memory.position, None]
        position, holders = {label: at for at, label in enumerate(labels)}, judge.checked_holders(hashes)
        answers, is_stored = answers_in(ranking, len(labels) - 1), judge.is_checked_counter_example(hashes)
        # A counter-example's answer says what its decision does, and leaves room for a later class.
        decisions = {row: each for row, each in decisions.items() if each.labels or not is_stored[row]}
        is_stored[list(holders)] = True
        known = holders | {
            row: [position.setdefault(label, len(position)) for label in each.labels or [None]]
            for row, each in decisions.items()
        }
        answers.resize(len(hashes), len(position))
        # A stored text's answer is left open only for the classes that it wasn't checked for.
        is_open = ~np.isin(np.arange(len(hashes)), list(decisions))
        is_open[[row for row in decisions if sorted(known[row]) == holders.get(row)]] = True
        cells = np.array([(row, at) for row, its in known.items() for at in its], np.int64).reshape(-1, 2).T
        sure = csr_array((np.ones(cells.shape[1]), tuple(cells)), answers.shape)
        answers = (diags_array(is_open.astype(float)) @ answers).maximum(sure)
        is_known = is_stored | ~is_open | (hashes == digests([""])) | (not judge.memory.classes)
        is_certain = is_known & ((answers - answers.power(2)).sum(axis=1) == 0)
        return cls(list(position), hashes, MultiLabelCalibration.of(found), answers, is_certain)

    def part(self, rows: Ints) -> Self:
        return replace(self, digests=self.digests[rows], answers=self.answers[rows], is_certain=self.is_certain[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        labels = list(dict.fromkeys(label for part in parts for label in part.labels))
        places = [table_of(tuple((labels.index(each),) for each in part.labels), len(labels)).T for part in parts]
        return cls(
            labels,
            np.concatenate([part.digests for part in parts]),
            parts[0].calibration,
            vstack([part.answers @ place for part, place in zip(parts, places, strict=True)], format="csr"),
            np.concatenate([part.is_certain for part in parts]),
        )

    @property
    def is_corrected(self) -> bool:
        return self.calibration.knows_errors

    def pairs(self, most: int = 10) -> list[Pair]:
        together = triu(self.answers.T @ self.answers, k=1, format="coo")
        is_pair = (together.row != self._position(None)) & (together.col != self._position(None))
        order = np.flatnonzero(is_pair)[np.argsort(-together.data[is_pair], kind="stable")][: 3 * most]
        if not len(order):
            return []
        first, second = together.row[order], together.col[order]
        both = csr_array(self.answers[:, first].multiply(self.answers[:, second]))
        columns = self._calibrated(both, self.calibration.odds_of_pairs(first, second, len(self.labels)))
        shares, pairs = self.shares(), []
        found = self._of(np.arange(len(self)), columns).tolist()
        # A stock answer that was labelled now one way and now another holds both classes, but shows no tie.
        distinct = columns.adapted[np.unique(self.digests, return_index=True)[1]]
        is_varied = 2 * distinct.mean(axis=0) > columns.adapted.mean(axis=0)
        for at in np.flatnonzero(is_varied & (distinct.sum(axis=0) >= _FEWEST_IN_A_PAIR)).tolist():
            names, (estimate, low, high) = (str(self.labels[first[at]]), str(self.labels[second[at]])), found[at]
            one, other = (shares[name].estimate for name in names)
            estimate = min(estimate, one, other)
            pairs.append(Pair(names, Share(estimate, min(low, estimate), high), one * other))
        return sorted(pairs, key=lambda pair: -pair.share.estimate)[:most]

    def known_labels(self, rows: Ints) -> list[str | None]:
        answers = self.answers[rows]
        return [self.labels[at] for at in answers.indices[answers.data == 1].tolist()]

    @property
    def _tested(self) -> int:
        return len(self.calibration)

    def _intervals(self, at: Ints, members: Members) -> Floats:
        found = self._of(at, self._columns(members))
        if any(len(each) > 1 for each in members):
            # A parent is corrected apart from its classes, but can be neither rarer than one nor commoner than all.
            own = self._of(at, self._columns(self._each_label))[:, 0]
            for figures, each in zip(found, map(list, members), strict=True):
                estimate = np.clip(figures[0], own[each].max(), own[each].sum())
                figures[:] = estimate, min(figures[1], estimate), max(figures[2], estimate)
        return found

    def _scores(self, members: Members) -> Sparse:
        columns = self._columns(members)
        return columns.adapted.maximum(trust_in_unknown(self._tested) * columns.unknown)

    def _where_likely(self, labels: list[int]) -> Floats:
        chances = self._scores(self._each_label)[:, labels].max(axis=1).toarray().ravel() if len(self) else np.zeros(0)
        return np.where(chances > 0.5, chances, 0)

    @property
    def _each_label(self) -> Members:
        return tuple((at,) for at in range(len(self.labels)))

    def _columns(self, members: Members) -> _Columns:
        if members not in self._found:
            table = table_of(members, len(self.labels))
            columns = self._calibrated(answers := any_of(self.answers, table), self.calibration.odds_of_any(table))
            if not self.calibration.has_counter_examples:
                unknown = answers @ diags_array(table[[self._position(None)]].toarray()[0])
                unknown.data = seemingly_unknown(unknown.data)
                columns = replace(columns, unknown=unknown)
            self._found[members] = columns
        return self._found[members]

    def _calibrated(self, answers: Sparse, odds: OwnOdds) -> _Columns:
        calibrated = with_odds(answers, odds.factors)
        return _Columns(odds, calibrated, self._adapted(calibrated, odds.prior, STRONG_PRIOR), csr_array(answers.shape))

    def _adapted(self, chances: Sparse, prior: Floats, strength: float) -> Sparse:
        if not (self.is_corrected and len(self)):
            return chances
        return with_odds(chances, adapted_odds(chances, prior, self._tested, strength))

    def _of(self, at: Ints, columns: _Columns) -> Floats:
        is_whole, unknown, is_certain = len(at) == len(self), columns.unknown[at], self.is_certain[at]
        least = trust_in_unknown(self._tested) * unknown
        chances = (columns.calibrated if is_whole else columns.adapted)[at]
        prior = columns.odds.prior if is_whole else columns.adapted.mean(axis=0)
        firm, loose = (self._adapted(chances, prior, pull) for pull in (STRONG_PRIOR, WEAK_PRIOR))
        return intervals(
            firm.maximum(least),
            loose.sum(axis=0),
            None if is_whole else chances.maximum(least),
            possible=unknown.sum(axis=0),
            certain=is_certain.astype(float) @ chances,
            unchecked=int((~is_certain).sum()),
            tested=columns.odds.tested,
        )
