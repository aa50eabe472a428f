"""Estimating shares where a text has one class, so that the shares sum to one.

The answers are calibrated on held-out examples, and then adapted to the shares of the texts at hand.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import HeldOut
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.intervals import (
    STRONG_PRIOR,
    WEAK_PRIOR,
    Sparse,
    Tested,
    adapted,
    intervals,
    seemingly_unknown,
    trust_in_unknown,
)
from owl_core.reporting.shares import FEWEST_IN_A_CLASS, FEWEST_TESTED, PRIOR_STRENGTH, Census, Members, table_of
from owl_core.results import Decision
from owl_core.review.answers import TOP
from owl_core.utils.arrays import logit, sigmoid
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints

_OPEN = -1  # Marks a row whose class is not certain.
_LEAST_CHANCE = 1e-4
_POWERS = np.geomspace(0.4, 1.6, 9)
_USUAL_UNKNOWN_SHARE = 0.01  # The share of no class that is expected where no counter-examples tell.
_SEEM_UNKNOWN = 0.03  # The examples' own mean probability of no class is then brought to this.


@dataclass(frozen=True, eq=False)
class Calibration:
    """Turns answers into likelihoods: how much more usual an answer is in each class than among all texts."""

    prior: Floats
    """The shares that the stored texts have, of each class and last of no class."""
    tested: Floats
    """How many texts of each were held out."""
    power: float = 1
    factors: Floats | float = 1
    """The classes' probabilities are raised to `power`, multiplied by these, and normalised."""
    unknown_line: tuple[float, float] = 1, 0
    """The slope and intercept that are given to the log-odds of no class."""
    has_counter_examples: bool = True
    """False if there are too few counter-examples to show what answers the texts of no class get."""
    held_out: Sparse = None
    """The held-out texts' calibrated probabilities. None if they are too few to show the errors."""

    @classmethod
    @lru_cache(maxsize=1)
    def of(cls, found: HeldOut) -> "Calibration":
        """Fit a calibration to the held-out answers. Only each answer's likeliest classes count, as in a kept file."""
        answers = found.answers._replace(
            candidates=found.answers.candidates[:, :TOP], chances=found.answers.chances[:, :TOP]
        )
        return cls.fit(answers, found.holds.argmax(axis=1), len(found.classes))

    @classmethod
    def fit(cls, ranking: Ranking, labels: Ints, classes: int) -> Self:
        """Fit a calibration to answers. `labels` are the true classes' positions, and `classes` for no class."""
        tested, has_class = np.bincount(labels, minlength=classes + 1).astype(float), labels < classes
        if has_class.sum() < FEWEST_TESTED or np.median(tested[:-1]) < FEWEST_IN_A_CLASS:
            return cls(np.full(classes + 1, 1 / (classes + 1)), tested)
        known = Ranking._make(each[has_class] for each in ranking)
        power, factors = _class_scaling(known, labels[has_class], classes)
        among_classes = _scaled(known, power, factors)
        sizes = PRIOR_STRENGTH / classes + np.bincount(known.candidates.clip(0).ravel(), among_classes.ravel(), classes)
        if has_counter_examples := bool(tested[-1] >= ENOUGH_COUNTER_EXAMPLES):
            none, line = float(np.mean(~has_class)), _unknown_line(ranking.unknown, ~has_class)
        else:
            none, line = _USUAL_UNKNOWN_SHARE, (1.0, _unknown_offset(known.unknown))
        prior = np.append((1 - none) * sizes / sizes.sum(), none)
        parts = prior, tested, power, factors, line, has_counter_examples
        return cls(*parts, posterior(cls(*parts).likelihoods(ranking), prior))

    @property
    def knows_errors(self) -> bool:
        return self.held_out is not None

    def likelihoods(self, ranking: Ranking) -> Sparse:
        """Return the likelihood of each answer under each class and under no class: `texts × (classes + 1)`."""
        among_classes, unknown = _scaled(ranking, self.power, self.factors), ranking.unknown.astype(float)[:, None]
        none = sigmoid(self.unknown_line[0] * _log_odds(unknown) + self.unknown_line[1])
        if self.has_counter_examples:
            chances = np.hstack([(1 - none) * among_classes, none])
        else:
            # Some examples seem to have no class too, so only an excess over what they get counts as unknown.
            chances = np.hstack([(1 - self.prior[-1]) * among_classes, self.prior[-1] * none / _SEEM_UNKNOWN])
        columns = np.hstack([ranking.candidates, np.full((len(unknown), 1), -1)]) % len(self.prior)
        starts = np.arange(len(unknown) + 1) * columns.shape[1]
        values = (chances / self.prior[columns]).ravel()
        return csr_array((values, columns.ravel(), starts), shape=(len(unknown), len(self.prior)))


def posterior(likelihoods: Sparse, shares: Floats) -> Sparse:
    """Return each text's probabilities, where the classes have these shares."""
    chances = likelihoods.copy()
    chances.data *= shares[chances.indices] / np.repeat(likelihoods @ shares, np.diff(chances.indptr))
    return chances


def _scaled(ranking: Ranking, power: float, factors: Floats | float) -> Floats:
    """Return the candidates' probabilities, given that a text has a class."""
    listed, chances = ranking.candidates >= 0, ranking.chances.astype(float)
    given_a_class = chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
    scaled = listed * (given_a_class + _LEAST_CHANCE) ** power * np.take(factors, ranking.candidates, mode="clip")
    normalised: Floats = scaled / np.maximum(scaled.sum(axis=1, keepdims=True), 1e-300)
    return normalised


