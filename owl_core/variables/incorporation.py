"""Train the paper's three models (§3), predict with them, and lay out the results as a table."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from owl_core.errors import OwlError
from owl_core.tables.columns import distinct, listed
from owl_core.utils.text import counted, folded
from owl_core.utils.types import Dates, Floats
from owl_core.variables.blend import FEWEST_LABELS, UNCHECKED_STEP, Blend, Evidence, folds
from owl_core.variables.columns import Decimal, categorical, in_role, matrix, named_like
from owl_core.variables.learners import Estimator, Learner, Surrogate, SurrogateKind, booster
from owl_core.variables.problem import Problem
from owl_core.variables.target import Task
from owl_core.variables.verdict import Verdict, drift, leaks, skewed_labels

_MOST_SURROGATE_ROWS = 200_000  # More would add time, and next to nothing to the estimate.

Method = Literal["guarded", "paper"]


@dataclass(frozen=True)
class Models:
    """The baseline, the surrogates, and the model retrained with their estimates."""

    problem: Problem
    baseline: Learner
    surrogates: list[Surrogate]
    retrained: list[Learner]
    """The models that were trained with the surrogates' estimates. Their scores are averaged."""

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
        """Fit all the models. The surrogates learn from the old and the new columns of the tables in `with_new`."""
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

    def evidence(self, rows: pd.DataFrame, *, with_residuals: bool) -> Evidence:
        """Score rows with both models. The first call `with_residuals` fits each surrogate two more times."""
        old, inputs = matrix(self.problem.old, rows), matrix(self.problem.old + self.problem.new, rows)
        new = inputs[:, old.shape[1] :].T
        residuals = [
            each.residuals(old, values) for each, values in zip(self.surrogates, new, strict=True) if with_residuals
        ]
        for each, values in zip(self.surrogates, new, strict=True):
            values[:] = each.without_gaps(old, values)
        baseline = self.problem.target.scores(self.baseline.predict(old))
        return Evidence(baseline, self._retrained(inputs), inputs, np.hstack([old[:, :0], *residuals]))

    def blanked(self, evidence: Evidence) -> Evidence:
        """Return the evidence for the same rows as if their new columns were empty."""
        old = evidence.inputs[:, : len(self.problem.old)]
        inputs = np.column_stack([old, *(each.estimate(old) for each in self.surrogates)])
        return Evidence(evidence.baseline, self._retrained(inputs), inputs, np.zeros_like(evidence.residuals))

    def _retrained(self, inputs: Floats) -> Floats:
        scores = [self.problem.target.scores(each.predict(inputs)) for each in self.retrained]
        return np.asarray(np.mean(scores, axis=0))


class Incorporation:
    """What `incorporate` returns.

    `predictions` and `baseline_predictions` have the evaluation rows' index, and one column named after the target, or
    one of probabilities for each class. No row's prediction has seen its own label. `verdict` and `warnings` are
    worked out when first asked for.
    """

    def __init__(self, models: Models, evaluation: pd.DataFrame, method: Method, seed: int) -> None:
        self._models, self._problem, self._method, self._seed = models, models.problem, method, seed
        self._labelled = np.flatnonzero(~np.isnan(self._problem.truth))
        self._has_labels = len(self._labelled) >= FEWEST_LABELS and np.ptp(self._problem.truth[self._labelled]) > 0
        self._corrects = method == "guarded" and bool(self._problem.new) and bool(self._has_labels)
        self._evidence = models.evidence(evaluation, with_residuals=self._corrects)
        self._blend = self._fit_blend(self._evidence[self._labelled], self._problem.truth[self._labelled])
        self._scores = self._blend.scores(self._evidence)
        if self._corrects:
            self._scores[self._labelled] = self._out_of_fold(self._evidence[self._labelled])
        self.predictions = self._problem.target.frame(self._scores, evaluation.index)
        self.baseline_predictions = self._problem.target.frame(self._evidence.baseline, evaluation.index)

    @property
    def task(self) -> Task:
        return self._problem.target.task

    @property
    def target(self) -> str:
        return str(self._problem.target.column.name)

    @property
    def new_variables(self) -> list[str]:
        """The new columns that are used."""
        return [str(column.name) for column in self._problem.new]

    def predict(self, rows: pd.DataFrame, *, baseline: bool = False) -> pd.DataFrame:
        """Predict further rows, which need the old and the new columns. Nothing is fitted again."""
        rows = named_like(rows, [column.name for column in (*self._problem.old, *self._problem.new)])
        evidence = self._models.evidence(rows, with_residuals=self._corrects and not baseline)
        scores = evidence.baseline if baseline or not len(rows) else self._blend.scores(evidence)
        return self._problem.target.frame(scores, rows.index)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether `predictions` are better than the baseline's, judged on the rows that have a label."""
        if not self._problem.new:
            return Verdict("no new column", self.target)
        if not self._has_labels:
            return Verdict("unverified", self.target, len(self._labelled))
        target, truth = self._problem.target, self._problem.truth[self._labelled]
        real = self._evidence[self._labelled]
        sides = real.baseline, self._out_of_fold(self._models.blanked(real)), self._scores[self._labelled]
        baseline, blanked, losses = (target.losses(scores, truth) for scores in sides)
        measure = "log loss" if target.classes else "squared error"
        return Verdict.of(self.target, baseline, blanked, losses, measure, self._seed)

    @cached_property
    def warnings(self) -> list[str]:
        """What was left out, and any sign of a leak or of drift, in plain text."""
        problem, evidence = self._problem, self._evidence
        return problem.notes + skewed_labels(problem) + leaks(problem, evidence) + drift(problem, evidence, self._seed)

    def _out_of_fold(self, labelled: Evidence) -> Floats:
        """Return out-of-fold scores: each labelled row is scored by a blend that was fitted to other rows."""
        truth, scores = self._problem.truth[self._labelled], np.empty_like(labelled.baseline)
        for known, held in folds(len(truth), self._seed + 1):
            scores[held] = self._fit_blend(labelled[known], truth[known]).scores(labelled[held])
        return scores

    def _fit_blend(self, evidence: Evidence, truth: Floats) -> Blend:
        if self._corrects:
            return Blend.fit(self._problem.target, evidence, truth, self._seed)
        return Blend(1 if self._method == "paper" else UNCHECKED_STEP)


