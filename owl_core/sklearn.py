"""OWL as a scikit-learn estimator."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import VotingClassifier
from sklearn.utils.validation import check_is_fitted

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import validated_share, validated_threshold
from owl_core.utils.text import as_strings, is_blank
from owl_core.utils.types import Flags, Floats, Labels

__all__ = ["OwlClassifier"]

_Label = str | float


class InputError(OwlError, ValueError):
    """An `OwlError` that is also a `ValueError`, which scikit-learn expects for bad data and bad parameters."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except OwlError as error:
        raise InputError(error.message) from error


class OwlClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Sorts texts into the classes of `y`, or rejects them as none of those.

    `X` is a list, a Series or one column of texts. `y` holds strings or integers, and predictions have the same type.
    For several classes a text, `y` is an indicator matrix, dense or sparse, and so are the answers, as a dense array.

    Parameters
    ----------
    encoder : a preset, or a folder with a preset's files. By default `fast`, or `multilingual` if the first examples
        aren't English.
    threshold : a text is rejected when no class's probability is above this. Changing it needs no new fit.
    unknown_share : the share of texts that are expected to have no class, as on `Classifier`.
    reject_label : the answer for a rejected text. By default it has the labels' type, so that metrics accept it, but
        is none of them: "" for strings, and for integers -1, or one below the lowest class if that is negative.
        Yes-or-no labels (0 and 1, -1 and 1, or booleans) get "no", since a binary metric accepts no third answer.

    Attributes
    ----------
    classes_ : the labels, sorted, or the numbers of an indicator matrix's columns.
    reject_label_ : the answer for a rejected text, with the default worked out.
    classifier_ : the `Classifier` inside, for `explain` and `save_copy`.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        threshold: float = 0.5,
        unknown_share: float | str | None = None,
        reject_label: _Label | None = None,
    ) -> None:
        self.encoder = encoder
        self.threshold = threshold
        self.unknown_share = unknown_share
        self.reject_label = reject_label

    @_as_value_errors()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store these examples, and forget any others."""
        return self._add(Classifier(self.encoder, multi_label=_is_matrix(y)), [], X, y)

    @_as_value_errors()
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Store more examples. New classes may come at any time, so `classes` only reserves columns for some."""
        known = [] if classes is None else _labels(classes)
        if not hasattr(self, "classifier_"):
            return self._add(Classifier(self.encoder, multi_label=_is_matrix(y)), known, X, y)
        return self._add(self.classifier_, [*self.classes_.tolist(), *known], X, y)

    @_as_value_errors()
    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each text's class, or `reject_label_`. After an indicator matrix, return one."""
        check_is_fitted(self)
        if self.classifier_.multi_label:
            return (self.predict_proba(X) > validated_threshold(self.threshold)).astype(np.int64)
        answers, columns = _array([*self.classes_.tolist(), self.reject_label_]), self._columns()
        names = [prediction.at(self.threshold).label for prediction in self.classifier_.predict(_texts(X))]
        if None in names and self.reject_label_ not in self.classes_.tolist() and _is_asked_for_a_vote():
            raise OwlError(
                f"The text at position {names.index(None)} was rejected, and hard voting has no way to abstain. "
                'Give the VotingClassifier voting="soft", or give the OwlClassifier threshold=0, so that it votes for '
                "the likeliest class of any text that it can read."
            )
        return answers[[-1 if name is None else columns[name] for name in names]]

    @_as_value_errors()
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return `texts × classes_`: each class's probability, given that one of them fits. A row sums to 1.

        After an indicator matrix, each class has a probability of its own.
        """
        check_is_fitted(self)
        texts, columns = _texts(X), self._columns()
        chances = self.classifier_.probabilities(texts).astype(np.float64)
        if not self.classifier_.multi_label:
            chances[~chances.any(axis=1)] = 1
            chances /= chances.sum(axis=1, keepdims=True)
        probabilities = np.zeros((len(texts), len(self.classes_)))
        seen = [columns[name] for name in self.classifier_.classes]
        probabilities[:, seen] = chances
        return probabilities

    @property
    def reject_label_(self) -> _Label:
        if self.reject_label is not None:
            return self.reject_label
        lowest: _Label = self.classes_.tolist()[0]
        if self.classes_.tolist() in ([0, 1], [-1, 1]):
            return lowest
        return "" if isinstance(lowest, str) else min(int(lowest), 0) - 1

    def _add(self, classifier: Classifier, known: list[_Label], X: ArrayLike, y: ArrayLike) -> Self:
        """Add examples. Everything is validated first, so that a refused call leaves the estimator as it was."""
        if _is_matrix(y) != classifier.multi_label:
            raise OwlError("Indicator matrices and columns of labels can't be mixed. Keep to one, or call `fit` again.")
        texts, names = _texts(X), list[Labels]()
        if classifier.multi_label:
            matrix = _indicators(y)
            labels: list[_Label] = list(range(matrix.shape[1]))
            names += ([_name(column) for column in np.flatnonzero(row).tolist()] for row in matrix)
            if not matrix.any() and not classifier.classes:
                raise OwlError("There is nothing to fit. Give at least one text a 1 in the indicator matrix.")
        else:
            labels = _labels(y)
            names += map(_name, labels)
        threshold, share = validated_threshold(self.threshold), validated_share(self.unknown_share)
        classes = {*known, *labels}
        if len({isinstance(label, str) for label in classes}) > 1:
            raise OwlError("The labels mix strings and numbers. Make them all one or the other.")
        beyond = [name for name in classifier.classes if classifier.multi_label and int(name) >= len(labels)]
        classifier.add(texts, names, unchecked=[beyond] * len(texts))
        if not classifier.classes:
            raise OwlError("There is nothing to fit. Give at least one text that isn't empty, with its label.")
        classifier.threshold, classifier.unknown_share = threshold, share
        self.classifier_: Classifier = classifier
        self.classes_: NDArray[Any] = _array(sorted(classes))
        return self

    def _columns(self) -> dict[str, int]:
        return {_name(label): column for column, label in enumerate(self.classes_.tolist())}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False  # As for scikit-learn's own text vectorizers: no table of numbers.
        tags.classifier_tags.multi_label = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "classifier_" in state:
            state["classifier_"] = self.classifier_.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "classifier_" in state:
            state = state | {"classifier_": Classifier.from_bytes(state["classifier_"])}
        super().__setstate__(state)


def _is_asked_for_a_vote() -> bool:
    """Tell whether a `VotingClassifier` is predicting, which would fail on a rejection with an obscure error.

    Only the call stack shows it: to its members, the ensemble's encoded labels look like any user's integers.
    """
    callers = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "predict")
    return any(isinstance(frame.f_locals.get("self"), VotingClassifier) for frame in callers)


def _column(values: ArrayLike, what: str) -> list[Any]:
    column = np.asarray(values, dtype=object)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        found = f"an array of shape {column.shape}" if column.ndim else f"one {type(values).__name__}"
        raise OwlError(f"The {what} must be a list or a single column, not {found}. Pass just the {what}.")
    return list(column.ravel())


def _texts(X: ArrayLike) -> list[str]:
    return as_strings(_column(X, "texts"))


def _is_matrix(y: ArrayLike) -> bool:
    shape = np.shape(y if sparse.issparse(y) else np.asarray(y, dtype=object))
    return bool(sparse.issparse(y)) or (len(shape) == 2 and shape[1] > 1)


def _indicators(y: Any) -> Flags:
    matrix = np.asarray(y.toarray() if sparse.issparse(y) else y, dtype=object)
    if matrix.ndim != 2 or not all(
        isinstance(value, Real | np.bool_) and value in (0, 1) for value in set(matrix.flat)
    ):
        raise OwlError(
            "The labels must be a single column, or an indicator matrix of only 0 and 1. "
            "`MultiLabelBinarizer` makes one from lists of labels."
        )
    return matrix.astype(bool)


def _labels(y: ArrayLike) -> list[_Label]:
    labels = [label.item() if isinstance(label, np.generic) else label for label in _column(y, "labels")]
    for position, label in enumerate(labels):
        if is_blank(label) if isinstance(label, str) else not (isinstance(label, Real) and label % 1 == 0):
            raise OwlError(
                f"The label at position {position} is {label!r}. Give every text a whole number or a string that "
                "isn't empty, or leave its row out."
            )
    return labels


def _name(label: _Label) -> str:
    """Return what the `Classifier` calls a label. 1, 1.0 and True are one class, as they are to scikit-learn."""
    return as_strings([label])[0] if isinstance(label, str) else str(int(label))


def _array(labels: Iterable[_Label]) -> NDArray[Any]:
    """Return labels as an array. Strings are stored as objects, or NumPy would turn numbers among them into strings."""
    labels = list(labels)
    return np.array(labels, dtype=object if any(isinstance(label, str) for label in labels) else None)
