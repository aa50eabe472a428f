"""The commands that check how good a workspace's classes are. They never change the workspace."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from owl_core._atomic import write_whole
from owl_core._text import counted
from owl_core.classifier import Classifier
from owl_core.cli._console import progress_bar, say, tell, warn
from owl_core.cli._inputs import (
    Encoding,
    Header,
    InputFormat,
    LabelColumn,
    Sheet,
    TextColumn,
    Workspace,
    check_report,
    existing,
    read,
)
from owl_core.evaluation import wording
from owl_core.evaluation.report import Evaluation
from owl_core.results import checked_threshold
from owl_core.review.evaluating import column_of_classes
from owl_core.tables import columns
from owl_core.tables.names import listed
from owl_core.tables.reading import Document, Reading

commands = typer.Typer()

_MISTAKES_SHOWN = 10


@commands.command()
def evaluate(
    workspace: Workspace,
    labelled: Annotated[
        Path | None, typer.Argument(metavar="[LABELLED]", help="One text and its right label a row.")
    ] = None,
    hide: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="With no file, treat it as unknown. May be repeated.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="T", help="Try this one, not the workspace's.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report that opens offline.")] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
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
    if threshold is not None:
        checked_threshold(threshold)
    if report:
        report = report.expanduser()
        check_report(report, *filter(None, [workspace, labelled]))
    with existing(workspace) as classifier:
        if labelled:
            document = read(labelled, Reading(format=input_format, sheet=sheet, encoding=encoding, header=header))
            evaluation = _on_file(classifier, document, text_column, label_column)
        else:
            with progress_bar("Leaving examples out", unit="rounds") as progress:
                evaluation = classifier.evaluate_hiding(hide or [], progress=progress)
    if threshold is not None:
        evaluation = evaluation.at(threshold)

    if report:
        from owl_core.charts import evaluation_page  # Imported here, so that the other commands don't load Plotly.

        title = f"{workspace.stem} on {labelled.name if labelled else 'its own examples'}"
        write_whole(report, evaluation_page(evaluation, title).encode())
        tell(f"Wrote {report}.")
    _say_evaluation(evaluation)


@commands.command()
def health(workspace: Workspace) -> None:
    """Find weak classes, confused pairs and doubtful examples.

    It needs no test file: each example is classified as if it were new. The workbench's Class health page has
    a button for each remedy.

    \b
    Example:
      owl health support.owl
    """
    with existing(workspace) as classifier, progress_bar("Leaving examples out", unit="rounds") as progress:
        found = classifier.health(progress=progress)

    say(found.summary)
    _say_section(
        "Recall, weakest first:",
        (f"{wording.percent(each.recall):>4}  {each.label} ({each.right} of {each.tested})" for each in found.classes),
    )
    _say_section("Confused pairs. Merge them, or move the examples:", (each.summary for each in found.confusions))
    _say_section(
        "Examples that look mislabelled. Move or remove them:",
        (f"{each.summary} {each.example.text}" for each in found.suspects),
    )
    _say_section(
        "Conflicting duplicates. Keep one copy:",
        (f"{' · '.join(copy.label for copy in copies)}: {copies[0].text}" for copies in found.duplicates),
    )
    _say_section("Classes that need more examples:", (each.summary for each in found.needing_examples))


def _on_file(classifier: Classifier, document: Document, texts: list[str] | None, labels: str | None) -> Evaluation:
    table = document.table
    texts = columns.text_columns(table, texts)
    labels = labels or column_of_classes(table.drop(columns=texts), None, classifier.classes)
    labels = columns.label_column(table, labels, texts)
    tell(f"Read texts from {listed(texts)} and labels from “{labels}”.")
    with progress_bar("Classifying") as progress:
        return classifier.evaluate(
            document.texts(texts).tolist(), table[labels].str.strip().tolist(), progress=progress
        )


def _say_evaluation(evaluation: Evaluation) -> None:
    for note in evaluation.notes:
        warn(note)
    say(wording.scope(evaluation))
    say()
    for figure in wording.figures(evaluation):
        say(f"{figure.name:<20}{figure.value:>5}  {figure.meaning}")
    mistakes = wording.mistakes(evaluation)
    cut = f", of which the {_MISTAKES_SHOWN} surest" if len(mistakes) > _MISTAKES_SHOWN else ""
    _say_section(
        f"{counted(len(mistakes), 'mistake')}{cut}:",
        (
            f"{kind}. Should be {truth}; closest is {closest or 'none'}, at {chance:.0%}: {text}"
            for kind, text, truth, closest, chance in mistakes.head(_MISTAKES_SHOWN).itertuples(index=False)
        ),
    )


def _say_section(heading: str, lines: Iterable[str]) -> None:
    """Print lines under a heading, or nothing if there are none."""
    if indented := [f"  {line}" for line in lines]:
        for line in ["", heading, *indented]:
            say(line)
