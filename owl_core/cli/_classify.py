"""The commands that classify texts. Only `predict --inbox` changes the workspace."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from owl_core import tables
from owl_core._text import counted
from owl_core.cli._console import progress_bar, say, tell
from owl_core.cli._inputs import TextColumn, Workspace, existing, read
from owl_core.cli._outputs import Output, Verbatim, checked_output, deliver
from owl_core.explanation import WordEffect

commands = typer.Typer()

_BAR_WIDTH = 20
_WORDS_SHOWN = 5
_LEAST_POINTS = 1


@commands.command()
def predict(
    workspace: Workspace,
    texts: Annotated[Path, typer.Argument(metavar="TEXTS.csv", help="One text a row. Other columns are kept.")],
    output: Output = None,
    text_column: TextColumn = None,
    verbatim: Verbatim = False,
    inbox: Annotated[bool, typer.Option("--inbox", help="Collect the rejected texts, for `owl discover`.")] = False,
) -> None:
    """Classify every row of a file.

    The results are CSV: the input columns, then prediction, best_class, probability and rejected.
    A rejected row has an empty prediction.

    \b
    Examples:
      owl predict support.owl tickets.csv
      owl predict support.owl tickets.csv --text-column Body --output results.csv
      owl predict support.owl tickets.csv --inbox
    """
    output = checked_output(output, workspace, texts)
    with existing(workspace) as classifier, progress_bar("Classifying") as progress:
        table = read(texts)
        text_column = tables.text_column(table, text_column)
        vectors = classifier.encoder.encode(table[text_column].tolist(), progress)
        predictions = classifier.predict(table[text_column], vectors)
        collected = classifier.collect(table[text_column], vectors) if inbox else 0

    deliver(tables.with_predictions(table, predictions), output, verbatim)
    rejected = sum(prediction.rejected for prediction in predictions)
    accepted = len(predictions) - rejected
    tell(f"{counted(len(predictions), 'text')} from “{text_column}”: {accepted:,} accepted, {rejected:,} rejected.")
    if inbox:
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


def _strongest(effects: Sequence[WordEffect], sign: int) -> str:
    """List the words that pull hardest in one direction, with their effects in percentage points."""
    ranked = sorted(effects, key=lambda word: -sign * word.effect)[:_WORDS_SHOWN]
    points = [(word.word, 100 * word.effect) for word in ranked]
    return ", ".join(f"{word} ({effect:+.0f})" for word, effect in points if sign * effect >= _LEAST_POINTS)
