"""The paper's study (§4 and §5): hide each column of one table in turn, and see what its method wins back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from owl_core.errors import Message, OwlError
from owl_core.utils.types import Dates, Floats, Ints, Progress
from owl_core.variables.columns import Decimal, categorical, named_like
from owl_core.variables.learners import MOST_LEVELS, Learner, Surrogate, SurrogateKind, booster
from owl_core.variables.problem import FEWEST_ROWS, Problem
from owl_core.variables.target import Target, Task

_BINS = 10
_IMPORTANCE_ROWS = 500
_FEWEST_ROWS = 3 * FEWEST_ROWS
_MEASURES: dict[Task, dict[str, str]] = {
    "classification": {"auc_roc": "AUC-ROC", "auc_pr": "AUC-PR"},
    "regression": {"rmse": "RMSE"},
}


def symbols(values: Floats, *, is_category: bool) -> Ints:
    """Number the distinct values from zero, after cutting many numbers into deciles. A gap is a value of its own."""
    known = values[~np.isnan(values)]
    if not is_category and len(np.unique(known)) > _BINS:
        edges = np.quantile(known, np.arange(1, _BINS) / _BINS)
        values = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
    return np.unique(values, return_inverse=True)[1]


def entropy(column: Ints) -> float:
    """Return a column's entropy in bits, from the counts of its values (§5.1 and §5.4)."""
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(shares @ np.log2(1 / shares))


def mutual_information(first: Ints, second: Ints) -> float:
    pairs = first * (second.max() + 1) + second
    return max(0.0, entropy(first) + entropy(second) - entropy(pairs))


def symmetrical_uncertainty(first: Ints, second: Ints) -> float:
    """Return mutual information scaled to lie between 0, for independence, and 1, where each fixes the other."""
    total = entropy(first) + entropy(second)
    return 2 * mutual_information(first, second) / total if total else 0.0


@dataclass(frozen=True)
class Trial:
    """One random split of a table into training, evaluation and unlabelled rows.

    `train`, `evaluation` and `unlabelled` are `rows × columns`, and hold every column but the target.
    """

    target: Target
    categorical: list[bool]
    """Whether each column holds categories."""
    train: Floats
    evaluation: Floats
    unlabelled: Floats
    train_truth: Floats
    truth: Floats
    seed: int

    @classmethod
    def of(cls, problem: Problem, most_rows: int, seed: int) -> Self:
        """Split a sample of the rows into thirds, stratified by the target."""
        random, inputs, truth = np.random.default_rng(seed), problem.train, problem.train_truth
        sample = random.permutation(len(truth))[:most_rows]
        ordered = sample[np.argsort(truth[sample], kind="stable")]
        train, evaluation, unlabelled = (random.permutation(ordered[start::3]) for start in range(3))
        if min(np.ptp(truth[train]), np.ptp(truth[evaluation])) == 0:
            raise OwlError(
                f"The target “{problem.target.column.name}” has the same value in nearly all of the {len(sample):,} "
                "rows studied. Use more rows with other values."
            )
        parts = inputs[train], inputs[evaluation], inputs[unlabelled]
        return cls(problem.target, categorical(problem.old), *parts, truth[train], truth[evaluation], seed)

    def fit(self, train: Floats, categorical: list[bool]) -> Learner:
        classes = len(self.target.classes)
        return Learner.fit(booster(classes=bool(classes)), train, categorical, self.train_truth, classes, self.seed)

    def scores(self, model: Learner, evaluation: Floats) -> dict[str, float]:
        """Return a model's RMSE or its AUCs: those of the rarer of two classes, or the macro average of more."""
        answers = model.predict(evaluation)
        if not self.target.classes:
            return {"rmse": float(np.sqrt(self.target.losses(answers, self.truth).mean()))}
        classes, counts = np.unique(self.truth.astype(int), return_counts=True)
        scored = classes[[counts.argmin()]] if len(classes) == 2 else classes
        is_true, answers = self.truth[:, None] == scored, answers[:, scored]
        return {
            "auc_roc": float(roc_auc_score(is_true, answers)),
            "auc_pr": float(average_precision_score(is_true, answers)),
        }

    def importance_ranks(self, model: Learner, evaluation: Floats) -> list[int]:
        """Rank the columns, from 1, by how far the loss on a sample of rows rises when each is shuffled."""
        rows, truth = evaluation[:_IMPORTANCE_ROWS], self.truth[:_IMPORTANCE_ROWS]
        shuffled, losses = np.roll(rows, 1, axis=0), []  # The rows are in random order already.
        for is_shuffled in np.eye(rows.shape[1], dtype=bool):
            scores = self.target.scores(model.predict(np.where(is_shuffled, shuffled, rows)))
            losses.append(self.target.losses(scores, truth).mean())
        return [1 + sum(other > loss for other in losses) for loss in losses]


