"""Fitting any scikit-learn estimator to a matrix that has categories and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from owl_core.errors import OwlError
from owl_core.utils.types import Floats

Estimator = Any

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
