"""The paper's study (§4 and §5): hide each column of one table in turn, and see what its method wins back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from owl_core.errors import Message, OwlError
from owl_core.utils.types import Progress
from owl_core.variables.columns import categorical
from owl_core.variables.conventions import Dates, Decimal
from owl_core.variables.hidden import Hidden
from owl_core.variables.names import named_like
from owl_core.variables.problem import FEWEST_ROWS, Problem
from owl_core.variables.table_checks import without_totals
from owl_core.variables.target import Task
from owl_core.variables.trial import Trial

_FEWEST_ROWS = 3 * FEWEST_ROWS
_MEASURES: dict[Task, dict[str, str]] = {
    "classification": {"auc_roc": "AUC-ROC", "auc_pr": "AUC-PR"},
    "regression": {"rmse": "RMSE"},
}


@dataclass(frozen=True, eq=False)
class Study:
    """`table` has a row for each hidden column, largest gain first. docs/new-variables-study.md lists its columns."""

    table: pd.DataFrame
    target: str
    task: Task
    rows: int
    """How many were used: a third each for training, for evaluation and as unlabelled rows."""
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
    table, *_ = without_totals(table, table)
    if (rows := min(most_rows, len(problem.train))) < _FEWEST_ROWS:
        raise OwlError(f"The study needs at least {_FEWEST_ROWS} rows with a target, and has {rows}. Use more rows.")
    if len(problem.old) < 2:
        raise OwlError("The study needs two usable columns besides the target: one to hide, one to estimate it from.")
    trial, kinds = Trial.of(problem, most_rows, seed), categorical(problem.old)
    positions, notes = _to_hide(table, problem, trial, columns)

    whole = trial.fit(trial.train, kinds)
    true_scores, true_ranks = trial.scores(whole, trial.evaluation), trial.importance_ranks(whole, trial.evaluation)
    findings = []
    for done, at in enumerate(positions, start=1):
        hidden = Hidden(trial, kinds, at)
        ranks = {"importance_rank_real": true_ranks[at], "importance_rank_estimate": hidden.importance_rank()}
        findings.append(_gains(hidden.scores() | {"true": true_scores}) | ranks | hidden.information())
        if progress:
            progress(done, len(positions))

    found = pd.DataFrame(findings, pd.Index([str(problem.old[at].name) for at in positions], name="column"))
    for name in ("gain", "su_difference"):
        found[f"{name}_rank"] = found[name].rank(method="min", ascending=False).astype(int)
    task = "classification" if problem.target.classes else "regression"
    return Study(found.sort_values("gain_rank", kind="stable"), str(target), task, rows, notes)


def _to_hide(
    table: pd.DataFrame, problem: Problem, trial: Trial, wanted: Sequence[Hashable] | None
) -> tuple[list[int], list[str]]:
    """Return the positions of the columns to hide, and notes on what is left out."""
    for name in () if wanted is None else wanted:
        if name not in table or name == problem.target.column.name:
            raise OwlError(f"“{name}” can't be hidden. Choose among the table's columns, other than the target.")
    positions, notes = [], [*problem.notes]
    for at, (column, values) in enumerate(zip(problem.old, trial.evaluation.T, strict=True)):
        if wanted is not None and column.name not in wanted:
            continue
        varies = len(np.unique(values[~np.isnan(values)])) > 1
        if flaw := column.flaw(table, counters_too=True) if varies else "doesn't vary in the evaluation rows":
            notes.append(f"The column “{column.name}” {flaw}, so it wasn't hidden.")
        else:
            positions.append(at)
    if not positions:
        raise OwlError("There is no column to hide. ", *(Message(note, " ") for note in notes), "Choose other columns.")
    return positions, notes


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
