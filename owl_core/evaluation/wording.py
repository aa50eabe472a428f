"""An evaluation in an analyst's words, the same on the page, in the terminal and in the report."""

from dataclasses import dataclass

import pandas as pd

from owl_core._text import counted
from owl_core.evaluation.report import Evaluation, Mistake

NO_CLASS = "(no class)"


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: str
    meaning: str


def scope(evaluation: Evaluation) -> str:
    """Say what was measured."""
    return (
        f"{counted(len(evaluation.texts), 'text')} against {counted(len(evaluation.classes), 'class')}, at a threshold "
        f"of {percent(evaluation.threshold)}. {evaluation.unknown:,} of the texts should be rejected."
    )


def figures(evaluation: Evaluation) -> list[Figure]:
    f1 = evaluation.f1
    return [
        Figure("Macro F1", f"{f1.macro:.1f}", "Out of 100. Each class counts alike, and rejection is one more."),
        Figure("Weighted F1", f"{f1.weighted:.1f}", "Out of 100. Each text counts alike, so large classes weigh more."),
        Figure(
            "Rejection precision",
            percent(evaluation.rejection_precision),
            "Of the rejected texts, the share that really had no class.",
        ),
        Figure(
            "Rejection recall",
            percent(evaluation.rejection_recall),
            "Of the texts with no class, the share that were rejected.",
        ),
        Figure("Coverage", percent(evaluation.coverage), "Of all the texts, the share that were accepted."),
        Figure("Errors", percent(evaluation.errors), "Of the accepted texts, the share that got a wrong class."),
    ]


def mistakes(evaluation: Evaluation) -> pd.DataFrame:
    """List the mistakes, the surest first. `Probability` is a number from 0 to 1."""
    rows = [
        (_kind(each), each.text, each.truth or NO_CLASS, each.prediction.best_label or "", each.prediction.probability)
        for each in evaluation.mistakes
    ]
    return pd.DataFrame(rows, columns=["Mistake", "Text", "Should be", "Closest class", "Probability"])


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def _kind(mistake: Mistake) -> str:
    if mistake.prediction.rejected:
        return "Wrongly rejected"
    return "Wrongly accepted" if mistake.truth is None else "Wrong class"
