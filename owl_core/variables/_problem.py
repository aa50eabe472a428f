"""Two tables, checked and read: which columns are old, which are new, and what is to be predicted."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from owl_core._text import canonical
from owl_core._types import Floats
from owl_core.errors import OwlError
from owl_core.variables._columns import Column, matrix
from owl_core.variables._conventions import Dates, Decimal, settle
from owl_core.variables._oddities import alike_levels, total_row
from owl_core.variables._parsing import is_gap
from owl_core.variables._target import Target, Task

FEWEST_ROWS = 20


@dataclass(frozen=True)
class Problem:
    target: Target
    old: list[Column]
    new: list[Column]
    train: Floats
    """The old columns of the training rows that have a target."""
    train_truth: Floats
    truth: Floats
    """The evaluation rows' targets, NaN where they have none."""
    notes: list[str]
    """What was left out, and why."""

    @classmethod
    def of(
        cls,
        train: pd.DataFrame,
        evaluation: pd.DataFrame,
        target_name: Hashable,
        task: Task | None,
        decimal: Decimal | None = None,
        dates: Dates | None = None,
    ) -> Self:
        _check_tables(train, evaluation, target_name)
        conventions, notes = settle(train, evaluation, decimal, dates)
        notes += [*total_row(train, "training"), *(() if evaluation is train else total_row(evaluation, "evaluation"))]
        target = Target.of(train[target_name], task, conventions)
        gaps = [
            name
            for name, gap in zip(target.classes, is_gap(pd.Series(target.classes, dtype=object)), strict=True)
            if gap
        ]
        notes += [
            f"“{name}” counts as a class of the target. If it means unknown, leave those cells empty." for name in gaps
        ]
        whole, train_truth = train, target.column.read(train)
        if unlabelled := np.isnan(train_truth).sum():
            notes.append(f"Training rows with no target were left out: {unlabelled:,}.")
            train, train_truth = train[~np.isnan(train_truth)], train_truth[~np.isnan(train_truth)]
        _check_rows(len(train), "training rows with a target")

        def usable(columns: Iterable[Column], table: pd.DataFrame, *, new: bool) -> list[Column]:
            flaws = [
                (column, column.flaw(table, counters_too=new or _starts_anew(column, table, evaluation)))
                for column in columns
            ]
            notes.extend(f"The column “{column.name}” {flaw}, so it was left out." for column, flaw in flaws if flaw)
            return [column for column, flaw in flaws if not flaw]

        names = [name for name in train.columns if name != target_name]
        notes += [f"The evaluation rows lack “{name}”, so it was left out." for name in names if name not in evaluation]
        old = usable(
            (Column.of(train[name], conventions, evaluation[name]) for name in names if name in evaluation),
            whole,
            new=False,
        )
        if not old:
            raise OwlError(f"No column that both tables have can predict anything. {' '.join(notes)} Add one that can.")
        added = [name for name in evaluation.columns if name not in train]
        if added:
            _check_rows(len(evaluation), "evaluation rows")
        new = usable((Column.of(evaluation[name], conventions) for name in added), evaluation, new=True)
        notes += alike_levels([target.column, *old, *new])
        return cls(target, old, new, matrix(old, train), train_truth, _truth(target, evaluation, notes), notes)


def _starts_anew(column: Column, train: pd.DataFrame, evaluation: pd.DataFrame) -> bool:
    """Tell whether the tables share no value of a column, as when row numbers run on from one to the other."""
    return not np.isin(column.read(evaluation), column.read(train)).any()


def _truth(target: Target, evaluation: pd.DataFrame, notes: list[str]) -> Floats:
    if target.column.name not in evaluation:
        return np.full(len(evaluation), np.nan)
    truth = target.column.read(evaluation)
    if strange := (np.isnan(truth) & ~is_gap(evaluation[target.column.name]).to_numpy()).sum():
        notes.append(f"Evaluation rows whose class no training row has were counted as unlabelled: {strange:,}.")
    return truth


def _check_tables(train: pd.DataFrame, evaluation: pd.DataFrame, target: Hashable) -> None:
    for role, table in (("training", train), ("evaluation", evaluation)):
        if not isinstance(table, pd.DataFrame):
            raise OwlError(f"The {role} rows must be a pandas DataFrame, not a {type(table).__name__}.")
        if table.columns.has_duplicates:
            raise OwlError(
                f"The {role} table has two columns “{table.columns[table.columns.duplicated()][0]}”. Rename one."
            )
    if target not in train:
        raise OwlError(
            f"The training table has no column “{target}”. Choose the target among: {_listed(train.columns)}."
        )
    spelled = {canonical(str(name)).casefold(): name for name in train.columns if name not in evaluation}
    for (
        name
    ) in evaluation.columns:  # A target under another spelling would pass for a new column, and reach a surrogate.
        if name not in train and (twin := spelled.get(canonical(str(name)).casefold())) is not None:
            raise OwlError(f"The tables spell one column differently: “{twin}” and “{name}”. Give both the same name.")
    if not any(name in evaluation and name != target for name in train.columns):
        raise OwlError(
            f"The tables have no column in common to predict from. The training rows have {_listed(train.columns)}, "
            f"and the evaluation rows {_listed(evaluation.columns)}. Give the old columns the same names in both."
        )
    _check_rows(len(train), "training rows")
    _check_rows(len(evaluation), "evaluation rows", fewest=1)


def _check_rows(rows: int, what: str, fewest: int = FEWEST_ROWS) -> None:
    if rows < fewest:
        raise OwlError(f"There are too few {what}: {rows}, where at least {fewest} are needed. Add more rows.")


def _listed(names: Iterable[Hashable]) -> str:
    return ", ".join(f"“{name}”" for name in list(names)[:30])
