"""The commands that list, export and change a workspace's classes."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core.classifier import Classifier
from owl_core.cli.console import progress_bar, say, say_table, tell, warn
from owl_core.cli.inputs import (
    Encoding,
    ExamplesShape,
    Header,
    InputFormat,
    LabelColumn,
    Sheet,
    TextColumn,
    Workspace,
    existing,
    read_quietly,
)
from owl_core.cli.outputs import Output, OutputFormat, Verbatim, checked_output, deliver
from owl_core.encoders.language import encoder_for_language, needs_multilingual
from owl_core.errors import OwlError
from owl_core.results import AddReport
from owl_core.tables.labelled import LabelledTexts, examples_in, examples_table, likely_not_classes
from owl_core.tables.reading import Reading
from owl_core.utils.text import counted, is_blank
from owl_core.utils.types import Floats, Progress

commands = typer.Typer()

_CASES_SHOWN = 10


@commands.command()
def add(
    workspace: Workspace,
    examples: Annotated[
        list[Path],
        typer.Argument(
            metavar="EXAMPLES...", help="One text and its label a row, or a column or a file for each class."
        ),
    ],
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    shape: ExamplesShape = None,
    merge_labels: Annotated[
        bool, typer.Option("--merge-labels", help="Merge labels that differ only in letter case or spacing.")
    ] = False,
    not_a_class: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Leave out the rows with this label. May be repeated.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="PRESET",
            help="For a new workspace: fast, accurate or multilingual. By default the examples' language decides.",
        ),
    ] = None,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
) -> None:
    """Add classes, or more examples of them, from files.

    The workspace is created if it is missing. Nothing is trained, and adding a file twice changes nothing.
    Several files are one change, which `owl undo` takes back.

    \b
    Examples:
      owl add support.owl examples.csv
      owl add support.owl export.xlsx --text-column Subject --text-column Body --label-column Queue
      owl add support.owl billing.txt delivery.txt
      owl add support.owl intents.csv --not-a-class oos
    """
    reading = Reading(format=input_format, sheet=sheet, encoding=encoding, header=header)
    found = examples_in([read_quietly(path, reading) for path in examples], shape, text_column or (), label_column)
    _check_labels_occur(not_a_class or (), set(found.labels))
    rows = found.without(not_a_class or ())
    if all(is_blank(text) or is_blank(label) for text, label in zip(rows.texts, rows.labels, strict=True)):
        raise OwlError(
            f"No row of {', '.join(map(str, examples))} has both a text and a class. {' '.join(rows.how)} "
            "Fill them in, or name other columns with --text-column and --label-column."
        )
    with progress_bar("Adding") as progress:
        # A new workspace is created only once the slow part has succeeded.
        vectors = None if workspace.expanduser().exists() else _first_vectors(rows, encoder, progress)
        with Classifier.open(workspace, encoder) as classifier:
            alike = rows.alike_labels(classifier.classes)
            rows = rows.merged(classifier.classes) if merge_labels else rows
            before = classifier.frozen()
            report = classifier.add(rows.texts, rows.labels, vectors, progress=progress)
            skipped = rows.report(before.examples() if report.duplicates else ())
            switched = classifier.encoder.name != before.encoder.name
            foreign = needs_multilingual(classifier.encoder.name, rows.texts)

    for sentence in rows.how:
        tell(sentence)
    say(report.summary)
    if switched:
        tell(
            "Many of these texts aren't English, so the workspace took the multilingual encoder. "
            f"For the English one: owl use {workspace} --encoder fast"
        )
    if rows.set_aside:
        say(f"{counted(rows.set_aside, 'row')} left out as not a class.")
    for sentence in [*rows.notes, *skipped]:
        warn(sentence)
    _tell_alike_labels(alike, merge_labels)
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
def export(
    workspace: Workspace, output: Output = None, verbatim: Verbatim = False, output_format: OutputFormat = None
) -> None:
    """Give every example and its class, as a table that `owl add` reads back.

    \b
    Examples:
      owl export support.owl
      owl export support.owl --output examples.xlsx
    """
    output = checked_output(output, workspace)
    with existing(workspace) as classifier:
        table = examples_table(classifier.examples())
        provisional = list(classifier.class_sizes.values()).count(0)
    if provisional:
        warn(f"Left out, for having no examples: {counted(provisional, 'provisional class')}.")
    deliver(table, output, verbatim, output_format)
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


def _first_vectors(rows: LabelledTexts, encoder: str | None, progress: Progress | None) -> Floats | None:
    """Encode a new workspace's examples. For those that switch its encoder, which `add` does, only download that."""
    with Classifier(encoder) as empty:
        wanted = empty.encoder_for(rows.texts, rows.labels)
        if wanted == empty.encoder.name:
            return empty.encoder.encode(rows.texts, progress)
    encoder_for_language(wanted)
    return None


def _check_labels_occur(labels: Sequence[str], present: set[str]) -> None:
    """Refuse a mistyped --not-a-class, which would otherwise let its rows in as a class."""
    for label in labels:
        if label.strip() not in present:
            raise OwlError(f"No row has the label “{label}”. Check --not-a-class for spelling and letter case.")


def _tell_alike_labels(alike: dict[str, str], merged: bool) -> None:
    for label, kept in islice(alike.items(), _CASES_SHOWN):
        if merged:
            tell(f"Merged “{label}” into “{kept}”.")
        else:
            warn(f"“{label}” and “{kept}” differ only in letter case or spacing.")
    if len(alike) > _CASES_SHOWN:
        tell(f"The same goes for {counted(len(alike) - _CASES_SHOWN, 'more label')}.")
    if alike and not merged:
        tell("They are separate classes now. To make each pair one, undo this and add with --merge-labels.")


def _warn_about(report: AddReport) -> None:
    for conflict in report.conflicts[:_CASES_SHOWN]:
        labels = " and ".join(f"“{label}”" for label in conflict.labels)
        warn(f"“{conflict.text}” is an example of {labels}.")
    for label in likely_not_classes(report.new_classes):
        warn(f"“{label}” is now a class. If it means “none of these”, undo this and add with --not-a-class.")
