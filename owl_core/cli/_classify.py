"""The commands that classify texts. They never change the workspace."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core import tables
from owl_core._text import counted
from owl_core.cli._console import progress_bar, say, say_table, tell
from owl_core.cli._inputs import TextColumn, Workspace, check_output, existing, read

commands = typer.Typer()

_BAR_WIDTH = 20


@commands.command()
def predict(
    workspace: Workspace,
    texts: Annotated[Path, typer.Argument(metavar="TEXTS.csv", help="One text a row. Other columns are kept.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="Write here, ready for a spreadsheet.")
    ] = None,
    text_column: TextColumn = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Keep --output exact: no byte order mark, no guard against formulas.")
    ] = False,
) -> None:
    """Classify every row of a file.

    The results are CSV: the input columns, then prediction, best_class, probability and rejected.
    A rejected row has an empty prediction.

    \b
    Examples:
      owl predict support.owl tickets.csv
      owl predict support.owl tickets.csv --text-column Body --output results.csv
    """
    if output:
        output = output.expanduser()
        check_output(output, workspace, texts)
    with existing(workspace) as classifier, progress_bar("Classifying") as progress:
        table = read(texts)
        text_column = tables.text_column(table, text_column)
        predictions = classifier.predict(table[text_column], progress=progress)

    results = tables.with_predictions(table, predictions)
    if output:
        tables.write_csv(results, output, verbatim)
    else:
        say_table(results)
    rejected = sum(prediction.rejected for prediction in predictions)
    accepted = len(predictions) - rejected
    tell(f"{counted(len(predictions), 'text')} from “{text_column}”: {accepted:,} accepted, {rejected:,} rejected.")


@commands.command()
def explain(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, in quotes.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the likeliest classes to show.")] = 3,
) -> None:
    """Show why one text is accepted or rejected.

    Each class has its probability, and below it its nearest examples with their similarities.

    \b
    Examples:
      owl explain support.owl "I was charged twice"
      owl explain support.owl --top 10 -- "-50% off, but not for me?"
    """
    with existing(workspace) as classifier:
        explanation = classifier.explain(text)

    say(explanation.reason)
    for score in explanation.scores[:top]:
        bar = "#" * round(score.probability * _BAR_WIDTH)
        say()
        say(f"{score.probability:4.0%} [{bar:.<{_BAR_WIDTH}}] {score.label}")
        for neighbour in score.neighbours:
            say(f"     {neighbour.similarity:5.2f}  {neighbour.text}")
