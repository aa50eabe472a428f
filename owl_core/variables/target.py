"""The column to predict, with its predictions as scores that can be added together, and their loss.

Scores are `rows × outputs`: for a regression the one value, and for a classification the log odds of each class but the
first against the first.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from owl_core.errors import OwlError
from owl_core.tables.parsing import Convention, as_categories, find_parser, is_gap, reads_numbers
from owl_core.utils.types import Floats
from owl_core.variables.columns import Column, named_like

Task = Literal["classification", "regression"]

_MOST_NUMBERED_CLASSES, _MOST_CLASSES = 10, 100
_LEAST_PROBABILITY = 1e-6
_NOTABLY_EMPTIER = 0.1  # As a share of the rows.


@dataclass(frozen=True)
class Target:
    column: Column
    classes: tuple[Any, ...] = ()
    """The classes as the training table spells them, in the order of the column's levels. A regression has none."""

    @classmethod
    def of(cls, values: "pd.Series[Any]", task: Task | None, conventions: frozenset[Convention]) -> Self:
        """Read the target column.

        Unless `task` says otherwise, it is a classification if it holds text, two distinct numbers, or up to ten
        distinct whole numbers.
        """
        if task not in (None, "classification", "regression"):
            raise OwlError(f"The task must be “classification” or “regression”, not “{task}”.")
        is_declared = isinstance(values.dtype, pd.CategoricalDtype) and not task
        parser = None if is_declared else find_parser(values, conventions)
        if parser is None:
            if task == "regression":
                raise OwlError(
                    f"The target “{values.name}” holds text, so it can't be a regression. Leave the task out."
                )
            return cls._of_classes(values)
        numbers = parser(values)
        known = ~np.isnan(numbers)
        distinct = np.unique(numbers[known])
        if len(distinct) > _MOST_NUMBERED_CLASSES and not reads_numbers(parser):
            raise OwlError(
                f"The target “{values.name}” holds dates. Predict a number instead, such as the days until then."
            )
        is_numbered = len(distinct) <= 2 or (len(distinct) <= _MOST_NUMBERED_CLASSES and not (distinct % 1).any())
        if task == "classification" or (task is None and is_numbered):
            return cls._of_classes(values[known])
        _check_varies(values.name, len(distinct))
        return cls(Column(values.name, parser, conventions=conventions))

    @classmethod
    def _of_classes(cls, values: "pd.Series[Any]") -> Self:
        levels = as_categories(values)
        # A class keeps its commonest spelling, and the classes are in the order of those.
        spellings = Counter(zip(levels[levels.notna()], values[levels.notna()].tolist(), strict=True))
        commonest = dict(pair for pair, _ in reversed(spellings.most_common()))
        originals = dict(sorted(commonest.items(), key=lambda pair: str(pair[1]).strip()))
        _check_varies(values.name, len(originals))
        if len(originals) > _MOST_CLASSES:
            raise OwlError(
                f"The target “{values.name}” has {len(originals):,} classes, and the most is {_MOST_CLASSES}. "
                "If it should be a number, correct the cells that aren't."
            )
        return cls(Column(values.name, None, tuple(originals)), tuple(originals.values()))

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def scores(self, answers: Floats) -> Floats:
        """Convert a learner's probabilities to log odds. A regression's values stay as they are."""
        if not self.classes:
            return answers
        logs = np.log(np.maximum(answers, _LEAST_PROBABILITY**2))
        return logs[:, 1:] - logs[:, :1]

    def frame(self, scores: Floats, index: "pd.Index[Any]") -> pd.DataFrame:
        if not self.classes:
            return pd.DataFrame(scores, index, [self.column.name])
        return pd.DataFrame(np.exp(_log_probabilities(scores)), index, list(self.classes))

    def losses(self, scores: Floats, truth: Floats) -> Floats:
        """Return each row's squared error, or log loss."""
        if not self.classes:
            return np.square(scores[:, 0] - truth)
        chosen: Floats = _log_probabilities(scores)[np.arange(len(truth)), truth.astype(int)]
        return -chosen

    def slopes(self, scores: Floats, truth: Floats) -> tuple[Floats, Floats]:
        """Return the first and second derivative of each row's loss by each of its scores."""
        if not self.classes:
            return 2 * (scores - truth[:, None]), np.full_like(scores, 2)
        probabilities = np.exp(_log_probabilities(scores))[:, 1:]
        is_true = truth[:, None] == np.arange(1, len(self.classes))
        return probabilities - is_true, probabilities * (1 - probabilities)


def _check_varies(name: Hashable, values: int) -> None:
    if values < 2:
        raise OwlError(f"The target “{name}” has only one value, or none, in the training rows. It needs two.")


def _log_probabilities(scores: Floats) -> Floats:
    return np.asarray(log_softmax(np.pad(scores, [(0, 0), (1, 0)]), axis=1))


def guess_target(train: pd.DataFrame, evaluation: pd.DataFrame) -> str | None:
    """Return the column that the evaluation rows leave mostly blank, if no other could be the target.

    One that they lack altogether is in doubt: it may have been dropped, or be the new column of swapped tables.
    """

    def filled(table: pd.DataFrame, name: str) -> float:
        return 1 - is_gap(table[name]).mean() if name in table else 0

    evaluation = named_like(evaluation, train.columns)
    lost = [name for name in train.columns if filled(train, name) - filled(evaluation, name) > _NOTABLY_EMPTIER]
    if len(lost) != 1 or lost[0] not in evaluation or all(name in train for name in evaluation):
        return None
    return lost[0] if filled(evaluation, lost[0]) < 0.5 < filled(train, lost[0]) else None
