"""The paper's three models (§3): the baseline, the surrogates, and the model retrained with their estimates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from owl_core.errors import OwlError
from owl_core.utils.types import Floats
from owl_core.variables.blend import Evidence
from owl_core.variables.columns import categorical, matrix
from owl_core.variables.learners import Estimator, Learner, booster
from owl_core.variables.problem import Problem
from owl_core.variables.surrogate import Surrogate, SurrogateKind

_MOST_SURROGATE_ROWS = 200_000  # More would add time, and next to nothing to the estimate.


@dataclass(frozen=True)
class Models:
    problem: Problem
    baseline: Learner
    surrogates: list[Surrogate]
    retrained: list[Learner]
    """Their scores are averaged."""

    @classmethod
    def fit(
        cls,
        problem: Problem,
        with_new: list[pd.DataFrame],
        model: Estimator | None,
        surrogate: SurrogateKind | Estimator | None,
        seed: int,
        *,
        guarded: bool,
    ) -> Self:
        """`with_new` are the tables that the surrogates learn from. Only their old and new columns are read."""
        classes = len(problem.target.classes)
        # A booster that sees few columns at each split has to use the estimates, which the old columns could replace.
        second_opinion = [booster(classes=bool(classes), max_features=0.3)] if guarded and model is None else []
        model = booster(classes=bool(classes)) if model is None else model
        if is_classifier(model) != bool(classes):
            needed = "classifier" if classes else "regressor"
            raise OwlError(
                f"This target needs a {needed}, and {type(model).__name__} isn't one. Change it, or set `task`."
            )
        kinds = categorical(problem.old)
        baseline = Learner.fit(model, problem.train, kinds, problem.train_truth, classes, seed)
        if not problem.new:
            return cls(problem, baseline, [], [baseline])

        old, surrogates = np.vstack([matrix(problem.old, table) for table in with_new]), []
        for column in problem.new:
            values = np.concatenate([column.read(table) for table in with_new])
            known = np.flatnonzero(~np.isnan(values))
            if len(known) > _MOST_SURROGATE_ROWS:
                known = np.sort(np.random.default_rng(seed).choice(known, _MOST_SURROGATE_ROWS, replace=False))
            surrogates.append(Surrogate(old[known], kinds, values[known], column.parser is None, surrogate, seed))
        filled = np.column_stack([problem.train, *(each.estimate(problem.train) for each in surrogates)])
        kinds = kinds + [each.fills_categories for each in surrogates]
        retrained = [
            Learner.fit(m, filled, kinds, problem.train_truth, classes, seed) for m in (model, *second_opinion)
        ]
        return cls(problem, baseline, surrogates, retrained)

    def evidence(self, rows: pd.DataFrame, *, with_surprises: bool) -> Evidence:
        """Surprises cost two more fits of each surrogate, the first time."""
        old, inputs = matrix(self.problem.old, rows), matrix(self.problem.old + self.problem.new, rows)
        new = inputs[:, old.shape[1] :].T
        surprises = [
            each.surprise(old, values) for each, values in zip(self.surrogates, new, strict=True) if with_surprises
        ]
        for each, values in zip(self.surrogates, new, strict=True):
            values[:] = each.without_gaps(old, values)
        return Evidence(
            self._scores(self.baseline, old), self._retrained(inputs), inputs, np.hstack([old[:, :0], *surprises])
        )

    def blanked(self, evidence: Evidence) -> Evidence:
        """Return what would be known of the same rows if their new columns were empty."""
        old = evidence.inputs[:, : len(self.problem.old)]
        inputs = np.column_stack([old, *(each.estimate(old) for each in self.surrogates)])
        return Evidence(evidence.baseline, self._retrained(inputs), inputs, np.zeros_like(evidence.surprises))

    def _retrained(self, inputs: Floats) -> Floats:
        return np.asarray(np.mean([self._scores(learner, inputs) for learner in self.retrained], axis=0))

    def _scores(self, learner: Learner, inputs: Floats) -> Floats:
        answers = learner.predict(inputs)
        return self.problem.target.from_probabilities(answers) if learner.classes else answers
