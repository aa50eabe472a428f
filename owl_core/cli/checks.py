"""The commands that measure a workspace: `evaluate`, `health` and `compare`. They never change its contents."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from owl_core.classifier import Classifier, store_of
from owl_core.cli.console import progress_bar, say, tell, warn
from owl_core.cli.inputs import (
    Commands,
    LabelColumn,
    Reader,
    SingleLabels,
    TextColumn,
    Workspace,
    existing,
    is_table,
    settle,
)
from owl_core.cli.outputs import Writer, check_report
from owl_core.errors import OwlError
from owl_core.evaluation import wording
from owl_core.evaluation.evaluating import LabelledFile
from owl_core.evaluation.evaluation import Evaluation
from owl_core.results import validated_threshold
from owl_core.review.comparison import REJECTED, Comparison
from owl_core.review.kept_file import KeptFile
from owl_core.tables.choosing import choose_label, choose_texts
from owl_core.tables.columns import listed
from owl_core.tables.labels import class_names, names_in
from owl_core.tables.reading import Document
from owl_core.utils.files import write_whole
from owl_core.utils.text import canonical, counted, shortened
from owl_core.utils.types import Labels

commands = Commands()

_MISTAKES_SHOWN, _LABELS_SHOWN, _FINDINGS_SHOWN = 10, 20, 20
_MOVES_SHOWN, _TEXTS_SHOWN, _TEXT_WIDTH = 20, 2, 100


@commands.command()
def evaluate(
    workspace: Workspace,
    reader: Reader,
    labelled: Annotated[
        Path | None, typer.Argument(metavar="[LABELLED]", help="One text and its right label a row.")
    ] = None,
    hide: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="With no file, treat it as unknown. May be repeated.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="T", help="Try this one, not the workspace's.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report that opens offline.")] = None,
    merge_labels: Annotated[
        bool, typer.Option("--merge-labels", help="Count a label such as “Late-Delivery” as the class “late delivery”.")
    ] = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    single_labels: SingleLabels = False,
) -> None:
    """Measure the answers on a labelled file, or on the workspace's own examples.

    A text whose label is empty, or no class of the workspace, should be rejected. With no file, each example is
    classified as if it were new, and those of the hidden classes should be rejected.

    \b
    Examples:
      owl evaluate support.owl checked.csv --report report.html
      owl evaluate support.owl checked.csv --label-column expected --threshold 0.7
      owl evaluate support.owl --hide "App crash" --hide "Invoice copy"
    """
    if labelled and hide:
        raise typer.BadParameter("Give either a labelled file or --hide.")
    if merge_labels and not labelled:
        raise typer.BadParameter("--merge-labels is for a file's labels. Give a labelled file.")
    if threshold is not None:
        validated_threshold(threshold)
    if report:
        report = report.expanduser()
        check_report(report, workspace, labelled)
    with existing(workspace) as classifier:
        if labelled:
            evaluation = _on_file(classifier, reader.read(labelled), text_column or [], label_column, single_labels)
        else:
            with progress_bar("Leaving examples out", unit="rounds") as progress:
                evaluation = classifier.evaluate_hiding(hide or [], progress=progress)
    if threshold is not None:
        evaluation = evaluation.at(threshold)
    if merge_labels:
        evaluation = evaluation.merged()

    if report:
        from owl_core.charts import evaluation_page  # Imported here, so that the other commands don't load Plotly.

        title = f"{workspace.stem} on {labelled.name if labelled else 'its own examples'}"
        write_whole(report, evaluation_page(evaluation, title).encode())
        tell(f"Wrote {report}.")
    _say_evaluation(evaluation)


@commands.command()
def health(
    workspace: Workspace,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every finding, not the first {_FINDINGS_SHOWN} of each kind.")
    ] = False,
) -> None:
    """Find weak classes, confused pairs and doubtful examples.

    It needs no test file: each example is classified as if it were new. The workbench's Check page has
    a button for each remedy.

    \b
    Example:
      owl health support.owl
    """
    with existing(workspace) as classifier, progress_bar("Leaving examples out", unit="rounds") as progress:
        found = classifier.health(progress=progress)

    def findings(heading: str, lines: list[str]) -> None:
        if not everything and (rest := len(lines) - _FINDINGS_SHOWN) > 0:
            lines = [*lines[:_FINDINGS_SHOWN], f"And {rest:,} more, which --all lists."]
        _say_section(heading, lines)

    say(found.summary)
    findings("Confused pairs. Merge them, or move the examples:", [each.summary for each in found.confusions])
    _say_section(
        "Recall, weakest first:",
        (f"{wording.percent(each.recall):>4}  {each.label} ({each.right} of {each.tested})" for each in found.classes),
    )
    findings(
        "Examples that look mislabelled, the surest first. Move or remove them:",
        [f"{each.summary} {canonical(each.example.text)}" for each in found.suspects],
    )
    findings(
        "Labels that look wrong. Take them off:",
        [f"{each.summary} {canonical(each.example.text)}" for each in found.wrong_labels],
    )
    findings(
        "Labels that look missing. Add them:",
        [f"{each.summary} {canonical(each.text)}" for each in found.missing_labels],
    )
    findings(
        "Conflicting duplicates. Keep one copy:",
        [f"{' · '.join(copy.label for copy in each)}: {canonical(each[0].text)}" for each in found.duplicates],
    )
    findings("Classes that need more examples:", [each.summary for each in found.needing_examples])


def _on_file(
    classifier: Classifier, document: Document, text_columns: list[str], label_column: str | None, single: bool
) -> Evaluation:
    table, store = document.table, store_of(classifier)
    texts = choose_texts(table, text_columns, store, labelled=True, label=label_column)
    label = choose_label(table, label_column, texts.columns, store, answering=classifier.classes)
    file, state = LabelledFile(document, texts.columns, label.columns[0]), store.snapshot()
    warn(*file.notes)
    labels = file.labels(state, single)
    tell(f"Read texts from {listed(texts.columns)} and labels from “{label.columns[0]}”.")
    with progress_bar("Classifying") as progress:
        evaluation = file.evaluate(state, labels, progress=progress)
    settle(classifier, texts, label)
    return evaluation


def _say_evaluation(evaluation: Evaluation) -> None:
    warn(*evaluation.notes)
    if evaluation.near_misses:
        tell("To count each such label as its class, run this again with --merge-labels.")
    say(wording.scope(evaluation))
    say()
    for figure in wording.figures(evaluation):
        say(f"{figure.name:<20}{figure.value:>5}  {figure.meaning}")
    say(wording.macro_scope(evaluation))
    if evaluation.has_levels:
        top = evaluation.rolled_up()
        _say_classes(wording.top_level(top), top)
    _say_classes("Each class, weakest first:", evaluation)
    _say_unknown_labels(evaluation)
    mistakes = wording.mistakes(evaluation)
    cut = f", of which the {_MISTAKES_SHOWN} surest" if len(mistakes) > _MISTAKES_SHOWN else ""
    _say_section(
        f"{counted(len(mistakes), 'mistake')}{cut}:",
        map(wording.mistake_in_words, mistakes.head(_MISTAKES_SHOWN).to_dict("records")),
    )


def _say_classes(heading: str, evaluation: Evaluation) -> None:
    classes = wording.by_class_in_words(evaluation)
    _say_section(
        heading,
        (
            f"{precision:>9}  {recall:>6}  {f1:>5}  {texts:>7}  {label}"
            for label, texts, precision, recall, f1 in [list(classes), *classes.to_numpy().tolist()]
        ),
    )


def _say_unknown_labels(evaluation: Evaluation) -> None:
    labels = wording.unknown_labels(evaluation)
    cut = f", the first {_LABELS_SHOWN} of {len(labels):,}" if len(labels) > _LABELS_SHOWN else ""
    lines = []
    for row in labels.head(_LABELS_SHOWN).to_dict("records"):
        near = f", a near miss of “{name}”" if (name := row.get("Near miss of")) else ""
        lines.append(f"{row['Label']}{near}: {counted(row['Texts'], 'text')} ({row['Where']})")
    _say_section(f"Labels that count as unknown{cut}:", lines)


def _say_section(heading: str, lines: Iterable[str]) -> None:
    """Print lines under a heading, or nothing if there are none."""
    if indented := [f"  {line}" for line in lines]:
        for line in ["", heading, *indented]:
            say(line)


@commands.command()
def compare(
    workspace: Workspace,
    rows: Annotated[str, typer.Argument(metavar="ROWS", help="A kept file's name, a table, or - for standard input.")],
    reader: Reader,
    writer: Writer,
    change: Annotated[int | None, typer.Option(metavar="NUMBER", help="One change, from `owl history`.")] = None,
    before: Annotated[int | None, typer.Option(metavar="REVISION", help="The earlier point of the history.")] = None,
    after: Annotated[int | None, typer.Option(metavar="REVISION", help="The later point. By default, now.")] = None,
    against: Annotated[Path | None, typer.Option(metavar="OTHER.owl", help="Take this workspace as before.")] = None,
    text_column: TextColumn = None,
    label_column: Annotated[str | None, typer.Option(metavar="NAME", help="A table's right classes, if any.")] = None,
) -> None:
    """Tell which rows a change moved, and whether checked rows got better or worse.

    By default it is the newest change. With --output or --output-format, every row that moved is written out.

    \b
    Examples:
      owl compare support.owl tickets.csv
      owl compare support.owl tickets.csv --before 1 --output moved.xlsx
      owl compare support.owl checked.csv --against old.owl --label-column label
    """
    if change is not None and (before, after, against) != (None, None, None):
        raise typer.BadParameter("Give either --change, or --before, --after and --against.")
    as_table = bool(writer.output or writer.output_format)
    writer.check(workspace, Path(rows), against)
    with ExitStack() as stack:
        classifier = stack.enter_context(existing(workspace))
        if against:
            later, earlier = classifier.frozen(after), stack.enter_context(existing(against)).frozen(before)
        else:
            if before is None:
                after = _change(classifier, after if change is None else change)
            later = classifier.frozen(after)
            earlier = classifier.frozen(later.revision - 1 if before is None else before)
        source: KeptFile | list[str]
        if is_table(rows, classifier):
            document = reader.read(Path(rows))
            columns = choose_texts(document.table, text_column or (), store_of(classifier), label=label_column).columns
            if label_column:
                file = LabelledFile(document, columns, choose_label(document.table, label_column, columns).columns[0])
                warn(*file.notes)
                source, labels = file.texts.tolist(), _labels(file, earlier, later)
            else:
                source, labels = document.texts(columns).tolist(), None
        elif text_column or label_column:
            raise typer.BadParameter("A kept file has its own texts and checks. Name no column, or give a table.")
        else:
            source, labels = classifier.files[rows], None
        with progress_bar("Comparing") as progress:
            found = later.compare(earlier, source, labels, progress=progress)

    first, second = found.revisions
    show = tell if as_table else say
    show(f"From {(against or workspace).name} at revision {first} to {workspace.name} at revision {second}.")
    show(found.summary)
    if as_table:
        writer.write(found.moved)
    else:
        _say_moves(found)


def _change(classifier: Classifier, number: int | None) -> int:
    """Return the revision that a change made, by default the newest."""
    changes = {each.id: each for each in classifier.history}
    if not changes:
        raise OwlError("The history has no change to look at. To compare two workspaces, give --against OTHER.owl.")
    if (number := max(changes) if number is None else number) not in changes:
        raise OwlError(f"No change in effect has the number {number}. `owl history` lists them.")
    tell(f"Change {number}: {changes[number].description}")
    return number


def _labels(file: LabelledFile, *views: Classifier) -> list[Labels]:
    classes = {label for view in views for label in view.classes}
    if any(view.multi_label for view in views):
        return [names_in(cell, classes) for cell in file.cells]
    return list(class_names(file.cells, file.origin, classes, single=True))


def _say_moves(found: Comparison) -> None:
    moves = found.moves
    for move in moves[:_MOVES_SHOWN]:
        say()
        say(f"{len(move.rows):>6,}  {move.before or REJECTED} → {move.after or REJECTED}")
        for row in move.rows[:_TEXTS_SHOWN]:
            text = canonical(found.rows["text"][row])
            say(f"{'':8}Row {row + 1}: {shortened(text, _TEXT_WIDTH)}")
    if len(moves) > _MOVES_SHOWN:
        say(f"And {len(moves) - _MOVES_SHOWN:,} smaller moves. --output lists every row.")
