"""An evaluation in an analyst's words, the same on the page, in the terminal and in the report."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from owl_core.evaluation.evaluation import Evaluation, Mistake
from owl_core.tables.columns import listed
from owl_core.tables.labels import NO_CLASS
from owl_core.tables.source import Places
from owl_core.utils.text import counted

BY_CLASS = (
    "Precision is the share of the texts given a class that really had it. Recall is the share of a class's texts "
    "that got it. Weakest first."
)
UNKNOWN_LABELS = "These are none of your classes, so a text with no other label should be rejected."

_CLASSES_NAMED = 10
_AND = " · "


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: str
    meaning: str


def scope(evaluation: Evaluation) -> str:
    """Say what was measured."""
    revision = "" if evaluation.revision is None else f" The answers are from revision {evaluation.revision}."
    return (
        f"{counted(len(evaluation.texts), 'text')} against {counted(len(evaluation.classes), 'class')}, at a threshold "
        f"of {percent(evaluation.threshold)}. {evaluation.unknown:,} of the texts should be rejected.{revision}"
    )


def top_level(rolled_up: Evaluation) -> str:
    return (
        f"With the classes under one parent counted as one, macro F1 is {rolled_up.f1.macro:.1f}, coverage "
        f"{percent(rolled_up.coverage)} and errors {percent(rolled_up.errors)}."
    )


def macro_scope(evaluation: Evaluation) -> str:
    """Say which classes the macro F1 is the mean of."""
    classes, averaged = evaluation.by_class[:-1], [each.label for each in evaluation.averaged]
    tested, absent = list(filter(None, averaged)), [each.label for each in classes if not each.texts]
    rejection = ", and rejection as one more" if None in averaged else ""
    if not averaged:
        return "F1 has nothing to measure, since no text has one of your classes."
    if not tested:
        return "Macro F1 covers only rejection, since no text has one of your classes."
    if not absent:
        return (
            f"Macro F1 covers {'your one class' if len(classes) == 1 else f'all {len(classes):,} classes'}{rejection}."
        )
    covers = f"Macro F1 covers {len(tested):,} of your {len(classes):,} classes{rejection}."
    if len(tested) < len(absent):
        return f"{covers} Only these have texts here: {listed(tested, _CLASSES_NAMED)}."
    return f"{covers} Left out, for having no text here: {listed(absent, _CLASSES_NAMED)}."


def figures(evaluation: Evaluation) -> list[Figure]:
    f1 = evaluation.f1
    if evaluation.multi_label:
        name, overall, each = "Micro F1", evaluation.micro_f1, "label"
        errors = "Of the labels that were given, the share that are wrong."
    else:
        name, overall, each = "Weighted F1", f1.weighted, "text"
        errors = "Of the accepted texts, the share that got a wrong class."
    precision, recall = percent(evaluation.rejection_precision), percent(evaluation.rejection_recall)
    return [
        Figure("Macro F1", f"{f1.macro:.1f}", "Out of 100. Each class that has texts here counts alike."),
        Figure(name, f"{overall:.1f}", f"Out of 100. Each {each} counts alike, so large classes weigh more."),
        Figure("Rejection precision", precision, "Of the rejected texts, the share that really had no class."),
        Figure("Rejection recall", recall, "Of the texts with no class, the share that were rejected."),
        Figure("Coverage", percent(evaluation.coverage), "Of all the texts, the share that were accepted."),
        Figure("Errors", percent(evaluation.errors), errors),
    ]


def by_class(evaluation: Evaluation) -> pd.DataFrame:
    """List the classes that a text has or was given, the weakest first. A figure that doesn't exist is missing."""
    occurring = [each for each in evaluation.by_class if each.texts or each.given]
    occurring.sort(key=lambda each: (each.label is None, each.f1 is None, each.f1 or 0))
    rows = [(each.label or NO_CLASS, each.texts, each.precision, each.recall, each.f1) for each in occurring]
    table = pd.DataFrame(rows, columns=["Class", "Texts", "Precision", "Recall", "F1"])
    return table.astype(dict.fromkeys(["Precision", "Recall", "F1"], float))


def by_class_in_words(evaluation: Evaluation) -> pd.DataFrame:
    """Return the table of `by_class` with its figures formatted as text."""
    table = by_class(evaluation)
    formats = {"Texts": "{:,}", "Precision": "{:.0%}", "Recall": "{:.0%}", "F1": "{:.1f}"}
    written = {name: table[name].map(form.format).where(table[name].notna(), "n/a") for name, form in formats.items()}
    return table.assign(**written)


def unknown_labels(evaluation: Evaluation) -> pd.DataFrame:
    """List the labels that count as unknown. Rows are named as in the file, or else counted from 1."""
    lines = evaluation.lines or range(1, len(evaluation.texts) + 1)
    rows = []
    for each in evaluation.unknown_labels:
        where = Places(lines[row] for row in each.rows).in_words(evaluation.line_unit)
        rows.append((each.label or "(empty)", len(each.rows), each.near or "", where))
    table = pd.DataFrame(rows, columns=["Label", "Texts", "Near miss of", "Where"])
    return table if evaluation.near_misses else table.drop(columns="Near miss of")


def mistakes(evaluation: Evaluation) -> pd.DataFrame:
    """List the mistakes, the surest first. `Probability` is a number from 0 to 1."""
    if evaluation.multi_label:
        several = []
        for each in evaluation.mistakes:
            right, missing, extra = map(_AND.join, (each.labels, each.missing, each.extra))
            several.append((_faults(each), each.text, right or NO_CLASS, missing, extra, each.probability))
        return pd.DataFrame(several, columns=["Mistake", "Text", "Should be", "Missing", "Extra", "Probability"])
    rows = [
        (_kind(each), each.text, each.truth or NO_CLASS, each.prediction.best_label or "", each.prediction.probability)
        for each in evaluation.mistakes
    ]
    return pd.DataFrame(rows, columns=["Mistake", "Text", "Should be", "Closest class", "Probability"])


def mistake_in_words(row: Mapping[Hashable, Any]) -> str:
    if "Closest class" not in row:
        faults = " ".join(f"{kind} {row[kind]}." for kind in ("Extra", "Missing") if row[kind])
        return f"{faults} Text: {row['Text']}"
    closest = f"closest is {row['Closest class'] or 'none'}, at {row['Probability']:.0%}"
    return f"{row['Mistake']}. Should be {row['Should be']}; {closest}: {row['Text']}"


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def _faults(mistake: Mistake) -> str:
    if mistake.missing and mistake.extra:
        return "Missing and extra"
    return "Missing label" if mistake.missing else "Extra label"


def _kind(mistake: Mistake) -> str:
    if mistake.prediction.rejected:
        return "Left unsure" if mistake.prediction.outcome == "unsure" else "Taken for unknown"
    return "Wrongly accepted" if mistake.truth is None else "Wrong class"
