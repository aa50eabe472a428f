"""The paper's method (§3) for one column that is hidden from the training rows, and what §5 measures of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from owl_core.utils.types import Floats
from owl_core.variables.information import mutual_information, symbols, symmetrical_uncertainty
from owl_core.variables.learners import Learner
from owl_core.variables.surrogate import MOST_LEVELS, Surrogate, SurrogateKind
from owl_core.variables.trial import Trial


@dataclass(frozen=True)
class Hidden:
    """`at` is the column's position in the trial's rows, and `categorical` tells the kind of every column."""

    trial: Trial
    categorical: list[bool]
    at: int

    def scores(self) -> dict[str, dict[str, float]]:
        """Return each measure for the baseline, and for the method with each way of making its surrogate."""
        trial = self.trial
        baseline = trial.fit(self._old(trial.train), self._old_categorical)
        scores = {
            "baseline": trial.scores(baseline, self._old(trial.evaluation)),
            "method": self._score(self._surrogate, self._model),
            "unlabelled": self._score_with(np.vstack([trial.evaluation, trial.unlabelled]), None),
        }
        if len(np.unique(self._surrogate.values)) <= MOST_LEVELS:  # Then the method's own surrogate is a classifier.
            scores |= {"classifier": scores["method"], "regressor": self._score_with(trial.evaluation, "regressor")}
        return scores

    def importance_rank(self) -> int:
        """Return the rank of the estimate among the retrained model's columns (§5.3)."""
        old = self._old(self.trial.evaluation)
        return self.trial.importance_ranks(self._model, np.column_stack([old, self._surrogate.estimate(old)]))[-1]

    def information(self) -> dict[str, float]:
        """All but one of these are of the training rows, which the surrogate never met."""
        trial, has_classes = self.trial, bool(self.trial.target.classes)
        estimate, evaluation_estimate = (
            symbols(self._surrogate.estimate(self._old(rows)), is_category=self._surrogate.fills_categories)
            for rows in (trial.train, trial.evaluation)
        )
        target, evaluation_target = (symbols(t, is_category=has_classes) for t in (trial.train_truth, trial.truth))
        columns = [symbols(v, is_category=kind) for v, kind in zip(trial.train.T, self.categorical, strict=True)]
        real = columns.pop(self.at)
        redundancy = max(symmetrical_uncertainty(estimate, other) for other in columns)
        return {
            "mi_real": mutual_information(estimate, real),
            "mi_target_train": mutual_information(estimate, target),
            "mi_target_evaluation": mutual_information(evaluation_estimate, evaluation_target),
            "su_difference": abs(symmetrical_uncertainty(estimate, target) - redundancy),
        }

    @cached_property
    def _surrogate(self) -> Surrogate:
        return self._learn(self.trial.evaluation, None)

    @cached_property
    def _model(self) -> Learner:
        return self._retrain(self._surrogate)

    @property
    def _old_categorical(self) -> list[bool]:
        return self.categorical[: self.at] + self.categorical[self.at + 1 :]

    def _old(self, rows: Floats) -> Floats:
        return np.delete(rows, self.at, axis=1)

    def _learn(self, rows: Floats, kind: SurrogateKind | None) -> Surrogate:
        known = rows[~np.isnan(rows[:, self.at])]
        is_category = self.categorical[self.at]
        return Surrogate(self._old(known), self._old_categorical, known[:, self.at], is_category, kind, self.trial.seed)

    def _retrain(self, surrogate: Surrogate) -> Learner:
        old = self._old(self.trial.train)
        filled = np.column_stack([old, surrogate.estimate(old)])
        return self.trial.fit(filled, [*self._old_categorical, surrogate.fills_categories])

    def _score(self, surrogate: Surrogate, model: Learner) -> dict[str, float]:
        old = self._old(self.trial.evaluation)
        real = surrogate.without_gaps(old, self.trial.evaluation[:, self.at])
        return self.trial.scores(model, np.column_stack([old, real]))

    def _score_with(self, rows: Floats, kind: SurrogateKind | None) -> dict[str, float]:
        surrogate = self._learn(rows, kind)
        return self._score(surrogate, self._retrain(surrogate))
