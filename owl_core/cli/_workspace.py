"""The commands that list, export and change a workspace's classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core._text import counted, is_blank
from owl_core.classifier import Classifier
from owl_core.cli._console import progress_bar, say, say_table, tell, warn
from owl_core.cli._inputs import LabelColumn, TextColumn, Workspace, existing, read
from owl_core.cli._outputs import Output, Verbatim, checked_output, deliver
from owl_core.errors import OwlError
from owl_core.model import shipped_model
from owl_core.results import AddReport
from owl_core.review.language import needs_multilingual

commands = typer.Typer()

_CONFLICTS_SHOWN = 10


@commands.command()
def add(
    workspace: Workspace,
    examples: Annotated[Path, typer.Argument(metavar="EXAMPLES.csv", help="One text and its label a row.")],
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    not_a_class: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Leave out the rows with this label. May be repeated.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="PRESET", help="For a new workspace: fast, accurate or multilingual.")
    ] = None,
) -> None:
    """Add classes, or more examples of them, from a file.

    The workspace is created if it is missing. Nothing is trained, and adding a file twice changes nothing.

    \b
    Examples:
      owl add support.owl examples.csv
      owl add support.owl export.csv --text-column Body --label-column Queue
      owl add support.owl intents.csv --not-a-class oos
    """
    table = read(examples)
    text_column = tables.text_column(table, text_column)
    label_column = tables.label_column(table, label_column, text_column)
    _check_labels_occur(not_a_class or (), table[label_column])
    rows = tables.labelled_texts(table, text_column, label_column, not_a_class or ())

    if not any(not is_blank(text) and not is_blank(label) for text, label in zip(rows.texts, rows.labels, strict=True)):
        raise OwlError(
            f"No row of {examples} has both a text in “{text_column}” and a class in “{label_column}”. "
            "Fill them in, or name other columns with --text-column and --label-column."
        )
    with progress_bar("Adding") as progress:
        # A new workspace is created only once the slow part has succeeded.
        new = not workspace.expanduser().exists()
        vectors = shipped_model(encoder or "fast").encoder.encode(rows.texts, progress) if new else None
        with Classifier.open(workspace, encoder) as classifier:
            report = classifier.add(rows.texts, rows.labels, vectors, progress=progress)
            foreign = needs_multilingual(classifier.encoder.name, rows.texts)

    tell(f"Read texts from “{text_column}” and labels from “{label_column}”.")
    say(report.summary)
    if rows.set_aside:
        say(f"{counted(rows.set_aside, 'row')} left out as not a class.")
    _warn_about(report)
    if foreign:
        warn(f"Many of these texts don't look English. For other languages: owl use {workspace} --encoder multilingual")


@commands.command()
def describe(
    workspace: Workspace,
    label: Annotated[str, typer.Argument(metavar="CLASS", help="A new class, or a seen one.")],
    description: Annotated[str, typer.Argument(metavar="[DESCRIPTION]", help="What it is about, in quotes.")] = "",
) -> None:
    """Add a class by its name and a description alone, or describe a seen one.

    A class with no examples is provisional: it answers, but less surely.

    \b
    Example:
      owl describe support.owl "Opening hours" "When the shop opens or closes"
    """
    with Classifier.open(workspace) as classifier:
        classifier.describe_class(label, description)
        examples = classifier.class_sizes[label]
    say(
        f"“{label}” has {counted(examples, 'example')}."
        if examples
        else f"“{label}” is provisional until it has examples."
    )


@commands.command()
def classes(workspace: Workspace) -> None:
    """List the classes and their sizes, as CSV. A class of size 0 is provisional.

    \b
    Example:
      owl classes support.owl
    """
    with existing(workspace) as classifier:
        sizes = classifier.class_sizes
    say_table(pd.DataFrame(sizes.items(), columns=["class", "examples"]))
    if not sizes:
        tell(f"The workspace has no classes yet. Add some with: owl add {workspace} EXAMPLES.csv")


@commands.command()
def export(workspace: Workspace, output: Output = None, verbatim: Verbatim = False) -> None:
    """Give every example and its class, as CSV that `owl add` reads back.

    \b
    Examples:
      owl export support.owl
      owl export support.owl --output examples.csv
    """
    output = checked_output(output, workspace)
    with existing(workspace) as classifier:
        table = tables.examples_table(classifier.examples())
        provisional = list(classifier.class_sizes.values()).count(0)
    if provisional:
        warn(f"Left out, for having no examples: {counted(provisional, 'provisional class')}.")
    deliver(table, output, verbatim)
    tell(f"{counted(len(table), 'example')} in {counted(table['label'].nunique(), 'class')}.")


@commands.command()
def undo(workspace: Workspace) -> None:
    """Take back the newest change. Run it again to go further.

    \b
    Example:
      owl undo support.owl
    """
    with existing(workspace) as classifier:
        say(f"Undone: {classifier.undo().description}")


def _check_labels_occur(labels: Sequence[str], column: "pd.Series[str]") -> None:
    """Refuse a mistyped --not-a-class, which would otherwise let its rows in as a class."""
    present = set(column.str.strip())
    for label in labels:
        if label.strip() not in present:
            raise OwlError(f"No row has the label “{label}”. Check --not-a-class for spelling and letter case.")


def _warn_about(report: AddReport) -> None:
    for conflict in report.conflicts[:_CONFLICTS_SHOWN]:
        labels = " and ".join(f"“{label}”" for label in conflict.labels)
        warn(f"“{conflict.text}” is an example of {labels}.")
    for label in tables.likely_not_classes(report.new_classes):
        warn(f"“{label}” is now a class. If it means “none of these”, undo this and add with --not-a-class.")