@dataclass(frozen=True, eq=False)
class Study:
    """The result of `study`. Its `table` has a row for each hidden column, with the largest gain first.

    docs/research/new-variables-study.md explains the columns.
    """

    table: pd.DataFrame
    target: str
    task: Task
    rows: int
    """The number of rows used: a third each for training, for evaluation and as unlabelled rows."""
    notes: list[str]
    """What was left out, and why."""

    @property
    def measures(self) -> dict[str, str]:
        """Each measure's suffix in `table`, and its name."""
        return dict(_MEASURES[self.task])

    @property
    def measure(self) -> str:
        """The name of the measure for every gain that has no suffix."""
        return [*self.measures.values()][-1]


def study(
    table: pd.DataFrame,
    target: Hashable,
    *,
    columns: Sequence[Hashable] | None = None,
    task: Task | None = None,
    most_rows: int = 6000,
    decimal: Decimal | None = None,
    dates: Dates | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Study:
    """Hide each of `columns`, or else each usable column, from the training rows of one random split of `table`.

    A gain is in its measure's own unit, and above zero where the paper's method beats the baseline.
    """
    table = named_like(table, [target])
    problem = Problem.of(table, table, target, task, decimal, dates)
    if (rows := min(most_rows, len(problem.train))) < _FEWEST_ROWS:
        raise OwlError(f"The study needs at least {_FEWEST_ROWS} rows with a target, and has {rows}. Use more rows.")
    if len(problem.old) < 2:
        raise OwlError("The study needs two usable columns besides the target: one to hide, one to estimate it from.")
    trial = Trial.of(problem, most_rows, seed)
    positions, notes = _to_hide(problem, trial, columns)

    whole = trial.fit(trial.train, trial.categorical)
    true_scores, true_ranks = trial.scores(whole, trial.evaluation), trial.importance_ranks(whole, trial.evaluation)
    findings = []
    for done, at in enumerate(positions, start=1):
        findings.append(_hide(trial, at, true_scores, true_ranks[at]))
        if progress:
            progress(done, len(positions))

    found = pd.DataFrame(findings, pd.Index([str(problem.old[at].name) for at in positions], name="column"))
    for name in ("gain", "su_difference"):
        found[f"{name}_rank"] = found[name].rank(method="min", ascending=False).astype(int)
    return Study(found.sort_values("gain_rank", kind="stable"), str(target), problem.target.task, rows, notes)


def _to_hide(problem: Problem, trial: Trial, wanted: Sequence[Hashable] | None) -> tuple[list[int], list[str]]:
    """Return the positions of the columns to hide, and notes on what is left out."""
    for name in () if wanted is None else wanted:
        if name not in problem.table or name == problem.target.column.name:
            raise OwlError(f"“{name}” can't be hidden. Choose among the table's columns, other than the target.")
    positions, notes = [], [*problem.notes]
    for at, (column, values) in enumerate(zip(problem.old, trial.evaluation.T, strict=True)):
        if wanted is not None and column.name not in wanted:
            continue
        varies = len(np.unique(values[~np.isnan(values)])) > 1
        if flaw := column.flaw(problem.table, counters_too=True) if varies else "doesn't vary in the evaluation rows":
            notes.append(f"The column “{column.name}” {flaw}, so it wasn't hidden.")
        else:
            positions.append(at)
    if not positions:
        raise OwlError("There is no column to hide. ", *(Message(note, " ") for note in notes), "Choose other columns.")
    return positions, notes


def _hide(trial: Trial, at: int, true_scores: dict[str, float], true_rank: int) -> dict[str, float]:
    """Hide the column at position `at` from the training rows, and return its row of the study's table.

    `true_scores` and `true_rank` come from the model that was trained with every real column.
    """
    train, evaluation = (np.delete(rows, at, axis=1) for rows in (trial.train, trial.evaluation))
    kinds = trial.categorical[:at] + trial.categorical[at + 1 :]

    def retrain(rows: Floats, kind: SurrogateKind | None = None) -> tuple[Surrogate, Learner, dict[str, float]]:
        """Apply the paper's method with a surrogate that learns from `rows`, and score the retrained model."""
        known = rows[~np.isnan(rows[:, at])]
        surrogate = Surrogate(
            np.delete(known, at, axis=1), kinds, known[:, at], trial.categorical[at], kind, trial.seed
        )
        model = trial.fit(np.column_stack([train, surrogate.estimate(train)]), [*kinds, surrogate.fills_categories])
        real = surrogate.without_gaps(evaluation, trial.evaluation[:, at])
        return surrogate, model, trial.scores(model, np.column_stack([evaluation, real]))

    scores = {"true": true_scores, "baseline": trial.scores(trial.fit(train, kinds), evaluation)}
    surrogate, model, scores["method"] = retrain(trial.evaluation)
    *_, scores["unlabelled"] = retrain(np.vstack([trial.evaluation, trial.unlabelled]))
    if len(np.unique(surrogate.values)) <= MOST_LEVELS:  # Then the method's own surrogate is a classifier.
        scores["classifier"] = scores["method"]
        *_, scores["regressor"] = retrain(trial.evaluation, "regressor")

    estimates = surrogate.estimate(train), surrogate.estimate(evaluation)
    *_, rank = trial.importance_ranks(model, np.column_stack([evaluation, estimates[1]]))  # §5.3
    ranks = {"importance_rank_real": true_rank, "importance_rank_estimate": rank}
    as_symbols = (symbols(each, is_category=surrogate.fills_categories) for each in estimates)
    return _gains(scores) | ranks | _information(trial, at, *as_symbols)


def _information(trial: Trial, at: int, estimate: Ints, evaluation_estimate: Ints) -> dict[str, float]:
    """Return the paper's information measures of a surrogate's estimate of the column at position `at`.

    All but `mi_target_evaluation` are computed on the training rows, which the surrogate never saw.
    """
    has_classes = bool(trial.target.classes)
    target, evaluation_target = (symbols(each, is_category=has_classes) for each in (trial.train_truth, trial.truth))
    columns = [symbols(each, is_category=kind) for each, kind in zip(trial.train.T, trial.categorical, strict=True)]
    real = columns.pop(at)
    redundancy = max(symmetrical_uncertainty(estimate, other) for other in columns)
    return {
        "mi_real": mutual_information(estimate, real),
        "mi_target_train": mutual_information(estimate, target),
        "mi_target_evaluation": mutual_information(evaluation_estimate, evaluation_target),
        "su_difference": abs(symmetrical_uncertainty(estimate, target) - redundancy),
    }


def _gains(scores: dict[str, dict[str, float]]) -> dict[str, float]:
    """Flatten each model's scores by measure into Figure 2's columns, then those of Figures 3 and 4."""

    def gain(model: str, measure: str) -> float:
        rise = scores[model][measure] - scores["baseline"][measure] if model in scores else np.nan
        return -rise if measure == "rmse" else rise

    row: dict[str, float] = {}
    for measure in scores["baseline"]:
        row |= {f"{model}_{measure}": scores[model][measure] for model in ("baseline", "method", "true")}
        row[f"gain_{measure}"] = gain("method", measure)
    *_, main = scores["baseline"]
    row["gain"] = gain("method", main)
    return row | {f"gain_{model}": gain(model, main) for model in ("unlabelled", "classifier", "regressor")}
