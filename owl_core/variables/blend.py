"""The guarded method: blend the baseline with the retrained model, and correct the result from labelled rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from owl_core.utils.types import Floats, Ints
from owl_core.variables.learners import booster
from owl_core.variables.target import Target

FEWEST_LABELS = 30
UNCHECKED_STEP = 0.7
_FOLDS = 4

_CAUTION, _RIDGE = 6, 3  # Penalties on the weights and on the ridge's coefficients, against a log likelihood.
_TREES = {"max_iter": 60, "max_depth": 6, "min_samples_leaf": 5, "l2_regularization": 1, "max_features": 0.5}
_BINS = 64
_LEAST_CURVATURE = 0.02  # Or one confident mistake would ask for an enormous step.

Correction = Callable[["Evidence", Floats], Floats]
"""A fitted correction, which takes some rows and their scores, and returns what to add to the scores."""


@dataclass(frozen=True)
class Evidence:
    """The inputs of a blend for some rows: both models' scores, the columns, and the surrogates' residuals."""

    baseline: Floats
    retrained: Floats
    inputs: Floats
    """The old columns, followed by the new ones."""
    residuals: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, part.name)[rows] for part in fields(self)))

    def between(self, step: float) -> Floats:
        return self.baseline + step * (self.retrained - self.baseline)


@dataclass(frozen=True)
class Blend:
    """baseline + step · (retrained − baseline) + Σ weight · correction, with the step and each weight from 0 to 1."""

    step: float
    corrections: Sequence[tuple[float, Correction]] = ()

    @classmethod
    def fit(cls, target: Target, evidence: Evidence, truth: Floats, seed: int) -> Self:
        """Fit a blend to labelled rows. Each correction's weight is chosen by cross-validation."""
        step = _weight(target, evidence.baseline, evidence.retrained - evidence.baseline, truth, UNCHECKED_STEP)
        scores, corrections = evidence.between(step), []
        for method in (_ridge, _boosted):
            held_out = np.zeros_like(scores)
            for known, held in folds(len(truth), seed):
                correction = method(target, evidence[known], scores[known], truth[known])
                held_out[held] = correction(evidence[held], scores[held])
            weight = _weight(target, scores, held_out, truth, 0)
            corrections.append((weight, method(target, evidence, scores, truth)))
            scores = scores + weight * held_out
        return cls(step, corrections)

    def scores(self, evidence: Evidence) -> Floats:
        scores = evidence.between(self.step)
        for weight, correction in self.corrections:
            scores = scores + weight * correction(evidence, scores)
        return scores


def folds(rows: int, seed: int) -> Iterator[tuple[Ints, Ints]]:
    fold = np.random.default_rng(seed).permutation(rows) % _FOLDS
    return ((np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(_FOLDS))


def _weight(target: Target, scores: Floats, direction: Floats, truth: Floats, usual: float) -> float:
    """Return how far to go in a direction, from 0 to 1. The fewer the rows, the nearer this stays to `usual`."""
    noise = _noise(target, scores, truth)

    def loss(weight: float) -> float:
        return float(target.losses(scores + weight * direction, truth).sum() / noise + _CAUTION * (weight - usual) ** 2)

    return float(minimize_scalar(loss, bounds=(0, 1)).x)


def _ridge(target: Target, evidence: Evidence, scores: Floats, truth: Floats) -> Correction:
    """Fit a correction that is a ridge regression on the surrogates' residuals."""
    noise, shape = _noise(target, scores, truth), (evidence.residuals.shape[1], scores.shape[1])
    unit = noise**0.5

    def loss(flat: Floats) -> tuple[float, Floats]:
        corrected = scores + unit * evidence.residuals @ flat.reshape(shape)
        gradient = unit * evidence.residuals.T @ target.slopes(corrected, truth)[0] / noise
        fit = target.losses(corrected, truth).sum() / noise
        return fit + _RIDGE * flat @ flat / 2, gradient.ravel() + _RIDGE * flat

    coefficients = unit * minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B").x.reshape(shape)
    return lambda rows, _: rows.residuals @ coefficients


def _boosted(target: Target, evidence: Evidence, scores: Floats, truth: Floats) -> Correction:
    """Fit a correction by one Newton step with boosted trees, which can capture interactions between columns."""

    def columns(rows: Evidence, scores: Floats) -> Floats:
        together = np.hstack([rows.inputs, rows.residuals, scores, rows.retrained - rows.baseline])
        return np.where(np.isnan(together), -np.inf, together).T

    # Given weights, scikit-learn takes far longer to find its own bins than to grow the trees.
    edges = np.quantile(columns(evidence, scores), np.arange(1, _BINS) / _BINS, axis=1, method="nearest").T

    def inputs(rows: Evidence, scores: Floats) -> Ints:
        return np.column_stack(list(map(np.searchsorted, edges, columns(rows, scores))))

    gradients, curvatures = target.slopes(scores, truth)
    curvatures = np.maximum(curvatures, _LEAST_CURVATURE)
    trees = [
        booster(classes=False, random_state=0, early_stopping=False, **_TREES).fit(inputs(evidence, scores), -g / h, h)
        for g, h in zip(gradients.T, curvatures.T, strict=True)
    ]
    return lambda rows, scores: np.column_stack([tree.predict(inputs(rows, scores)) for tree in trees])


def _noise(target: Target, scores: Floats, truth: Floats) -> float:
    """Return what to divide the loss by to make it a negative log likelihood, whatever the target's unit."""
    return 1.0 if target.classes else 2 * max(float(target.losses(scores, truth).mean()), 1e-300)
