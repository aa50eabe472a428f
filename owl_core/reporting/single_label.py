"""The census of a workspace in which a text has one class, so that the shares sum to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import HeldOut
from owl_core.reporting.calibration import Calibration, posterior
from owl_core.reporting.census import Census, Members, table_of
from owl_core.reporting.intervals import (
    FIRM,
    LOOSE,
    Sparse,
    Tested,
    adapted,
    belief_in_strangers,
    intervals,
    seeming_strangers,
)
from owl_core.results import Decision
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints

_OPEN = -1


@dataclass(frozen=True, eq=False)
class SingleLabelCensus(Census):
    sums_to_one = True

    calibration: Calibration
    likelihoods: Sparse
    """`rows × (seen classes + 1)`"""
    unknown: Floats
    """Each row's probability of no class, as it was answered."""
    certain: Ints
    """Each row's position in `labels` if that is known, and else −1."""

    @classmethod
    def of(
        cls, judge: Judge, hashes: Ints, ranking: Ranking, decisions: Mapping[int, Decision], found: HeldOut
    ) -> Self:
        labels: list[str | None] = [*judge.memory.position, None]
        position, none = {label: at for at, label in enumerate(labels)}, len(labels) - 1
        has_none = (ranking.candidates[:, 0] < 0) | np.isin(hashes, judge.counter_examples.digests)
        certain = np.where(has_none, none, _OPEN)
        for row, holders in judge.memory.holders(hashes).items():
            if len(holders) == 1:
                certain[row] = holders[0]
        for row, each in decisions.items():
            certain[row] = position.setdefault(each.labels[0] if each.labels else None, len(position))
        calibration, decided = Calibration.of(found), np.flatnonzero(certain != _OPEN)
        likelihoods = diags_array((certain == _OPEN).astype(float)) @ calibration.likelihoods(ranking)
        # To the seen classes, a row of a class that is yet to be learned is a row of none.
        likelihoods += csr_array((np.ones(len(decided)), (decided, certain[decided].clip(max=none))), likelihoods.shape)
        return cls(list(position), hashes, calibration, likelihoods, ranking.unknown, certain)

    def part(self, rows: Ints) -> Self:
        return replace(
            self,
            digests=self.digests[rows],
            likelihoods=self.likelihoods[rows],
            unknown=self.unknown[rows],
            certain=self.certain[rows],
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        labels = list(dict.fromkeys(label for part in parts for label in part.labels))
        return cls(
            labels,
            np.concatenate([part.digests for part in parts]),
            parts[0].calibration,
            vstack([part.likelihoods for part in parts], format="csr"),
            np.concatenate([part.unknown for part in parts]),
            np.concatenate([np.array([*map(labels.index, part.labels), _OPEN])[part.certain] for part in parts]),
        )

    @property
    def is_corrected(self) -> bool:
        return self.calibration.knows_errors

    def known_labels(self, rows: Ints) -> list[str | None]:
        return [self.labels[at] for at in self.certain[rows].tolist() if at != _OPEN]

    @property
    def _tested(self) -> int:
        return int(self.calibration.tested.sum())

    def _intervals(self, at: Ints, members: Members) -> Floats:
        fitted, certain, table = self.calibration, self.certain[at], table_of(members, len(self.labels))
        is_whole, seen = len(at) == len(self), table[: len(fitted.prior)]
        likelihoods, prior = self.likelihoods[at], fitted.prior if is_whole else self._mix
        firm, loose = (self._chances(at, self._adapted(likelihoods, prior, pull)) for pull in (FIRM, LOOSE))
        held_out = fitted.held_out @ seen if self.is_corrected else csr_array((1, len(members)))
        decided = np.bincount(certain[certain != _OPEN], minlength=len(self.labels))
        tested = Tested.of(held_out, fitted.tested @ seen, self._tested)
        return intervals(
            self._with_strangers(at, firm) @ table,
            loose.sum(axis=0) @ table,
            None if is_whole else self._all_chances[at] @ table,
            possible=(decided + self._strangers[at].sum() * self._none.toarray()[0]) @ table,
            certain=decided @ table,
            unchecked=int((certain == _OPEN).sum()),
            tested=tested.with_strangers() if self.is_corrected else tested,
        )

    def _scores(self, members: Members) -> Sparse:
        return self._all_chances @ table_of(members, len(self.labels))

    def _where_likely(self, labels: list[int]) -> Floats:
        best, chances = self._likeliest
        return np.where(np.isin(best, labels), chances, 0)

    @lazy
    def _mix(self) -> Floats:
        """The shares by which all rows' probabilities are weighed."""
        return self._adapted(self.likelihoods, self.calibration.prior)

    @lazy
    def _all_chances(self) -> Sparse:
        every = np.arange(len(self))
        return self._with_strangers(every, self._chances(every, self._mix))

    @lazy
    def _likeliest(self) -> tuple[Ints, Floats]:
        chances = self._all_chances
        order = np.lexsort((-chances.data, np.repeat(np.arange(len(self)), np.diff(chances.indptr))))
        firsts = order[chances.indptr[:-1]]
        return chances.indices[firsts], chances.data[firsts]

    def _adapted(self, likelihoods: Sparse, prior: Floats, strength: float = FIRM) -> Floats:
        if not (self.is_corrected and len(self)):
            return prior
        guessed = [] if self.calibration.has_counter_examples else [len(prior) - 1]
        return adapted(likelihoods, prior, self.calibration.tested.sum(), strength, guessed)

    def _chances(self, at: Ints, mix: Floats) -> Sparse:
        """Return `rows × labels`."""
        chances, certain = posterior(self.likelihoods[at], mix), self.certain[at]
        chances.resize(len(at), len(self.labels))
        decided = np.flatnonzero(certain != _OPEN)
        known = csr_array((np.ones(len(decided)), (decided, certain[decided])), chances.shape)
        return diags_array((certain == _OPEN).astype(float)) @ chances + known

    @lazy
    def _strangers(self) -> Floats:
        """What each row may add to no class, where no counter-examples show what such texts get."""
        is_open = (self.certain == _OPEN) & (not self.calibration.has_counter_examples)
        return np.where(is_open, seeming_strangers(self.unknown), 0)

    @lazy
    def _none(self) -> Sparse:
        """One row that is certain to have no class."""
        return table_of(((self._position(None),),), len(self.labels)).T.tocsr()

    def _with_strangers(self, at: Ints, chances: Sparse) -> Sparse:
        """Leave a text that seems unknown at least the probability of that which is believed."""
        least, given = belief_in_strangers(self._tested) * self._strangers[at], (chances @ self._none.T).toarray()[:, 0]
        moved = np.maximum(least - given, 0) / np.maximum(1 - given, 1e-12)
        return diags_array(1 - moved) @ chances + csr_array(moved[:, None]) @ self._none
