"""Ways for a result to be less than it seems: skewed labels, a new column that gives the target away, and drift."""

import numpy as np
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from owl_core.utils.types import Floats
from owl_core.variables.blend import FEWEST_LABELS, Evidence
from owl_core.variables.columns import categorical
from owl_core.variables.learners import Learner, booster
from owl_core.variables.problem import Problem

_SAMPLE = 4000
_GIVES_AWAY = 0.9  # The share of a constant guess's error that the column removes on its own.
_SKEWED = 0.2  # The largest gap between two cumulative distributions.
_DRIFTED = 0.7  # The AUC with which a model tells the two tables' rows apart.


def skewed_labels(problem: Problem) -> list[str]:
    labels = problem.truth[~np.isnan(problem.truth)]
    if len(labels) < FEWEST_LABELS:
        return []
    gap = ks_2samp(labels, problem.train_truth, method="asymp")
    if np.ptp(labels) > 0 and (gap.statistic < _SKEWED or gap.pvalue > 0.001):
        return []
    return [
        "The labelled new rows have very different targets from the training rows. Unless they were chosen at random, "
        "neither the predictions nor the verdict can be trusted."
    ]


def leaks(problem: Problem, evidence: Evidence) -> list[str]:
    """Without labels, the baseline's predictions stand in for the target, which finds only the plainest leaks."""
    rows, what = np.flatnonzero(~np.isnan(problem.truth))[:_SAMPLE], "the target"
    truth = problem.truth[rows]
    if len(rows) < FEWEST_LABELS:
        rows, what = np.arange(len(problem.truth))[:_SAMPLE], "what the old columns say of the target"
        scores = evidence.baseline[rows]
        truth = np.pad(scores, [(0, 0), (1, 0)]).argmax(axis=1) if problem.target.classes else scores[:, 0]
    return [
        f"“{column.name}” on its own nearly gives away {what}. Check that it is known before the outcome is."
        for column, values in zip(problem.new, evidence.inputs[rows, len(problem.old) :].T, strict=True)
        if _explained(values, truth, classes=bool(problem.target.classes)) > _GIVES_AWAY
    ]


def drift(problem: Problem, evidence: Evidence, seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    then, now = (random.permutation(rows)[:_SAMPLE] for rows in (problem.train, evidence.inputs[:, : len(problem.old)]))
    if min(len(then), len(now)) < 50:
        return []
    is_new = np.repeat([0.0, 1.0], [len(then), len(now)])
    rows, kinds = np.vstack([then, now]), categorical(problem.old)
    teller = Learner.fit(booster(classes=True, max_iter=30), rows[::2], kinds, is_new[::2], 2, seed)
    if roc_auc_score(is_new[1::2], teller.predict(rows[1::2])[:, 1]) < _DRIFTED:
        return []
    shifts = ks_2samp(np.nan_to_num(then, nan=-np.inf), np.nan_to_num(now, nan=-np.inf), method="asymp").statistic
    names = ", ".join(f"“{problem.old[at].name}”" for at in np.argsort(-shifts)[:3] if shifts[at] >= shifts.max() / 2)
    return [
        f"The old columns have drifted between the two tables, above all {names}. What the new rows teach may not "
        "hold for the training rows, so expect a smaller gain."
    ]


def _explained(values: Floats, truth: Floats, *, classes: bool) -> float:
    constant = 1 - np.unique(truth, return_counts=True)[1].max() / len(truth) if classes else truth.var()
    if constant == 0:
        return 0
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_leaf_nodes=64, random_state=0)
    scoring = "accuracy" if classes else "neg_mean_squared_error"
    score = cross_val_score(tree, values[:, None], truth, scoring=scoring, cv=KFold(4, shuffle=True, random_state=0))
    return float(1 - (classes - score.mean()) / constant)
