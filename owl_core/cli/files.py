"""The commands for files that are kept in a workspace."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core.classifier import Classifier, store_of
from owl_core.cli.console import (
    command,
    progress_bar,
    say,
    say_table,
    tell,
    tell_emptied,
    tell_if_unchanged,
    tell_twins,
)
from owl_core.cli.inputs import STANDARD_STREAM, Commands, LabelColumn, Reader, TextColumn, Workspace, existing, opened
from owl_core.cli.outputs import ClassColumns, FillUnsure, Writer
from owl_core.errors import OwlError
from owl_core.importing import keep_file, switch_in_words
from owl_core.preparation.masking import MASKS_NOTE
from owl_core.results import OUTCOMES
from owl_core.review.corrections import Settlement, corrections
from owl_core.review.downloads import worksheet
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import DistinctTexts
from owl_core.tables.choosing import choose_texts
from owl_core.tables.columns import listed
from owl_core.tables.writing import with_class_columns
from owl_core.utils.text import counted

commands = Commands(
    name="files",
    help="""Keep files in a workspace, check their rows, and export them.

    \b
    Examples:
      owl files keep support.owl tickets.csv
      owl files suggest support.owl tickets --output to-label.xlsx
      owl files correct support.owl tickets to-label.xlsx
      owl files export support.owl tickets --output results.xlsx
    """,
    no_args_is_help=True,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The kept file, as `owl files list` names it.")]
Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A table, or - for standard input.")]
Masked = Annotated[bool, typer.Option("--masked", help="Mask personal details in every cell and column name.")]
By = Annotated[str, typer.Option(metavar="NAME", help="Who decided. It is kept with each decision.")]


@commands.command()
def keep(
    workspace: Workspace,
    table: Table,
    reader: Reader,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The name to keep it under. By default, the file's name."),
    ] = None,
    text_column: TextColumn = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="PRESET", help="For a new workspace. By default the texts' language decides."),
    ] = None,
) -> None:
    """Keep a file, with all its columns, and classify it.

    The workspace is created if it is missing. The answers follow later changes to the classes.

    \b
    Example:
      owl files keep support.owl tickets.csv --name "Week 1"
    """
    if name is None and table == STANDARD_STREAM:
        raise OwlError("Standard input has no name to keep it under. Give one with --name.")
    name = table.stem if name is None else name
    document = reader.read(table)
    # A file that is refused leaves no new workspace behind.
    with existing(workspace) if workspace.expanduser().exists() else Classifier(encoder) as trial:
        choice = choose_texts(document.table, text_column or (), store_of(trial))
        texts = DistinctTexts(document.texts(choice.columns))
        trial.files.validated(document.table, name, choice.columns)

    with opened(workspace, encoder) as classifier:
        before = classifier.encoder.name
        with progress_bar("Encoding") as progress:
            file = keep_file(classifier, document.table, name, choice, texts, progress=progress)
        for note in choice.notes:
            tell(note)
        say(f"Kept “{file.name}”, with texts from {listed(file.text_columns)}. {_summary(classifier, file)}")
        if classifier.sentiment:
            with progress_bar("Reading sentiments") as progress:
                file.clauses.compute(progress)
        if classifier.encoder.name != before:
            tell(switch_in_words(classifier.encoder.name))
        if not classifier.classes:
            tell(f"The workspace has no classes yet. To propose some: {command('discover', workspace)}")


@commands.command("list")
def list_files(workspace: Workspace) -> None:
    """List the kept files as CSV, with how many rows are checked, accepted, unsure and unknown.

    \b
    Example:
      owl files list support.owl
    """
    with existing(workspace) as classifier:
        rows = [(name, len(file), *_counts(file).values()) for name, file in classifier.files.items()]
    say_table(pd.DataFrame(rows, columns=["name", "rows", "checked", *OUTCOMES]))
    if not rows:
        tell(f"The workspace keeps no files. Keep one with: {command('files', 'keep', workspace, 'TEXTS.csv')}")


@commands.command()
def suggest(
    workspace: Workspace,
    name: Name,
    writer: Writer,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows.")] = 50,
) -> None:
    """Give the unchecked rows that are most worth labelling, best first.

    Fill in the column label, with “none” for no class, and read the table back with `owl files correct`.

    \b
    Example:
      owl files suggest support.owl tickets --count 30 --output to-label.xlsx
    """
    writer.check(workspace)
    with existing(workspace) as classifier, progress_bar("Classifying") as progress:
        table = worksheet(classifier.files[name], count, progress)
    writer.write(table)
    if table.empty:
        tell("Every text of this file is checked.")
    else:
        then = command("files", "correct", workspace, name, writer.path or "TABLE")
        tell(f"{counted(len(table), 'row')} to label, with “none” for no class. Then: {then}")


@commands.command()
def label(
    workspace: Workspace,
    name: Name,
    rows: Annotated[list[int], typer.Argument(metavar="ROW...", help="As the column owl_row numbers them, from 1.")],
    labels: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="CLASS", help="Their class. It may be new. Repeat it for several."),
    ] = None,
    none: Annotated[bool, typer.Option("--none", help="They belong to no class.")] = False,
    by: By = "",
) -> None:
    """Decide the class of rows.

    Their texts become examples, or with --none counter-examples. `owl undo` takes it back. After --by, it needs
    the change's number, which `owl history` shows.

    \b
    Examples:
      owl files label support.owl tickets 3 17 --class billing --by Ada
      owl files label support.owl tickets 8 --none
    """
    if none == bool(labels):
        raise typer.BadParameter("Give either --class CLASS or --none.")
    with existing(workspace) as classifier:
        file = classifier.files[name]
        if len(set(labels or ())) > 1 and not classifier.multi_label:
            switch = command("settings", workspace, "--multi-label")
            raise OwlError(f"A text has one class in this workspace. Give --class once, or allow several: {switch}")
        if missing := [row for row in rows if not 1 <= row <= len(file)]:
            raise OwlError(f"There is no row {missing[0]}. The column owl_row numbers them from 1 to {len(file)}.")
        _decide(classifier, file, lambda: file.label([row - 1 for row in rows], [labels] * len(rows), by=by))


@commands.command()
def correct(
    workspace: Workspace,
    name: Name,
    table: Table,
    reader: Reader,
    by: By = "",
    label_column: LabelColumn = None,
    conflicts: Annotated[
        Settlement,
        typer.Option(help="For rows that were decided otherwise since: list them, keep those decisions, or overwrite."),
    ] = "ask",
) -> None:
    """Read back a spreadsheet of corrections, as one change.

    In an export, change a row's prediction, empty it for no class, or put an x under checked to confirm it. Only
    those rows are taken, and any that are filled in a column called label. Rows may be sorted or left out.
    A sentiment is corrected in its own cell, or confirmed with an x under sentiment_checked.
    If somebody has decided one of them otherwise since the export, nothing is saved until you choose with --conflicts.

    \b
    Examples:
      owl files correct support.owl tickets results.xlsx --by Ada
      owl files correct support.owl tickets results.xlsx --conflicts keep
    """
    with existing(workspace) as classifier:
        file = classifier.files[name]
        found = corrections(reader.read(table).table, file, label_column)
        for note in found.source, *found.notes:
            tell(note)
        decided = _decide(classifier, file, lambda: file.save_corrections(found.settled(conflicts), by=by))
    if found.conflicts:
        verb = "Kept" if conflicts == "keep" else "Overwrote"
        tell(f"{verb} the workspace's decision on {counted(len(found.conflicts), 'row')} in conflict.")
    elif not decided and not label_column:
        tell("The table has no corrections that aren't saved yet. To read another column, name it with --label-column.")


@commands.command()
def export(
    workspace: Workspace,
    name: Name,
    writer: Writer,
    class_columns: ClassColumns = False,
    fill_unsure: FillUnsure = False,
    masked: Masked = False,
) -> None:
    """Give a kept file with its present answers. A person's decision wins.

    The columns are those of `owl predict`, then checked, checked_by, checked_at, owl_row and first_best_class.
    If a text can have several classes, not_checked_for lists those that a checked row was never judged for.
    If sentiment is on, its columns come last.

    \b
    Examples:
      owl files export support.owl tickets --output results.xlsx
      owl files export support.owl tickets --masked --output for-the-client.xlsx
    """
    writer.check(workspace)
    with existing(workspace) as classifier:
        file = classifier.files[name]
        writer.check_room(len(file))
        summary = _summary(classifier, file)
        with progress_bar("Reading sentiments") as progress:
            results = file.results(fill_unsure=fill_unsure, masked=masked, progress=progress)
        writer.write(with_class_columns(results, file.classes) if class_columns else results)
    tell(summary)
    if masked:
        tell(MASKS_NOTE)


@commands.command()
def delete(
    workspace: Workspace, name: Name, yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False
) -> None:
    """Erase a kept file and its decisions for good. The examples that were learned from it stay.

    \b
    Example:
      owl files delete support.owl tickets --yes
    """
    with existing(workspace) as classifier:
        file = classifier.files[name]
        contents = f"{counted(len(file), 'row')} and {counted(len(file.decisions), 'decision')}"
        if not yes:
            tell(f"“{name}” has {contents}.")
            typer.confirm("They will be erased for good. Go on?", abort=True, err=True)
        file.delete()
    say(f"Deleted “{name}”, with {contents}. The examples that were learned from it stay.")


def _decide(classifier: Classifier, file: KeptFile, save: Callable[[], int]) -> int:
    """Save decisions and return their number. Tell the user about them, and which classes they added or emptied."""
    before = classifier.classes
    with classifier.watching() as made:
        decided = save()
    say(f"{counted(decided, 'new decision')}. {_summary(classifier, file)}")
    if new := [label for label in classifier.classes if label not in before]:
        tell(f"{counted(len(new), 'new class')}: {listed(new)}.")
    tell_twins(classifier, before)
    tell_emptied(classifier, before)
    tell_if_unchanged(made)
    return decided


def _counts(file: KeptFile) -> dict[str, int]:
    with progress_bar("Classifying") as progress:
        file.refresh(progress)
    answers = file.answers()
    outcomes = answers["outcome"].value_counts()
    return {"checked": int(answers["checked"].sum()), **{outcome: int(outcomes[outcome]) for outcome in OUTCOMES}}


def _summary(classifier: Classifier, file: KeptFile) -> str:
    counts = _counts(file)
    outcomes = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES)
    if erased := file.is_erased.sum():
        outcomes += f", {erased:,} erased"
    return f"{counted(len(file), 'row')}, {counts['checked']:,} checked: {outcomes}. Revision {classifier.revision}."
