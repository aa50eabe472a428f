"""What a workspace's answers are worth, learned from its own texts while they are held out."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from owl_core.decision.judge import Ranking
from owl_core.evaluation.held_out import HeldOut
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.census import FEWEST_IN_A_CLASS, FEWEST_TESTED, PULL
from owl_core.reporting.intervals import Sparse
from owl_core.review.answers import TOP
from owl_core.utils.arrays import logit, sigmoid
from owl_core.utils.types import Flags, Floats, Ints

_LEAST_CHANCE = 1e-4
_POWERS = np.geomspace(0.4, 1.6, 9)
_USUAL_STRANGERS = 0.01  # The share of no class that is expected where no counter-examples tell.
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
    """If not, nothing shows what texts of no class get, only what the examples do."""
    held_out: Sparse = None
    """The held-out texts' calibrated probabilities. None if they are too few to show the errors."""

    @classmethod
    @lru_cache(maxsize=1)
    def of(cls, found: HeldOut) -> "Calibration":
        """Fit the held-out answers, each cut to as many classes as a file's stored answers have."""
        answers = found.answers._replace(
            candidates=found.answers.candidates[:, :TOP], chances=found.answers.chances[:, :TOP]
        )
        return cls.fit(answers, found.holds.argmax(axis=1), len(found.classes))

    @classmethod
    def fit(cls, ranking: Ranking, labels: Ints, classes: int) -> Self:
        """`labels` are the true positions in the memory, and `classes` for a counter-example."""
        tested, has_class = np.bincount(labels, minlength=classes + 1).astype(float), labels < classes
        if has_class.sum() < FEWEST_TESTED or np.median(tested[:-1]) < FEWEST_IN_A_CLASS:
            return cls(np.full(classes + 1, 1 / (classes + 1)), tested)
        known = Ranking._make(each[has_class] for each in ranking)
        power, factors = _class_scaling(known, labels[has_class], classes)
        among_classes = _scaled(known, power, factors)
        sizes = PULL / classes + np.bincount(known.candidates.clip(0).ravel(), among_classes.ravel(), classes)
        if has_counter_examples := bool(tested[-1] >= ENOUGH_COUNTER_EXAMPLES):
            none, line = float(np.mean(~has_class)), _unknown_line(ranking.unknown, ~has_class)
        else:
            none, line = _USUAL_STRANGERS, (1.0, _unknown_offset(known.unknown))
        prior = np.append((1 - none) * sizes / sizes.sum(), none)
        parts = prior, tested, power, factors, line, has_counter_examples
        return cls(*parts, posterior(cls(*parts).likelihoods(ranking), prior))

    @property
    def knows_errors(self) -> bool:
        return self.held_out is not None

    def likelihoods(self, ranking: Ranking) -> Sparse:
        """Return `texts × (classes + 1)`."""
        among_classes, unknown = _scaled(ranking, self.power, self.factors), ranking.unknown.astype(float)[:, None]
        none = sigmoid(self.unknown_line[0] * _log_odds(unknown) + self.unknown_line[1])
        if self.has_counter_examples:
            chances = np.hstack([(1 - none) * among_classes, none])
        else:
            # Some examples seem to have no class too, so only an excess over what they get speaks for strangers.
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
            factors *= np.where(sizes > 0, (sizes + PULL) / (sums + PULL * factors), 1)
        loss = -np.log(_scaled(ranking, power, factors)[is_true]).sum() + PULL * np.log(power) ** 2
        return loss, power, factors

    return min(map(fitted, _POWERS.tolist()), key=lambda each: each[0])[1:]


def _unknown_line(unknown: Floats, has_none: Flags) -> tuple[float, float]:
    from scipy.optimize import minimize

    log_odds = _log_odds(unknown)

    def loss(line: Floats) -> float:
        fitted = line[0] * log_odds + line[1]
        return float(np.logaddexp(0, np.where(has_none, -fitted, fitted)).sum() + PULL * (line[0] - 1) ** 2)

    slope, intercept = minimize(loss, [1, 0], bounds=[(0.25, 4), (None, None)]).x
    return float(slope), float(intercept)


def _unknown_offset(unknown: Floats) -> float:
    offsets = np.linspace(-15, 15, 121)
    return float(np.interp(_SEEM_UNKNOWN, sigmoid(_log_odds(unknown) + offsets[:, None]).mean(axis=1), offsets))


def _log_odds(unknown: Floats) -> Floats:
    return logit(np.clip(unknown, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
