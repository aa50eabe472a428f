"""The commands that add, list and export a workspace's examples and classes, and that copy it."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Annotated, NoReturn

import pandas as pd
import typer

from owl_core.classifier import Classifier, store_of
from owl_core.cli.console import (
    command,
    differ_only,
    progress_bar,
    say,
    say_table,
    tell,
    tell_emptied,
    tell_if_unchanged,
    warn,
)
from owl_core.cli.inputs import Commands, ExamplesReader, Workspace, existing, opened
from owl_core.cli.outputs import Writer
from owl_core.encoders.language import encoder_for_language, needs_multilingual
from owl_core.errors import OwlError
from owl_core.importing import (
    NOT_ENGLISH,
    Import,
    encoder_switch,
    no_class_in_words,
    not_in_frame_in_words,
    switch_in_words,
    votes_in_words,
)
from owl_core.preparation.masking import MASKS_NOTE
from owl_core.results import AddReport, Conflict
from owl_core.tables.columns import UNCHECKED, listed
from owl_core.tables.examples import LabelledTexts
from owl_core.tables.labelled import Layout, examples_in
from owl_core.tables.multi_label import BlankRows
from owl_core.utils.text import counted, is_blank, quoted
from owl_core.utils.types import Floats, Progress

commands = Commands()

_CASES_SHOWN = 10

_NewFile = Annotated[Path, typer.Argument(metavar="NEW.owl", help="The file to write. It must not exist yet.")]


@commands.command()
def add(
    workspace: Workspace,
    examples: Annotated[
        list[Path],
        typer.Argument(
            metavar="EXAMPLES...",
            help="One text and its label a row, a column or a file for each class, or a code frame.",
        ),
    ],
    reader: ExamplesReader,
    merge_labels: Annotated[
        bool, typer.Option("--merge-labels", help="Merge labels that differ only in letter case, spacing or “.0”.")
    ] = False,
    not_a_class: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Store the rows with this label as texts of no class. May be repeated."),
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Leave out the rows with this label. May be repeated.")
    ] = None,
    multi_label: Annotated[
        bool, typer.Option("--multi-label", help="Let a text have several classes, in this workspace from now on.")
    ] = False,
    blank_rows: Annotated[
        BlankRows | None,
        typer.Option(help="In a multi-label file, whether rows with no class aren't coded yet, or have no class."),
    ] = None,
    move: Annotated[
        bool | None,
        typer.Option(
            "--move/--keep-stored",
            help="Whether a stored text takes the class that a file gives it, or keeps its own.",
            show_default=False,
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="PRESET",
            help="For a new workspace: fast, accurate or multilingual. By default the examples' language decides.",
        ),
    ] = None,
) -> None:
    """Add classes, or more examples of them, from files.

    The workspace is created if it is missing. OWL fits a small model to the examples, and the new classes work at once.
    Adding a file twice changes nothing. Several files are one change, which `owl undo` takes back.

    A code frame is a table with one row for each class: its name, and perhaps a description and a parent. If the column
    “description” holds example texts instead, give --text-column description.

    Rows that repeat a text vote on its class. In a table of proposals or of results, OWL's own labels are stored as
    guesses, except in the rows that you ticked or corrected.

    \b
    Examples:
      owl add support.owl examples.csv
      owl add support.owl frame.xlsx
      owl add support.owl export.xlsx --label-column Queue
      owl add support.owl corrected-results.csv --move
      owl add support.owl billing.txt delivery.txt
      owl add survey.owl coded.xlsx --multi-label
      owl add support.owl intents.csv --not-a-class oos
    """
    is_new = not workspace.expanduser().exists()
    rows, known = _read_examples(examples, reader, None if is_new else workspace, multi_label, blank_rows)
    _require_labels(rows, not_a_class or (), "--not-a-class")
    _require_labels(rows, leave_out or (), "--leave-out")
    rows = rows.without(leave_out or ()).as_no_class(not_a_class or ())
    catch_alls = [label for label in rows.frame_catch_alls if label not in known]
    rows = rows.as_no_class(catch_alls)
    _require_examples(rows, examples)
    with progress_bar("Adding") as progress:
        # A new workspace is created only once the slow part has succeeded.
        vectors = _first_vectors(rows, encoder, progress) if is_new and rows.texts else None
        with (
            opened(workspace, encoder, multi_label=rows.multi_label and is_new) as classifier,
            classifier.watching() as made,
        ):
            alike = rows.alike_labels(classifier.classes)
            rows = rows.merged(classifier.classes) if merge_labels else rows
            before = classifier.frozen()
            planned = Import.plan(classifier, rows, bool(move))
            if planned.relabelled and move is None:
                _stop_for(planned.relabelled, {} if merge_labels else alike)
            rows, report = planned.rows, planned.run(classifier, vectors, progress)
            skipped = rows.report(before.examples() if report.duplicates else ())
            after = classifier.frozen()

    if after.multi_label != before.multi_label:
        tell("A text can now have several classes in this workspace.")
    for sentence in rows.how:
        tell(sentence)
    say(report.summary)
    if not_a_class and rows.texts:
        tell(no_class_in_words(not_a_class))
    for label in catch_alls:
        tell(f"{not_in_frame_in_words([label])} To have it anyway: {command('describe', workspace, label)}")
    if report.new_classes and not rows.texts:
        tell(f"To code a file with these classes: {command('files', 'keep', workspace, 'TEXTS.csv')}")
        if report.described:
            tell("If the descriptions are really example texts, undo this and name their column with --text-column.")
    tell_if_unchanged(made)
    tell_emptied(after, before.classes)
    if after.encoder.name != before.encoder.name:
        back = command("use", workspace, "--encoder", "fast")
        tell(f"{switch_in_words(after.encoder.name)} For the English one: {back}")
    if rows.set_aside:
        say(f"{counted(rows.set_aside, 'row')} left out, as you asked.")
    warn(*rows.notes, *skipped)
    _tell_alike_labels(alike, merge_labels)
    _warn_about(report, rows)
    if needs_multilingual(after.encoder.name, planned.wording):
        switch = command("use", workspace, "--encoder", "multilingual")
        warn(f"{NOT_ENGLISH}. For other languages: {switch}")


@commands.command()
def classes(workspace: Workspace) -> None:
    """List the classes and their sizes, as CSV. A class of size 0 has no examples yet, and answers from its name.

    \b
    Example:
      owl classes support.owl
    """
    with existing(workspace) as classifier:
        sizes = classifier.class_sizes
    say_table(pd.DataFrame(sizes.items(), columns=["class", "examples"]))
    if not sizes:
        tell(f"The workspace has no classes yet. Add examples or a code frame: {command('add', workspace, 'FILE.csv')}")


@commands.command()
def export(
    workspace: Workspace,
    writer: Writer,
    frame: Annotated[
        bool, typer.Option("--frame", help="Give only the code frame: one row for each class, with its description.")
    ] = False,
) -> None:
    """Give every class, with its examples and description, as a table that `owl add` reads back.

    \b
    Examples:
      owl export support.owl
      owl export support.owl --output examples.xlsx
      owl export support.owl --frame --output frame.xlsx
    """
    writer.check(workspace)
    with existing(workspace) as classifier:
        view = classifier.frozen()
        sizes = view.class_sizes
        table = view.export_frame() if frame else view.export()
    writer.write(table)
    contents = "A code frame of" if frame else f"{counted(sum(sizes.values()), 'example')} in"
    tell(f"{contents} {counted(len(sizes), 'class')}.")


@commands.command()
def backup(workspace: Workspace, target: _NewFile) -> None:
    """Write a backup that has everything, including the kept files, the decisions and the history.

    It is safe to run while other programs use the workspace. A backup also holds the texts that you have removed, so
    use `owl share` for a copy that you pass on.

    \b
    Example:
      owl backup support.owl support-backup.owl
    """
    with existing(workspace) as classifier:
        classifier.save_backup(target)
    tell(f"Wrote {target}. It has everything, including the kept files, the history and the removed texts.")


@commands.command()
def share(
    workspace: Workspace,
    target: _NewFile,
    masked: Annotated[
        bool, typer.Option("--masked", help="Mask personal details, and leave out the inbox and any trained model.")
    ] = False,
) -> None:
    """Write a copy to share, with the present classes and examples.

    It has no kept files, reviewers' names, history or removed texts.

    \b
    Examples:
      owl share support.owl for-colleagues.owl
      owl share support.owl for-supplier.owl --masked
    """
    with existing(workspace) as classifier:
        classifier.save_copy(target, masked=masked)
    tell(f"Wrote {target}, without kept files, reviewers' names, history or removed texts.")
    tell(MASKS_NOTE if masked else "Its texts are as they came. To mask their personal details, use --masked.")


def _read_examples(
    paths: list[Path],
    reader: ExamplesReader,
    workspace: Path | None,
    multi_label: bool,
    blank_rows: BlankRows | None,
) -> tuple[LabelledTexts, set[str]]:
    """Return the files' rows, and the classes that the workspace has already."""
    documents = [reader.read_quietly(path) for path in paths]
    with existing(workspace) if workspace else nullcontext() as stored:
        multi_label |= stored.multi_label if stored else any(UNCHECKED in each.table for each in documents)
        texts, known = reader.text_column or (), set(stored.classes if stored else ())
        layout = Layout(reader.shape, texts, reader.label_column, reader.single_labels, known, multi_label, blank_rows)
        return examples_in(documents, layout, store_of(stored) if stored else None), known


