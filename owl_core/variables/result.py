"""A fitted result: its predictions, whether they are any better, and how to predict further rows."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from owl_core.utils.types import Floats
from owl_core.variables import warnings
from owl_core.variables.blend import FEWEST_LABELS, UNCHECKED_STEP, Blend, Evidence, folds
from owl_core.variables.models import Models
from owl_core.variables.names import named_like
from owl_core.variables.target import Task
from owl_core.variables.verdict import Verdict

Method = Literal["guarded", "paper"]


class Incorporation:
    """What `incorporate` returns.

    `predictions` and `baseline_predictions` have the evaluation rows' index, and one column named after the target, or
    one of probabilities for each class. `verdict` and `warnings` are worked out when first asked for.
    """

    def __init__(self, models: Models, evaluation: pd.DataFrame, method: Method, seed: int) -> None:
        self._models, self._problem, self._method, self._seed = models, models.problem, method, seed
        self._labelled = np.flatnonzero(~np.isnan(self._problem.truth))
        self._has_labels = len(self._labelled) >= FEWEST_LABELS and np.ptp(self._problem.truth[self._labelled]) > 0
        self._corrects = method == "guarded" and bool(self._problem.new) and bool(self._has_labels)
        self._evidence = models.evidence(evaluation, with_surprises=self._corrects)
        self._blend = self._fit_blend(self._evidence[self._labelled], self._problem.truth[self._labelled])
        self.predictions = self._problem.target.frame(self._blend.scores(self._evidence), evaluation.index)
        self.baseline_predictions = self._problem.target.frame(self._evidence.baseline, evaluation.index)

    @property
    def task(self) -> Task:
        return "classification" if self._problem.target.classes else "regression"

    @property
    def new_variables(self) -> list[str]:
        """The new columns that are used."""
        return [str(column.name) for column in self._problem.new]

    def predict(self, rows: pd.DataFrame, *, baseline: bool = False) -> pd.DataFrame:
        """Predict further rows, which need the old and the new columns. Nothing is fitted again."""
        rows = named_like(rows, [column.name for column in (*self._problem.old, *self._problem.new)])
        evidence = self._models.evidence(rows, with_surprises=self._corrects and not baseline)
        scores = evidence.baseline if baseline or not len(rows) else self._blend.scores(evidence)
        return self._problem.target.frame(scores, rows.index)

    @cached_property
    def verdict(self) -> Verdict:
        """Each labelled row is scored by a blend that was fitted, weights and all, to other rows."""
        if not self._problem.new:
            return Verdict("no new column")
        if not self._has_labels:
            return Verdict("unverified", len(self._labelled))
        target, truth = self._problem.target, self._problem.truth[self._labelled]
        real = self._evidence[self._labelled]
        losses = []
        for evidence in (self._models.blanked(real), real):
            scores: Floats = np.empty_like(real.baseline)
            for known, held in folds(len(truth), self._seed + 1):
                scores[held] = self._fit_blend(evidence[known], truth[known]).scores(evidence[held])
            losses.append(target.losses(scores, truth))
        measure = "log loss" if target.classes else "squared error"
        return Verdict.of(target.losses(real.baseline, truth), losses[0], losses[1], measure, self._seed)

    @cached_property
    def warnings(self) -> list[str]:
        """What was left out, and any sign of a leak or of drift, in plain text."""
        problem, evidence = self._problem, self._evidence
        return [
            *problem.notes,
            *warnings.skewed_labels(problem),
            *warnings.leaks(problem, evidence),
            *warnings.drift(problem, evidence, self._seed),
        ]

    def _fit_blend(self, evidence: Evidence, truth: Floats) -> Blend:
        if self._corrects:
            return Blend.fit(self._problem.target, evidence, truth, self._seed)
        return Blend(1 if self._method == "paper" else UNCHECKED_STEP)
