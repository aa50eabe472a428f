"""The commands that classify texts. Only `predict --inbox` changes the workspace's contents."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from owl_core import streaming
from owl_core.classifier import Classifier
from owl_core.cli.console import command, progress_bar, say, tell, tell_if_unchanged, warn
from owl_core.cli.inputs import Commands, Reader, Scheduler, TextColumn, Workspace, existing, settle
from owl_core.cli.outputs import ClassColumns, FillUnsure, Writer
from owl_core.decision.explanation import ClassScore, Explanation, WordEffect
from owl_core.results import OUTCOMES, Sentiment, lacks_sentiment, no_sentiment_in_words, unread_in_words
from owl_core.tables.columns import listed
from owl_core.utils.text import canonical, counted

commands = Commands()

_BAR_WIDTH = 20
_COLUMN_WIDTH, _LINES_OF_A_NEIGHBOUR = 38, 3  # Two columns fit a terminal of 80.
_WORDS_SHOWN = 5
_LEAST_POINTS = 1
_IGNORED_SHOWN, _IGNORED_LENGTH = 8, 76


@commands.command()
def predict(
    workspace: Workspace,
    texts: Annotated[
        Path, typer.Argument(metavar="TEXTS", help="A table or a list of texts, or - for standard input.")
    ],
    reader: Reader,
    writer: Writer,
    text_column: TextColumn = None,
    class_columns: ClassColumns = False,
    fill_unsure: FillUnsure = False,
    inbox: Annotated[bool, typer.Option("--inbox", help="Collect the rejected texts, for `owl discover`.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Classify every row of a file, however long.

    The results are the input columns, then prediction, best_class, probability, rejected and outcome.
    A rejected row has an empty prediction. Its outcome is unsure (one of your classes, but which?) or unknown (none).
    Classes in two levels add parent_class. In a multi-label workspace, prediction has all classes, joined by |.
    With sentiment switched on in `owl settings`, further columns say whether each class is praised or faulted.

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
            file,
            text_column or (),
            keep_rejected=inbox,
            workspace=classifier,
            class_columns=class_columns,
            fill_unsure=fill_unsure,
        )
        _load_sentiment_model(classifier)
        with progress_bar("Classifying") as progress:
            writer.write(run.results(classifier, predictor, progress))
        settle(classifier, run.choice)
        outcomes = ", ".join(f"{run.outcomes[outcome]:,} {outcome}" for outcome in OUTCOMES)
        tell(f"{counted(run.done, 'text')} from {listed(run.text_column)}: {outcomes}. Revision {run.revision}.")
        for preset, count in run.needs_encoder.items():
            warn(f"{unread_in_words(count, preset)} {_how_to_switch(workspace, preset)}")
        if run.without_sentiment:
            warn(no_sentiment_in_words(run.without_sentiment))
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
        _load_sentiment_model(classifier)
        sentiments = classifier.sentiments([text], [explanation.prediction.labels])[0] if classifier.sentiment else {}

    say(f"{explanation.prediction.outcome.capitalize()}. {explanation.reason}")
    if preset := explanation.prediction.needs_encoder:
        say(_how_to_switch(workspace, preset))
    for line in _sentiments(sentiments):
        say(line)
    for line in _evidence(explanation, effects, max(top, len(explanation.prediction.labels))):
        say(line)


def _predictor(scheduler: str | None) -> streaming.Predictor:
    if scheduler is None:
        return streaming.predict
    from owl_core import cluster

    return partial(cluster.predict, scheduler)


def _load_sentiment_model(classifier: Classifier) -> None:
    """Load the model if the switch is on. A workspace that comes from another machine may have to download it."""
    if classifier.sentiment:
        from owl_core.sentiment import load_network

        with progress_bar("Downloading the sentiment model", "bytes") as progress:
            load_network(progress)


def _sentiments(sentiments: Mapping[str, Sentiment]) -> Iterator[str]:
    for label, each in sentiments.items():
        if each.polarity:
            sureness = "checked" if each.checked else f"{each.probability:.0%}"
            yield f"{label}: {each.polarity} ({sureness})" + (f", from “{each.phrase}”" if each.phrase else "")
    if lacks_sentiment(sentiments):
        yield no_sentiment_in_words(1)


def _how_to_switch(workspace: Path, preset: str) -> str:
    return f"To switch: {command('use', workspace, '--encoder', preset)}"


def _evidence(explanation: Explanation, effects: Sequence[WordEffect], top: int) -> Iterator[str]:
    """Yield the lines that show the `top` likeliest classes, the words that matter, and what was ignored."""
    rivals, none = explanation.rivals, explanation.prediction.unknown_probability
    paragraphs = [
        _side_by_side(rivals),
        *map(_class, explanation.scores[len(rivals) : top]),
        [f"{_bar(none)} (none of your classes)"] if explanation.scores else [],
        _words(effects, explanation.prediction.best_label),
        _ignored(explanation),
    ]
    for lines in filter(None, paragraphs):
        yield from ("", *lines)


def _bar(probability: float) -> str:
    return f"{probability:4.0%} [{'#' * round(probability * _BAR_WIDTH):.<{_BAR_WIDTH}}]"


def _class(score: ClassScore) -> list[str]:
    neighbours = (f"     {near.similarity:5.2f}  {near.text}" for near in score.neighbours)
    phrase = [f"     Because of “{canonical(score.phrase)}”"] if score.phrase else []
    return [f"{_bar(score.probability)} {score.label}", *phrase, *neighbours]


def _side_by_side(rivals: Sequence[ClassScore]) -> list[str]:
    rows = zip_longest(*map(_column, rivals), fillvalue="")
    return [f"{left:<{_COLUMN_WIDTH}} | {right}".rstrip() for left, right in rows]


def _column(score: ClassScore) -> list[str]:
    lines = [*textwrap.wrap(score.label, _COLUMN_WIDTH), _bar(score.probability)]
    for near in score.neighbours:
        lines += textwrap.wrap(
            canonical(near.text),
            _COLUMN_WIDTH,
            initial_indent=f"{near.similarity:5.2f} ",
            subsequent_indent=" " * 6,
            max_lines=_LINES_OF_A_NEIGHBOUR,
            placeholder="…",
        )
    return lines


def _words(effects: Sequence[WordEffect], label: str | None) -> list[str]:
    towards, away = _strongest(effects, +1), _strongest(effects, -1)
    if not towards and not away:
        return []
    return [f"Words that pull towards “{label}”: {towards or 'none'}", f"Words that pull away: {away or 'none'}"]


def _strongest(effects: Sequence[WordEffect], sign: int) -> str:
    """List the words that pull hardest in one direction, with their effects in percentage points."""
    ranked = sorted(effects, key=lambda word: -sign * word.effect)[:_WORDS_SHOWN]
    points = [(word.word, 100 * word.effect) for word in ranked]
    return ", ".join(f"{word} ({effect:+.0f})" for word, effect in points if sign * effect >= _LEAST_POINTS)


def _ignored(explanation: Explanation) -> list[str]:
    texts = [canonical(passage.text) for passage in explanation.passages if passage.ignored]
    lines = [textwrap.fill(text, _IGNORED_LENGTH, max_lines=1, placeholder="…") for text in texts[:_IGNORED_SHOWN]]
    if rest := texts[_IGNORED_SHOWN:]:
        lines.append(f"and {counted(len(rest), 'more passage')}")
    return ["Ignored:", *(f"  {line}" for line in lines)] if lines else []
