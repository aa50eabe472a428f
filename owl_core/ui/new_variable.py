"""The tables and the target of the page *New variable*: the user's own, or else a generated example."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import pandas as pd
import streamlit as st

from owl_core import variables
from owl_core.ui.components import display, uploads
from owl_core.ui.components.feedback import warn
from owl_core.ui.shell.state import remembered
from owl_core.utils.types import Progress
from owl_core.variables import Dates, Decimal, Example, Incorporation, Method, Study, SurrogateKind, Task

T = TypeVar("T")

_TRAIN, _EVALUATION, _UNLABELLED, _STUDIED = "train-file", "new-rows-file", "unlabelled-file", "studied-file"
_GENERATED = "Generated example"
_TASKS: dict[Task | None, str] = {
    None: "Tell from the column",
    "classification": "Classification",
    "regression": "Regression",
}
_METHODS: dict[Method, str] = {"guarded": "Guarded", "paper": "The paper's"}
_SURROGATES: dict[SurrogateKind | None, str] = {
    None: "Tell from the column",
    "classifier": "Classifier",
    "regressor": "Regressor",
}
_DECIMALS: dict[Decimal | None, str] = {None: "Tell from the file", "point": "Point", "comma": "Comma"}
_DATES: dict[Dates | None, str] = {None: "Tell from the file", "month-first": "Month first", "day-first": "Day first"}


@dataclass(frozen=True, slots=True)
class Source:
    """An uploaded or generated table. It is compared by its `id`, so that a rerun needn't compare every cell."""

    id: str
    stem: str
    table: pd.DataFrame = field(compare=False)


@dataclass(frozen=True, slots=True)
class PredictionRequest:
    train: Source
    evaluation: Source
    target: str
    method: Method
    task: Task | None
    surrogate: SurrogateKind | None
    unlabelled: Source | None
    decimal: Decimal | None
    dates: Dates | None

    def run(self) -> Incorporation:
        is_example = self.train.id == f"{_GENERATED}-old" and self.unlabelled is None
        return _for_every_visitor(self) if is_example else self.incorporate()

    def incorporate(self) -> Incorporation:
        return variables.incorporate(
            self.train.table,
            self.evaluation.table,
            self.target,
            task=self.task,
            method=self.method,
            surrogate=self.surrogate,
            unlabelled=self.unlabelled.table if self.unlabelled else None,
            decimal=self.decimal,
            dates=self.dates,
        )


_for_every_visitor = lru_cache(maxsize=2)(PredictionRequest.incorporate)  # Or each reload would train for seconds.


@dataclass(frozen=True, slots=True)
class StudyRequest:
    source: Source
    target: str
    task: Task | None
    decimal: Decimal | None
    dates: Dates | None

    def run(self, progress: Progress) -> Study:
        progress(0, 1)  # The study itself first reports once a whole column is done.
        return variables.study(
            self.source.table, self.target, task=self.task, decimal=self.decimal, dates=self.dates, progress=progress
        )


def for_predictions() -> PredictionRequest | None:
    """Ask for two tables, a target and the options. Until they are there, say what is missing."""
    left, right = st.columns(2, gap="large")
    with left:
        train = _uploaded("Old rows, with the column to predict filled in", _TRAIN)
    with right:
        evaluation = _uploaded("New rows, with one or more extra columns", _EVALUATION)
    if (train is None and uploads.is_filled(_TRAIN)) or (evaluation is None and uploads.is_filled(_EVALUATION)):
        return None
    if train is None and evaluation is None:
        example = _example()
        train, evaluation = _generated("old", example.train), _generated("new", example.evaluation)
        story = "Which made-up deliveries will be late? Only the new rows say how heavy the traffic was."
        display.notice(f"{story} Upload two files to use your own.", lead=_GENERATED)
    elif train is None or evaluation is None:
        display.notice(f"Now upload the {'old' if train is None else 'new'} rows too.")
        return None

    left, right = st.columns(2, gap="large")
    with left:
        ids = (train.id, evaluation.id)
        guess = remembered("target", ids, lambda: variables.guess_target(train.table, evaluation.table))
        target = uploads.column_picker("Column to predict", train.table, guess, "-".join(ids))
    with right:
        st.space(12)
        with st.expander("Options"):
            decimal, dates = _conventions(train)
            task = _task(train)
            method = _option(
                "Method",
                _METHODS,
                "variable",
                "Guarded stays near the baseline, unless new rows that have their answer show that it can do better.",
            )
            surrogate = _option(
                "Surrogate", _SURROGATES, "variable", "The model that estimates each new column for the old rows."
            )
            unlabelled = _uploaded("More rows with the new columns, for the surrogate to learn from", _UNLABELLED)
    if target is None:
        warn(variables.signs_of_swap(train.table, evaluation.table))
        display.notice("Choose the column to predict. If it isn't in the list, the two files may be swapped.")
        return None
    return PredictionRequest(train, evaluation, target, method, task, surrogate, unlabelled, decimal, dates)


def for_study() -> StudyRequest | None:
    """Ask for one table and its target."""
    left, right = st.columns(2, gap="large")
    with left:
        source, guess = _uploaded("One table, with the column to predict filled in", _STUDIED), None
    if source is None and uploads.is_filled(_STUDIED):
        return None
    if source is None:
        example = _example()
        source, guess = _generated("complete", example.complete), example.target
        display.notice("Made-up deliveries, all with their traffic. Upload a file to use your own.", lead=_GENERATED)
    with right:
        target = uploads.column_picker("Column to predict", source.table, guess, source.id)
        with st.expander("Options", key="study-options"):
            decimal, dates = _conventions(source)
            task = _task(source)
    if target is None:
        display.notice("Choose the column to predict.")
        return None
    return StudyRequest(source, target, task, decimal, dates)


def _uploaded(label: str, slot: str) -> Source | None:
    file = uploads.one(label, slot)
    return None if file is None else Source(file.id, Path(file.name).stem, variables.from_file(file.document))


def _example() -> Example:
    return remembered("variable-example", None, Example.generate)


def _generated(part: str, table: pd.DataFrame) -> Source:
    return Source(f"{_GENERATED}-{part}", "generated-deliveries", table)


def _conventions(source: Source) -> tuple[Decimal | None, Dates | None]:
    left, right = st.columns(2)
    with left:
        decimal = _option("Decimal mark", _DECIMALS, source.id, "With a decimal comma, 1,234 is less than 2.")
    with right:
        return decimal, _option("Dates", _DATES, source.id, "With the day first, 01/02/2024 is in February.")


def _task(source: Source) -> Task | None:
    meaning = "A classification predicts one of a few classes, and a regression a number."
    return _option("Task", _TASKS, source.id, meaning)


def _option(label: str, names: dict[T, str], key: str, help: str) -> T:
    """Show a select box of the names, and return the chosen one's key. The first is the default."""
    values = {name: value for value, name in names.items()}
    return values[st.selectbox(label, list(values), key=f"{label}-{key}", help=help, persist_state="session")]
