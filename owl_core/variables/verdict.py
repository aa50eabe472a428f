"""Judge whether the new columns helped, and warn of skewed labels, target leakage and drift."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from owl_core.utils.types import Floats, Ints
from owl_core.variables.blend import FEWEST_LABELS, Evidence
from owl_core.variables.columns import categorical
from owl_core.variables.learners import Learner, booster
from owl_core.variables.problem import Problem

Status = Literal["better", "worse", "unclear", "unverified", "no new column"]

_RESAMPLES = 1000

_SAMPLE = 4000
_GIVES_AWAY = 0.9  # The share of a constant guess's error that the column removes on its own.
_SKEWED = 0.2  # The largest gap between two cumulative distributions.
_DRIFTED = 0.7  # The AUC with which a model tells the two tables' rows apart.


@dataclass(frozen=True)
class Verdict:
    status: Status
    target: str
    labelled_rows: int = 0
    measure: str = ""
    gain: float | None = None
    """The relative reduction of the baseline's loss, measured out of fold."""
    interval: tuple[float, float] | None = None
    """A 95% bootstrap interval for the gain."""
    own_gain: float | None = None
    own_interval: tuple[float, float] | None = None
    """The part of the gain that is lost when the new columns are blanked. The rest comes from blending alone."""

    @classmethod
    def of(cls, target: str, baseline: Floats, blanked: Floats, losses: Floats, measure: str, seed: int) -> Self:
        """Compare each labelled row's loss under the baseline, the method with blank new columns, and the method."""
        gain, (low, high) = _gain(baseline - losses, baseline, seed)
        status: Status = "better" if low > 0 else "worse" if high < 0 else "unclear"
        return cls(status, target, len(losses), measure, gain, (low, high), *_gain(blanked - losses, baseline, seed))

    @property
    def verified(self) -> bool:
        """Whether labelled rows show a gain beyond chance."""
        return self.status == "better"

    @property
    def sentence(self) -> str:
        if self.status == "no new column":
            return f"There is no new column to use, so the predictions of “{self.target}” are the baseline's."
        if self.gain is None and self.labelled_rows >= FEWEST_LABELS:
            return (
                f"Unverified: all {self.labelled_rows:,} new rows with an answer have the same “{self.target}”, and a "
                "comparison needs at least two different outcomes. Fill it in for new rows chosen at random."
            )
        if self.gain is None or self.interval is None:
            return (
                f"Unverified: the predictions of “{self.target}” use the new data, but nothing shows that they are "
                f"better. Fill it in for at least {FEWEST_LABELS} random new rows, and better 200, to find out."
            )
        opening = {
            "better": "Verified: better than the baseline.",
            "worse": "Worse than the baseline: use that instead.",
        }
        low, high = self.interval
        change = f"{self.gain:.1%} lower" if self.gain >= 0 else f"{-self.gain:.1%} higher"
        caveat = ""
        if self.verified and self.own_interval and self.own_interval[0] <= 0:
            caveat = " But the same method does about as well without the new data, so that may not be what helps."
        return (
            f"{opening.get(self.status, 'No clear gain over the baseline.')} On {self.labelled_rows:,} labelled rows, "
            f"the error in predicting “{self.target}” ({self.measure}) is {change} "
            f"(95% interval of the gain: {low:.1%} to {high:.1%}).{caveat}"
        )


def _gain(saved: Floats, baseline: Floats, seed: int) -> tuple[float, tuple[float, float]]:
    def share(rows: Ints) -> float:
        return float(saved[rows].sum() / max(baseline[rows].sum(), 1e-300))

    random, count = np.random.default_rng(seed), len(saved)
    resampled = [share(random.integers(count, size=count)) for _ in range(_RESAMPLES)]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return share(np.arange(count)), (low, high)


def skewed_labels(problem: Problem) -> list[str]:
    """Warn if the target has a very different distribution in the labelled new rows than in the training rows."""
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
    """Warn of each new column that nearly predicts the target by itself.

    Without labels, the baseline's predictions stand in for the target, which finds only the most obvious leaks.
    """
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
    """Warn if a classifier can tell the training rows from the evaluation rows by their old columns."""
    random = np.random.default_rng(seed)
    then, now = (random.permutation(rows)[:_SAMPLE] for rows in (problem.train, evidence.inputs[:, : len(problem.old)]))
    if min(len(then), len(now)) < 50:
        return []
    is_new = np.repeat([0.0, 1.0], [len(then), len(now)])
    rows, kinds = np.vstack([then, now]), categorical(problem.old)
    discriminator = Learner.fit(booster(classes=True, max_iter=30), rows[::2], kinds, is_new[::2], 2, seed)
    if roc_auc_score(is_new[1::2], discriminator.predict(rows[1::2])[:, 1]) < _DRIFTED:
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