def _class_scaling(ranking: Ranking, labels: Ints, classes: int) -> tuple[float, Floats]:
    """Bias-corrected temperature scaling (Alexandari et al. 2020): each class's probabilities sum to its size."""
    sizes, columns = np.bincount(labels, minlength=classes), ranking.candidates.clip(0).ravel()
    is_true = ranking.candidates == labels[:, None]

    def fitted(power: float) -> tuple[float, float, Floats]:
        factors = np.ones(classes)
        for _ in range(20):
            sums = np.bincount(columns, _scaled(ranking, power, factors).ravel(), classes)
            factors *= np.where(sizes > 0, (sizes + PRIOR_STRENGTH) / (sums + PRIOR_STRENGTH * factors), 1)
        loss = -np.log(_scaled(ranking, power, factors)[is_true]).sum() + PRIOR_STRENGTH * np.log(power) ** 2
        return loss, power, factors

    return min(map(fitted, _POWERS.tolist()), key=lambda each: each[0])[1:]


def _unknown_line(unknown: Floats, has_none: Flags) -> tuple[float, float]:
    from scipy.optimize import minimize

    log_odds = _log_odds(unknown)

    def loss(line: Floats) -> float:
        fitted = line[0] * log_odds + line[1]
        return float(np.logaddexp(0, np.where(has_none, -fitted, fitted)).sum() + PRIOR_STRENGTH * (line[0] - 1) ** 2)

    slope, intercept = minimize(loss, [1, 0], bounds=[(0.25, 4), (None, None)]).x
    return float(slope), float(intercept)


def _unknown_offset(unknown: Floats) -> float:
    offsets = np.linspace(-15, 15, 121)
    return float(np.interp(_SEEM_UNKNOWN, sigmoid(_log_odds(unknown) + offsets[:, None]).mean(axis=1), offsets))


def _log_odds(unknown: Floats) -> Floats:
    return logit(np.clip(unknown, _LEAST_CHANCE, 1 - _LEAST_CHANCE))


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
        has_none = (ranking.candidates[:, 0] < 0) | judge.is_checked_counter_example(hashes)
        certain = np.where(has_none, none, _OPEN)
        for row, holders in judge.checked_holders(hashes).items():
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
        firm, loose = (
            self._chances(at, self._adapted(likelihoods, prior, pull)) for pull in (STRONG_PRIOR, WEAK_PRIOR)
        )
        held_out = fitted.held_out @ seen if self.is_corrected else csr_array((1, len(members)))
        decided = np.bincount(certain[certain != _OPEN], minlength=len(self.labels))
        tested = Tested.of(held_out, fitted.tested @ seen, self._tested)
        return intervals(
            self._with_unknown(at, firm) @ table,
            loose.sum(axis=0) @ table,
            None if is_whole else self._all_chances[at] @ table,
            possible=(decided + self._seemingly_unknown[at].sum() * self._none.toarray()[0]) @ table,
            certain=decided @ table,
            unchecked=int((certain == _OPEN).sum()),
            tested=tested.with_pseudo_count() if self.is_corrected else tested,
        )

    def _scores(self, members: Members) -> Sparse:
        return self._all_chances @ table_of(members, len(self.labels))

    def _where_likely(self, labels: list[int]) -> Floats:
        best, chances = self._likeliest
        return np.where(np.isin(best, labels), chances, 0)

    @lazy
    def _mix(self) -> Floats:
        """The shares of the classes among all the rows, which serve as each row's prior."""
        return self._adapted(self.likelihoods, self.calibration.prior)

    @lazy
    def _all_chances(self) -> Sparse:
        every = np.arange(len(self))
        return self._with_unknown(every, self._chances(every, self._mix))

    @lazy
    def _likeliest(self) -> tuple[Ints, Floats]:
        chances = self._all_chances
        order = np.lexsort((-chances.data, np.repeat(np.arange(len(self)), np.diff(chances.indptr))))
        firsts = order[chances.indptr[:-1]]
        return chances.indices[firsts], chances.data[firsts]

    def _adapted(self, likelihoods: Sparse, prior: Floats, strength: float = STRONG_PRIOR) -> Floats:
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
    def _seemingly_unknown(self) -> Floats:
        """How much each row may add to the share of no class. It is zero where counter-examples measure that."""
        is_open = (self.certain == _OPEN) & (not self.calibration.has_counter_examples)
        return np.where(is_open, seemingly_unknown(self.unknown), 0)

    @lazy
    def _none(self) -> Sparse:
        """One row that is certain to have no class."""
        return table_of(((self._position(None),),), len(self.labels)).T.tocsr()

    def _with_unknown(self, at: Ints, chances: Sparse) -> Sparse:
        """Raise the probability of no class for the texts that were answered as unknown, as far as that is trusted."""
        least, given = (
            trust_in_unknown(self._tested) * self._seemingly_unknown[at],
            (chances @ self._none.T).toarray()[:, 0],
        )
        moved = np.maximum(least - given, 0) / np.maximum(1 - given, 1e-12)
        return diags_array(1 - moved) @ chances + csr_array(moved[:, None]) @ self._none
