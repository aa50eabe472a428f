"""The command that tells what a change did. It changes nothing."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from owl_core.classifier import Classifier
from owl_core.cli.console import progress_bar, say, tell, warn
from owl_core.cli.groups import with_option_groups
from owl_core.cli.inputs import Reader, TextColumn, Workspace, existing, is_table
from owl_core.cli.outputs import Writer
from owl_core.errors import OwlError
from owl_core.evaluation.evaluating import rows_to_evaluate
from owl_core.review.comparison import REJECTED, Comparison
from owl_core.review.kept_file import KeptFile
from owl_core.tables.choosing import choose_label, choose_texts
from owl_core.tables.labels import class_names, names_in
from owl_core.tables.reading import Document
from owl_core.utils.text import canonical
from owl_core.utils.types import Labels

commands = typer.Typer()

_MOVES_SHOWN, _TEXTS_SHOWN, _TEXT_WIDTH = 20, 2, 100


@commands.command()
@with_option_groups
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
            columns = choose_texts(document.table, text_column or (), classifier, label=label_column).columns
            labels = None
            if label_column:
                column = choose_label(document.table, label_column, columns).columns[0]
                checked = rows_to_evaluate(document, columns, column)
                warn(*checked.report())
                document = checked.document
                labels = _labels(document, column, earlier, later)
            source = document.texts(columns).tolist()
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


def _labels(document: Document, column: str, *views: Classifier) -> list[Labels]:
    cells = document.table[column]
    classes = {label for view in views for label in view.classes}
    if any(view.multi_label for view in views):
        return [names_in(cell, classes) for cell in cells]
    return list(class_names(cells, document.file.origin, classes, single=True))


def _say_moves(found: Comparison) -> None:
    moves = found.moves
    for move in moves[:_MOVES_SHOWN]:
        say()
        say(f"{len(move.rows):>6,}  {move.before or REJECTED} → {move.after or REJECTED}")
        for row in move.rows[:_TEXTS_SHOWN]:
            text = canonical(found.rows["text"][row])
            say(f"{'':8}Row {row + 1}: {text[:_TEXT_WIDTH]}{'…' * (len(text) > _TEXT_WIDTH)}")
    if len(moves) > _MOVES_SHOWN:
        say(f"And {len(moves) - _MOVES_SHOWN:,} smaller moves. --output lists every row.")