def _require_labels(rows: LabelledTexts, labels: Sequence[str], option: str) -> None:
    for label in labels:  # A mistyped one would let its rows in as a class.
        if label.strip() not in rows.names:
            raise OwlError(f"No row has the label “{label}”. Check {option} for spelling and letter case.")


def _require_examples(rows: LabelledTexts, paths: Sequence[Path]) -> None:
    pairs = zip(rows.texts, rows.label_lists, strict=True)
    if not rows.descriptions and all(is_blank(text) or label == "" for text, label in pairs):
        account = " ".join([*rows.how, *rows.report()])
        raise OwlError(
            f"No row of {', '.join(map(str, paths))} has both a text and a class. {account} "
            "Fill in the rows, or name other columns with --text-column and --label-column."
        )


def _first_vectors(rows: LabelledTexts, encoder: str | None, progress: Progress | None) -> Floats | None:
    """Encode a new workspace's examples. If they need another encoder, only download it: `add` will encode them."""
    with Classifier(encoder) as empty:
        if not (preset := encoder_switch(empty, rows.texts, rows.labels)):
            return empty.encoder.encode(rows.texts, progress)
    encoder_for_language(preset)
    return None


def _stop_for(relabelled: Sequence[Conflict], alike: dict[str, str]) -> NoReturn:
    for conflict in relabelled[:_CASES_SHOWN]:
        tell(f"{listed([conflict.text])} is stored under {listed(conflict.labels)}.")
    spellings = f" To read {listed(alike, 3)} as {listed(alike.values(), 3)}, use --merge-labels." if alike else ""
    raise OwlError(
        f"These rows give another class to {counted(len(relabelled), 'stored text')}, so nothing was added. "
        f"Use --move to take the new class, or --keep-stored to keep the old one.{spellings}"
    )