def incorporate(
    train: pd.DataFrame,
    evaluation: pd.DataFrame,
    target: Hashable,
    *,
    task: Task | None = None,
    method: Method = "guarded",
    model: Estimator | None = None,
    surrogate: SurrogateKind | Estimator | None = None,
    unlabelled: pd.DataFrame | None = None,
    decimal: Decimal | None = None,
    dates: Dates | None = None,
    seed: int = 0,
) -> Incorporation:
    """Predict `target` for the evaluation rows, using the columns that only they have.

    Their target may be absent or partly filled. `model` and `surrogate` may be any scikit-learn estimators, and
    `unlabelled` holds more rows with the new columns, for the surrogates to learn from. `decimal` and `dates` say
    how to read a column that could be read two ways.
    """
    if method not in ("guarded", "paper"):
        raise OwlError(f"The method must be “guarded” or “paper”, not “{method}”.")
    if isinstance(surrogate, str) and surrogate not in ("classifier", "regressor"):
        raise OwlError(f"The surrogate must be “classifier”, “regressor” or an estimator, not “{surrogate}”.")
    train = named_like(in_role(train, "training"), [target])
    evaluation = named_like(in_role(evaluation, "evaluation"), getattr(train, "columns", ()))
    problem = Problem.of(train, evaluation, target, task, decimal, dates)
    with_new = [evaluation]
    if unlabelled is not None:
        with_new.append(named_like(in_role(unlabelled, "unlabelled"), evaluation.columns))
    models = Models.fit(problem, with_new, model, surrogate, seed, guarded=method == "guarded")
    return Incorporation(models, evaluation, method, seed)


def results_table(evaluation: pd.DataFrame, result: Incorporation) -> pd.DataFrame:
    """Return the evaluation rows as they were, then `prediction` and `baseline_prediction`.

    A classification goes on with `probability_<class>` for each class, and then `baseline_probability_<class>`.
    The result columns always have these names. An input column called `prediction` becomes `prediction (2)`.
    The target, its predictions and any column of 0 and 1 become numbers, if that changes no cell's spelling.
    """
    sides = {"": result.predictions, "baseline_": result.baseline_predictions}
    if result.task == "regression":
        added = {f"{side}prediction": values.iloc[:, 0] for side, values in sides.items()}
    else:
        added = {f"{side}prediction": chances.idxmax(axis="columns") for side, chances in sides.items()}
        added |= {
            f"{side}probability_{name}": chances[name].round(4) for side, chances in sides.items() for name in chances
        }
    inputs = evaluation.set_axis(distinct(map(str, evaluation.columns), reserved=added), axis="columns")
    table = pd.concat([inputs, pd.DataFrame(added)], axis="columns")
    answers = {folded(result.target), "prediction", "baseline_prediction"}
    for name in table.columns:
        if folded(name) in answers or table[name].isin(["0", "1", ""]).all():
            table[name] = _as_numbers(table[name])
    return table


def _as_numbers(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Convert a column of strings to numbers, if that changes no cell's spelling.

    As strings, cells under a name such as `class` or `prediction` would reach a workbook as text.
    """
    if not pd.api.types.is_string_dtype(cells):
        return cells
    text = cells.astype("string").mask(cells == "")
    numbers = pd.to_numeric(text, errors="coerce", dtype_backend="numpy_nullable")
    return numbers if text.notna().any() and numbers.astype("string").equals(text) else cells


def results_summary(result: Incorporation) -> str:
    """Say in plain text what was predicted, and with which new columns."""
    names = result.new_variables
    used = f"{counted(len(names), 'new column')}: {listed(names)}" if names else "no new column"
    return f"A {result.task} of {counted(len(result.predictions), 'row')}, with {used}."
