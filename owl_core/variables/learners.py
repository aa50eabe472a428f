"""Fit any scikit-learn estimator to a matrix that has categories and gaps, to predict the target or a new column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from owl_core.errors import OwlError
from owl_core.utils.types import Floats, Ints

Estimator = Any
SurrogateKind = Literal["classifier", "regressor"]

MOST_LEVELS = 24  # A surrogate that classifies chooses among at most this many values.
_BOOSTERS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_FEWEST_TO_STRATIFY = 10


def booster(*, classes: bool, **settings: object) -> Estimator:
    return _BOOSTERS[0 if classes else 1](**settings)


@dataclass(frozen=True)
class Learner:
    estimator: Estimator
    classes: int
    """The number of classes, which is zero for a regression."""
    used: list[int]

    @classmethod
    def fit(
        cls, estimator: Estimator, inputs: Floats, categorical: Sequence[bool], outputs: Floats, classes: int, seed: int
    ) -> Self:
        """Fit a clone of the estimator. Classes are numbered from zero, and need not all occur."""
        estimator = clone(estimator)
        unseeded = [
            name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
        used = np.flatnonzero(~np.isnan(inputs).all(axis=0)).tolist()
        if not used:
            raise OwlError("The old columns are empty in every row that has a new one. Fill them in.")
        is_category = np.array(categorical)[used]
        if isinstance(estimator, _BOOSTERS):
            estimator.set_params(categorical_features=is_category if is_category.any() else None)
            if classes and np.unique(outputs, return_counts=True)[1].min() < _FEWEST_TO_STRATIFY:
                estimator.set_params(early_stopping=False)
        else:
            numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
            categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            estimator = make_pipeline(
                make_column_transformer((numbers, ~is_category), (categories, is_category)), estimator
            )
        return cls(estimator.fit(inputs[:, used], outputs.astype(int) if classes else outputs), classes, used)

    def predict(self, inputs: Floats) -> Floats:
        """Return `rows × classes` of probabilities, or `rows × 1` of values."""
        inputs = inputs[:, self.used]
        if not len(inputs):
            return np.empty((0, self.classes or 1))
        if not is_classifier(self.estimator):
            return np.reshape(self.estimator.predict(inputs), (-1, 1)).astype(np.float64)
        met = self.estimator.classes_
        probabilities = np.zeros((len(inputs), self.classes))
        probabilities[:, met] = self._probabilities(inputs) if len(met) > 1 else 1
        return probabilities

    def _probabilities(self, inputs: Floats) -> Floats:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(inputs))
        margins = self.estimator.decision_function(inputs)
        return np.asarray(softmax(margins if margins.ndim > 1 else np.column_stack([0 * margins, margins]), axis=1))


@dataclass(frozen=True)
class Surrogate:
    """The paper's surrogate (§3): a model that estimates a new column from the old ones, and never sees the target.

    It is trained on `old` and `values`, from the rows that have that column. `choice` is a kind of model, an estimator,
    or None to choose by the column.
    """

    old: Floats
    old_categorical: Sequence[bool]
    values: Floats
    is_category: bool
    choice: SurrogateKind | Estimator | None
    seed: int

    @cached_property
    def classifies(self) -> bool:
        if self.choice is None:
            return self.is_category or len(np.unique(self.values)) <= MOST_LEVELS
        return self.choice == "classifier" if isinstance(self.choice, str) else bool(is_classifier(self.choice))

    @property
    def fills_categories(self) -> bool:
        """Whether the estimates are categories, rather than numbers.

        A regressor's estimate of a category falls between the levels, so the model must read it as a number.
        """
        return self.is_category and self.classifies

    def estimate(self, old: Floats) -> Floats:
        """Return the likeliest level, or the expected value."""
        answers = self._whole.predict(old)
        return self._levels[answers.argmax(axis=1)] if self.classifies else answers[:, 0]

    def without_gaps(self, old: Floats, values: Floats) -> Floats:
        """Fill the missing values with estimates, since the retrained model never saw this column empty."""
        filled, gaps = values.copy(), np.isnan(values)
        filled[gaps] = self.estimate(old[gaps])
        return filled

    def residuals(self, old: Floats, values: Floats) -> Floats:
        """Return each real value minus its out-of-fold estimate, which is the part that the old columns don't explain.

        For categories, the result is `rows × levels`: each level's indicator minus its probability. For numbers, it is
        `rows × 1`.
        """
        halves, expected = _halves(old), np.empty((len(old), len(self._levels) if self.is_category else 1))
        for half, learner in enumerate(self._without_each_half):
            expected[halves == half] = learner.predict(old[halves == half])
        if self.is_category:
            residuals = (self._nearest_level(values)[:, None] == np.arange(len(self._levels))) - expected
        else:
            residuals = (values[:, None] - expected) / self.values.std()
        return np.where(np.isnan(values)[:, None], 0, residuals)

    @cached_property
    def _levels(self) -> Floats:
        """The values that a classifier chooses among: the commonest categories, or evenly spaced quantiles."""
        distinct, counts = np.unique(self.values, return_counts=True)
        if self.is_category or len(distinct) <= MOST_LEVELS:
            return np.sort(distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
        return np.unique(np.quantile(self.values, (np.arange(MOST_LEVELS) + 0.5) / MOST_LEVELS, method="nearest"))

    def _nearest_level(self, values: Floats) -> Ints:
        """Return the index of each value's nearest level. A category that is too rare to be a level gets −1."""
        nearest = np.searchsorted((self._levels[1:] + self._levels[:-1]) / 2, values)
        return np.where(self._levels[nearest] == values, nearest, -1) if self.is_category else nearest

    @cached_property
    def _whole(self) -> Learner:
        return self._fit(
            None if isinstance(self.choice, str) else self.choice, np.arange(len(self.old)), self.classifies
        )

    @cached_property
    def _without_each_half(self) -> list[Learner]:
        others = (np.flatnonzero(_halves(self.old) != half) for half in range(2))
        return [
            self._fit(None, rows if len(rows) > 1 else np.arange(len(self.old)), self.is_category) for rows in others
        ]

    def _fit(self, estimator: Estimator | None, rows: Ints, classifies: bool) -> Learner:
        outputs, classes, default = self.values[rows], 0, booster(classes=False)
        if classifies:
            levels = self._nearest_level(outputs)
            rows, outputs, classes = rows[levels >= 0], levels[levels >= 0].astype(np.float64), len(self._levels)
            # Many levels mean a tree for each at every step, and rare ones need the penalty.
            default = booster(classes=True, max_iter=50, l2_regularization=1)
        estimator = default if estimator is None else estimator
        return Learner.fit(estimator, self.old[rows], self.old_categorical, outputs, classes, self.seed)


def _halves(old: Floats) -> Ints:
    """Divide rows by a hash of their cells, so that a row is in the same half whenever it comes."""
    return (pd.util.hash_pandas_object(pd.DataFrame(old), index=False).to_numpy() % 2).astype(np.int64)
