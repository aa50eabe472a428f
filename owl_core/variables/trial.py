"""One table divided for the study, and how a model of it is fitted and scored."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from owl_core.errors import OwlError
from owl_core.utils.types import Floats
from owl_core.variables.learners import Learner, booster
from owl_core.variables.problem import Problem
from owl_core.variables.target import Target

_IMPORTANCE_ROWS = 500


@dataclass(frozen=True)
class Trial:
    """`train`, `evaluation` and `unlabelled` are `rows × columns`, and hold every column but the target."""

    target: Target
    train: Floats
    evaluation: Floats
    unlabelled: Floats
    train_truth: Floats
    truth: Floats
    seed: int

    @classmethod
    def of(cls, problem: Problem, most_rows: int, seed: int) -> Self:
        """Deal a sample into thirds in the order of its target, so that each has its share of a rare class."""
        random, inputs, truth = np.random.default_rng(seed), problem.train, problem.train_truth
        sample = random.permutation(len(truth))[:most_rows]
        ordered = sample[np.argsort(truth[sample], kind="stable")]
        train, evaluation, unlabelled = (random.permutation(ordered[start::3]) for start in range(3))
        if min(np.ptp(truth[train]), np.ptp(truth[evaluation])) == 0:
            raise OwlError(
                f"The target “{problem.target.column.name}” has the same value in nearly all of the {len(sample):,} "
                "rows studied. Use more rows with other values."
            )
        parts = inputs[train], inputs[evaluation], inputs[unlabelled]
        return cls(problem.target, *parts, truth[train], truth[evaluation], seed)

    def fit(self, train: Floats, categorical: list[bool]) -> Learner:
        classes = len(self.target.classes)
        return Learner.fit(booster(classes=bool(classes)), train, categorical, self.train_truth, classes, self.seed)

    def scores(self, model: Learner, evaluation: Floats) -> dict[str, float]:
        """Two classes are scored on the rarer. More are scored each against the rest, and averaged."""
        answers = model.predict(evaluation)
        if not self.target.classes:
            return {"rmse": float(np.sqrt(self.target.losses(answers, self.truth).mean()))}
        classes, counts = np.unique(self.truth.astype(int), return_counts=True)
        scored = classes[[counts.argmin()]] if len(classes) == 2 else classes
        is_true, answers = self.truth[:, None] == scored, answers[:, scored]
        return {
            "auc_roc": float(roc_auc_score(is_true, answers)),
            "auc_pr": float(average_precision_score(is_true, answers)),
        }

    def importance_ranks(self, model: Learner, evaluation: Floats) -> list[int]:
        """Rank the columns, from 1, by how far the loss on a sample of rows rises when each is shuffled."""
        rows, truth = evaluation[:_IMPORTANCE_ROWS], self.truth[:_IMPORTANCE_ROWS]
        shuffled, losses = np.roll(rows, 1, axis=0), []  # The rows are in random order already.
        for is_shuffled in np.eye(rows.shape[1], dtype=bool):
            answers = model.predict(np.where(is_shuffled, shuffled, rows))
            scores = self.target.from_probabilities(answers) if self.target.classes else answers
            losses.append(self.target.losses(scores, truth).mean())
        return [1 + sum(other > loss for other in losses) for loss in losses]
