"""The commands that classify texts. Only `predict --inbox` changes the workspace."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from owl_core import streaming
from owl_core._text import counted
from owl_core.cli._console import progress_bar, say, tell
from owl_core.cli._inputs import Encoding, Header, InputFormat, Sheet, TextColumn, Workspace, existing, read_in_chunks
from owl_core.cli._options import Scheduler
from owl_core.cli._outputs import Output, OutputFormat, Verbatim, check_room, checked_output, deliver_chunks
from owl_core.explanation import WordEffect
from owl_core.tables.names import listed
from owl_core.tables.reading import Reading

commands = typer.Typer()

_BAR_WIDTH = 20
_WORDS_SHOWN = 5
_LEAST_POINTS = 1


@commands.command()
def predict(
    workspace: Workspace,
    texts: Annotated[
        Path, typer.Argument(metavar="TEXTS", help="A table or a list of texts, or - for standard input.")
    ],
    output: Output = None,
    text_column: TextColumn = None,
    verbatim: Verbatim = False,
    inbox: Annotated[bool, typer.Option("--inbox", help="Collect the rejected texts, for `owl discover`.")] = False,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    output_format: OutputFormat = None,
    scheduler: Scheduler = None,
) -> None:
    """Classify every row of a file, however long.

    The results are the input columns, then prediction, best_class, probability and rejected.
    A rejected row has an empty prediction.

    \b
    Examples:
      owl predict support.owl tickets.csv
      owl predict support.owl tickets.xlsx --text-column Subject --text-column Body --output results.xlsx
      owl predict support.owl tickets.csv --inbox
      owl predict support.owl tickets.parquet --output results.parquet
      owl predict support.owl - --output-format jsonl < tickets.jsonl
    """
    output = checked_output(output, workspace, texts)
    predictor = _predictor(scheduler)
    reading = Reading(format=input_format, sheet=sheet, encoding=encoding, header=header)
    with existing(workspace) as classifier, read_in_chunks(texts, reading) as file:
        check_room(file.rows, output, output_format)
        run = streaming.Run(file, text_column or (), keep_rejected=inbox)
        with progress_bar("Classifying") as progress:
            deliver_chunks(run.results(classifier, predictor, progress), output, verbatim, output_format)
        accepted, columns = run.done - run.rejected, listed(run.text_column)
        tell(f"{counted(run.done, 'text')} from {columns}: {accepted:,} accepted, {run.rejected:,} rejected.")
        if inbox:
            with progress_bar("Collecting") as progress:
                collected = run.collect(classifier, progress)
            tell(f"{counted(collected, 'new text')} in the inbox. To group them: owl discover {workspace}")


@commands.command()
def explain(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, in quotes.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the likeliest classes to show.")] = 3,
) -> None:
    """Show why one text is accepted or rejected.

    Each class has its probability, and below it its nearest examples with their similarities.
    Last come the words that pull towards the likeliest class and away, with the points that each is worth.

    \b
    Examples:
      owl explain support.owl "I was charged twice"
      owl explain support.owl --top 10 -- "-50% off, but not for me?"
    """
    with existing(workspace) as classifier:
        explanation = classifier.explain(text)
        effects = classifier.word_effects(text)

    say(explanation.reason)
    for score in explanation.scores[:top]:
        bar = "#" * round(score.probability * _BAR_WIDTH)
        say()
        say(f"{score.probability:4.0%} [{bar:.<{_BAR_WIDTH}}] {score.label}")
        for neighbour in score.neighbours:
            say(f"     {neighbour.similarity:5.2f}  {neighbour.text}")
    towards, away = _strongest(effects, +1), _strongest(effects, -1)
    if towards or away:
        say()
        say(f"Words that pull towards “{explanation.prediction.best_label}”: {towards or 'none'}")
        say(f"Words that pull away: {away or 'none'}")


def _predictor(scheduler: str | None) -> streaming.Predictor:
    if scheduler is None:
        return streaming.predict
    from owl_core import cluster

    return partial(cluster.predict, scheduler)


def _strongest(effects: Sequence[WordEffect], sign: int) -> str:
    """List the words that pull hardest in one direction, with their effects in percentage points."""
    ranked = sorted(effects, key=lambda word: -sign * word.effect)[:_WORDS_SHOWN]
    points = [(word.word, 100 * word.effect) for word in ranked]
    return ", ".join(f"{word} ({effect:+.0f})" for word, effect in points if sign * effect >= _LEAST_POINTS)
