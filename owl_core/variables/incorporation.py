"""The way in."""

from collections.abc import Hashable

import pandas as pd

from owl_core.errors import OwlError
from owl_core.variables.conventions import Dates, Decimal
from owl_core.variables.learners import Estimator
from owl_core.variables.models import Models
from owl_core.variables.names import named_like
from owl_core.variables.problem import Problem
from owl_core.variables.result import Incorporation, Method
from owl_core.variables.surrogate import SurrogateKind
from owl_core.variables.target import Task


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
    train = named_like(train, [target])
    evaluation = named_like(evaluation, getattr(train, "columns", ()))
    problem = Problem.of(train, evaluation, target, task, decimal, dates)
    with_new = [evaluation] if unlabelled is None else [evaluation, named_like(unlabelled, evaluation.columns)]
    models = Models.fit(problem, with_new, model, surrogate, seed, guarded=method == "guarded")
    return Incorporation(models, evaluation, method, seed)
