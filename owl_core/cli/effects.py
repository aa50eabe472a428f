"""Telling what a command changed, beyond what it was asked to, or that it changed nothing."""

import shlex
from collections.abc import Collection, Iterable
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.cli.console import tell, warn
from owl_core.results import Change
from owl_core.utils.text import alike_names


def command(*arguments: str | int | Path) -> str:
    """Return an `owl` command that can be pasted into a shell."""
    return shlex.join(["owl", *map(str, arguments)])


def tell_if_unchanged(made: Collection[Change]) -> None:
    if not made:
        tell("Nothing was changed, so there is nothing to undo from this command.")


def tell_twins(classifier: Classifier, before: Collection[str]) -> None:
    """Point out the classes that have come since `before`, and are spelled like another."""
    after = classifier.classes
    for label, twin in alike_names(after, new=set(after) - set(before)).items():
        warn(f"{differ_only(label, twin)} They are separate classes now; `owl merge` makes them one.")


def tell_emptied(classifier: Classifier, before: Iterable[str]) -> None:
    after = classifier.class_sizes
    for label in before:
        if label not in after:
            warn(f"“{label}” lost its last example, so the class is gone.")


def differ_only(label: str, twin: str) -> str:
    return f"“{label}” and “{twin}” differ only in letter case or spacing, or by a “.0”."
