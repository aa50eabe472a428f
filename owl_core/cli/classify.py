"""The commands that classify texts. Only `predict --inbox` changes the workspace's contents."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from owl_core import streaming
from owl_core.cli import evidence
from owl_core.cli.console import command, progress_bar, say, tell, tell_if_unchanged, warn
from owl_core.cli.groups import with_option_groups
from owl_core.cli.inputs import Reader, TextColumn, Workspace, existing, settle
from owl_core.cli.options import Scheduler
from owl_core.cli.outputs import ClassColumns, Writer
from owl_core.results import OUTCOMES, unread_in_words
from owl_core.tables.columns import listed
from owl_core.utils.text import counted

commands = typer.Typer()


@commands.command()
@with_option_groups
def predict(
    workspace: Workspace,
    texts: Annotated[
        Path, typer.Argument(metavar="TEXTS", help="A table or a list of texts, or - for standard input.")
    ],
    reader: Reader,
    writer: Writer,
    text_column: TextColumn = None,
    class_columns: ClassColumns = False,
    inbox: Annotated[bool, typer.Option("--inbox", help="Collect the rejected texts, for `owl discover`.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Classify every row of a file, however long.

    The results are the input columns, then prediction, best_class, probability, rejected and outcome.
    A rejected row has an empty prediction. Its outcome is unsure (one of your classes, but which?) or unknown (none).
    Classes in two levels add parent_class. In a multi-label workspace, prediction has all classes, joined by |.

    \b
    Examples:
      owl predict support.owl tickets.csv
      owl predict support.owl tickets.xlsx --text-column Problem --text-column Notes --output results.xlsx
      owl predict support.owl tickets.csv --inbox
      owl predict support.owl tickets.parquet --output results.parquet
      owl predict support.owl - --output-format jsonl < tickets.jsonl
    """
    writer.check(workspace, texts)
    predictor = _predictor(scheduler)
    with existing(workspace) as classifier, reader.read_in_chunks(texts) as file:
        writer.check_room(file.rows)
        run = streaming.Run(
            file, text_column or (), keep_rejected=inbox, workspace=classifier, class_columns=class_columns
        )
        with progress_bar("Classifying") as progress:
            writer.write(run.results(classifier, predictor, progress))
        settle(classifier, run.choice)
        outcomes = ", ".join(f"{run.outcomes[outcome]:,} {outcome}" for outcome in OUTCOMES)
        tell(f"{counted(run.done, 'text')} from {listed(run.text_column)}: {outcomes}. Revision {run.revision}.")
        for preset, count in run.needs_encoder.items():
            warn(f"{unread_in_words(count, preset)} {_how_to_switch(workspace, preset)}")
        if inbox:
            with progress_bar("Collecting") as progress, classifier.watching() as made:
                collected = run.collect(classifier, progress)
            advice = f" To group them: {command('discover', workspace)}" if collected else ""
            tell(f"{counted(collected, 'new text')} in the inbox.{advice}")
            tell_if_unchanged(made)


@commands.command()
def explain(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, in quotes.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the likeliest classes to show.")] = 3,
) -> None:
    """Show why one text is accepted, unsure or unknown.

    Each class has its probability, and below it its nearest examples with their similarities.
    For an unsure text, the two likeliest stand side by side. Then come the words that pull towards the likeliest
    class and away, with the points that each is worth, and whatever was ignored, such as a signature.

    \b
    Examples:
      owl explain support.owl "I was charged twice"
      owl explain support.owl --top 10 -- "-50% off, but not for me?"
    """
    with existing(workspace) as classifier:
        explanation = classifier.explain(text)
        effects = classifier.word_effects(text)

    say(f"{explanation.prediction.outcome.capitalize()}. {explanation.reason}")
    if preset := explanation.prediction.needs_encoder:
        say(_how_to_switch(workspace, preset))
    for line in evidence.lines(explanation, effects, max(top, len(explanation.prediction.labels))):
        say(line)


def _predictor(scheduler: str | None) -> streaming.Predictor:
    if scheduler is None:
        return streaming.predict
    from owl_core import cluster

    return partial(cluster.predict, scheduler)


def _how_to_switch(workspace: Path, preset: str) -> str:
    return f"To switch: {command('use', workspace, '--encoder', preset)}"
