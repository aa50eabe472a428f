"""Validate and read the two tables: which columns are old, which are new, and what is to be predicted."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from owl_core.errors import Message, OwlError
from owl_core.tables.columns import listed
from owl_core.tables.parsing import as_categories, is_gap
from owl_core.utils.text import folded
from owl_core.utils.types import Dates, Flags, Floats
from owl_core.variables.columns import Column, Decimal, Formats, matrix, named_like
from owl_core.variables.target import Target, Task

FEWEST_ROWS = 20

_SWAPPED = "The two tables may be swapped: the old rows come first, and the new rows second."
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Problem:
    target: Target
    old: list[Column]
    new: list[Column]
    table: pd.DataFrame
    """The training rows, less any totals."""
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
        is_one_table = evaluation is train
        train, has_total, notes = _without_totals(train, evaluation)
        evaluation = train if is_one_table else evaluation
        formats = Formats.of(train, evaluation, decimal, dates)
        target = Target.of(train[target_name], task, formats.conventions)
        notes += [*signs_of_swap(train, evaluation, target_name), *formats.notes, *_gaps_as_classes(target.classes)]
        train_truth = target.column.read(train)
        labelled = ~np.isnan(train_truth)
        if not labelled.all():
            notes.append(f"Training rows with no target were left out: {np.count_nonzero(~labelled):,}.")
        _check_rows(labelled.sum(), "training rows with a target")
        old = _old_columns(train.drop(columns=[target_name]), labelled, evaluation, formats, notes)
        new = _new_columns(evaluation.drop(columns=train.columns, errors="ignore"), formats, notes)
        notes += [*_merged_spellings([target.column, *old], train), *_merged_spellings(new, evaluation)]
        truth = _truth(target, evaluation, notes)
        if has_total:
            truth = np.append(truth[:-1], np.nan)
        return cls(target, old, new, train, matrix(old, train[labelled]), train_truth[labelled], truth, notes)


def signs_of_swap(train: pd.DataFrame, evaluation: pd.DataFrame, target: Hashable = None) -> list[str]:
    """Return a note if the extra columns are in the training table alone."""
    evaluation = named_like(evaluation, train.columns)
    extra = [name for name in train if name not in evaluation and name != target]
    if extra and all(name in train for name in evaluation):
        return [f"The new rows have no extra column, but the old rows have {listed(extra)}. {_SWAPPED}"]
    return []


def _old_columns(
    train: pd.DataFrame, labelled: Flags, evaluation: pd.DataFrame, formats: Formats, notes: list[str]
) -> list[Column]:
    """Return the usable columns that both tables have.

    Their levels come from the labelled rows. Flaws are looked for in all the rows, since a column of row numbers is
    only recognised if it has no gaps.
    """
    notes += [f"The evaluation rows lack “{name}”, so it was left out." for name in train if name not in evaluation]
    if not labelled.all():  # Rows that are left out have no say in a column's format.
        formats = replace(formats, parsers={})
    columns = (formats.column(train[name][labelled], evaluation[name]) for name in train if name in evaluation)
    flaws = [(column, column.flaw(train, counters_too=_starts_anew(column, train, evaluation))) for column in columns]
    if not (usable := _flawless(flaws, notes)):
        reasons = (Message(note, " ") for note in notes)
        raise OwlError("No column that both tables have can predict anything. ", *reasons, "Add one that can.")
    return usable


def _new_columns(added: pd.DataFrame, formats: Formats, notes: list[str]) -> list[Column]:
    if columns := [formats.column(added[name]) for name in added]:
        _check_rows(len(added), "evaluation rows")
    return _flawless([(column, column.flaw(added, counters_too=True)) for column in columns], notes)


def _flawless(flaws: list[tuple[Column, str | None]], notes: list[str]) -> list[Column]:
    notes += [f"The column “{column.name}” {flaw}, so it was left out." for column, flaw in flaws if flaw]
    return [column for column, flaw in flaws if not flaw]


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
    if target in evaluation and _answers(train, target) < min(FEWEST_ROWS, len(train), _answers(evaluation, target)):
        raise OwlError(
            f"The target “{target}” is filled in for the new rows, and hardly or not for the old. {_SWAPPED}"
        )
    if target not in train:
        raise OwlError(
            f"The training table has no column “{target}”. Choose the target among: {listed(train.columns)}."
        )
    lacking = {folded(str(name)): name for name in train.columns if name not in evaluation}
    # A target under another name would pass for a new column, and reach a surrogate.
    for name in evaluation.columns:
        if name not in train and (twin := lacking.get(folded(str(name)))) is not None:
            raise OwlError(f"The tables spell one column differently: “{twin}” and “{name}”. Give both the same name.")
    if not any(name in evaluation and name != target for name in train.columns):
        raise OwlError(
            f"The tables have no column in common to predict from. The training rows have {listed(train.columns)}, "
            f"and the evaluation rows {listed(evaluation.columns)}. Give the old columns the same names in both."
        )
    _check_rows(len(train), "training rows")
    _check_rows(len(evaluation), "evaluation rows", fewest=1)


def _answers(table: pd.DataFrame, target: Hashable) -> int:
    return int(as_categories(table[target]).count()) if target in table else 0


def _check_rows(rows: int, what: str, fewest: int = FEWEST_ROWS) -> None:
    if rows < fewest:
        raise OwlError(f"There are too few {what}: {rows}, where at least {fewest} are needed. Add more rows.")


def _without_totals(train: pd.DataFrame, evaluation: pd.DataFrame) -> tuple[pd.DataFrame, bool, list[str]]:
    """Drop a final row of totals from the training rows.

    Return the remaining rows, whether the evaluation rows end in such a row too, and notes for the user.
    """
    of_train = _total_word(train, evaluation)
    of_evaluation = None if evaluation is train else _total_word(evaluation, train)
    notes = [f"The last training row says “{of_train}”, so it was left out as a sum of the others."] if of_train else []
    if of_evaluation:
        notes.append(f"The last evaluation row says “{of_evaluation}”. If it is a sum, its prediction means nothing.")
    return train.iloc[:-1] if of_train else train, bool(of_evaluation), notes


def _total_word(table: pd.DataFrame, other: pd.DataFrame) -> str | None:
    """Return the word, such as “Total”, that marks the last row as a sum, or None.

    A word that an earlier row of either table has too, such as the rating “Average”, is only a category.
    """
    for name, cell in table.iloc[-1].items():
        if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()):
            earlier = (each[name].iloc[:-1] for each in (table, other) if name in each)
            if not any(folded(cell) in map(folded, map(str, cells.unique())) for cells in earlier):
                return cell
    return None


def _gaps_as_classes(classes: Iterable[Any]) -> Iterator[str]:
    names = pd.Series(list(classes), dtype=object)
    for name in names[is_gap(names)]:
        yield f"“{name}” counts as a class of the target. If it means unknown, leave those cells empty."


def _merged_spellings(columns: Iterable[Column], table: pd.DataFrame) -> Iterator[str]:
    """Yield a note for each column in which two spellings were merged into one category.

    Within one table, two spellings may be meant to differ, as the genotypes “Aa” and “aa” are.
    """
    for column in (column for column in columns if column.levels):
        spellings = table[column.name].dropna().astype(str).str.strip().drop_duplicates()
        keys = as_categories(spellings)
        if len(repeated := keys[keys.duplicated() & keys.notna()]):
            first, second = spellings[keys == repeated.iloc[0]].iloc[:2]
            yield (
                f"In the column “{column.name}”, “{first}” and “{second}” count as one value. "
                "If they differ, rename one."
            )