def _tell_alike_labels(alike: dict[str, str], merged: bool) -> None:
    for label, kept in islice(alike.items(), _CASES_SHOWN):
        if merged:
            tell(f"Merged “{label}” into “{kept}”.")
        else:
            warn(differ_only(label, kept))
    if len(alike) > _CASES_SHOWN:
        tell(f"The same goes for {counted(len(alike) - _CASES_SHOWN, 'more label')}.")
    if alike and not merged:
        tell("They are separate classes now. To make each pair one, undo this and add with --merge-labels.")


def _warn_about(report: AddReport, rows: LabelledTexts) -> None:
    votes, tied = votes_in_words(report), {each.text for each in report.ties}
    for text, outcome in votes[:_CASES_SHOWN]:
        warn(f"The rows with {listed([text])} disagree. {outcome}")
    if len(votes) > _CASES_SHOWN:
        tell(f"The rows disagree on {counted(len(votes) - _CASES_SHOWN, 'more text')}.")
    for conflict in [each for each in report.conflicts if each.text not in tied][:_CASES_SHOWN]:
        warn(f"“{conflict.text}” is an example of {quoted(conflict.labels)}.")
    if len(report.conflicts) > 1:
        tell("If a text can have several classes, add again with --multi-label.")
    if count := report.contradicted_sentiments:
        warn(f"These rows contradict {counted(count, 'stored sentiment')}. To take the file's, add again with --move.")
    for label in sorted({*rows.catch_alls} & {*report.new_classes}):
        warn(f"“{label}” is now a class. If it means “none of these”, undo this and add with --not-a-class.")
    for label in sorted({*rows.placeholders} & {*report.new_classes}):
        warn(f"“{label}” is now a class. If its rows have no label yet, undo this and add with --leave-out.")
