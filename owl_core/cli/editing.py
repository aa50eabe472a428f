"""The commands that edit a workspace's classes and settings, and that list, undo and redo its changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core.classifier import Classifier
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
from owl_core.cli.inputs import Commands, Workspace, existing, opened
from owl_core.errors import OwlError
from owl_core.evaluation.threshold import Target
from owl_core.results import Change, share_in_words
from owl_core.utils.text import canonical, counted
from owl_core.workspace.writer import this_user

commands = Commands()

ExistingClass = Annotated[str, typer.Argument(metavar="CLASS", help="An existing class.")]


@commands.command()
def describe(
    workspace: Workspace,
    label: Annotated[str, typer.Argument(metavar="CLASS", help="A new class, or an existing one.")],
    description: Annotated[
        str | None, typer.Argument(metavar="[DESCRIPTION]", help='What it is about, in quotes. "" erases it.')
    ] = None,
) -> None:
    """Describe a class, or add one that has no examples yet.

    A class that has no examples yet is predicted too, but less reliably. If you give no description, the old one stays.

    \b
    Example:
      owl describe support.owl "Opening hours" "When the shop opens or closes"
    """
    with opened(workspace) as classifier:
        with _reported(classifier):
            classifier.describe_class(label, description)
        _show(classifier, label)


@commands.command()
def rename(
    workspace: Workspace,
    label: ExistingClass,
    new_label: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
) -> None:
    """Rename a class.

    \b
    Example:
      owl rename support.owl billing "Fees and invoices"
    """
    with existing(workspace) as classifier, _reported(classifier):
        classifier.rename_class(label, new_label)


@commands.command()
def merge(
    workspace: Workspace,
    labels: Annotated[list[str], typer.Argument(metavar="CLASS...", help="The classes to merge.")],
    into: Annotated[str, typer.Option(metavar="CLASS", help="The class that takes their examples. It may be new.")],
) -> None:
    """Merge classes into one, keeping examples and descriptions.

    \b
    Example:
      owl merge support.owl refunds invoices --into billing
    """
    with existing(workspace) as classifier:
        if missing := [label for label in labels if label not in classifier.class_sizes]:
            raise OwlError(f"There is no class called “{missing[0]}”. `owl classes` lists them.")
        is_new = into not in classifier.class_sizes
        with _reported(classifier):
            classifier.merge_classes(labels, into)
        if is_new:
            tell(f"There was no class called “{into}”, so it is a new one.")
        _show(classifier, into)


@commands.command()
def remove(
    workspace: Workspace,
    label: ExistingClass,
    example: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Remove only this example of it. May be repeated.")
    ] = None,
) -> None:
    """Remove a class with its examples, or only some examples.

    Removing a class's last example removes the class, unless it has a description.
    A text that has no other class leaves the workspace, so it no longer shows what the other classes are not.

    \b
    Examples:
      owl remove support.owl billing
      owl remove support.owl billing --example "Where is my parcel?"
    """
    with existing(workspace) as classifier:
        with _reported(classifier):
            if example:
                classifier.remove_examples(_ids(classifier, label, example))
            else:
                classifier.remove_class(label)
        if example:
            tell_emptied(classifier, [label])
            if label in classifier.class_sizes:
                _show(classifier, label)


@contextmanager
def _reported(classifier: Classifier) -> Iterator[None]:
    """Print the changes that the block makes, or say that it made none."""
    before = classifier.classes
    with classifier.watching() as made:
        yield
    for change in made:
        say(f"Done: {change.description}")
    tell_if_unchanged(made)
    tell_twins(classifier, before)


def _show(classifier: Classifier, label: str) -> None:
    if examples := classifier.class_sizes[label]:
        say(f"“{label}” has {counted(examples, 'example')}.")
    else:
        say(f"“{label}” has no examples yet.")
    if description := classifier.descriptions.get(label):
        say(f"Description: {description}")


def _ids(classifier: Classifier, label: str, texts: Sequence[str]) -> list[int]:
    stored = {canonical(example.text): example.id for example in classifier.examples(label)}
    for text in texts:
        if canonical(text) not in stored:
            raise OwlError(f"“{label}” has no example “{text}”, so nothing was removed. `owl export` lists them.")
    return [stored[canonical(text)] for text in texts]


Number = Annotated[int | None, typer.Argument(metavar="[NUMBER]", help="The change, as `owl history` numbers it.")]


@commands.command()
def history(
    workspace: Workspace,
    clear: Annotated[bool, typer.Option("--clear", help="Forget every change, and erase removed texts.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask before clearing.")] = False,
) -> None:
    """List the changes, newest first, as CSV.

    An undone change stays in the list for as long as `owl redo` can restore any part of it.

    \b
    Examples:
      owl history support.owl
      owl history support.owl --clear --yes
    """
    with existing(workspace) as classifier:
        if clear:
            if not yes:
                typer.confirm("Removed and undone texts will be erased for good. Go on?", abort=True, err=True)
            classifier.clear_history()
            say("The history is cleared.")
            return
        changes = dict.fromkeys(classifier.history, False) | dict.fromkeys(classifier.undone, True)
    rows = [
        (change.id, _local_time(change), change.source, change.user, change.description, changes[change])
        for change in sorted(changes, key=lambda change: -change.id)
    ]
    say_table(pd.DataFrame(rows, columns=["number", "time", "source", "user", "description", "undone"]))
    if not rows:
        tell("The history is empty.")


@commands.command()
def undo(workspace: Workspace, number: Number = None) -> None:
    """Take back the newest change. Run it again to go further.

    With a number, nothing is undone unless that change is the newest. To undo another user's change, give its number.

    \b
    Examples:
      owl undo support.owl
      owl undo support.owl 12
    """
    with existing(workspace) as classifier:
        if not (changes := classifier.history):
            raise OwlError("There is nothing to undo: no change in the history is in effect.")
        _check_meant(workspace, changes[0], number)
        change = classifier.undo(changes[0])
    say(f"Undone: {change.description}")
    tell(f"That was {_origin(change)}. To bring it back: {command('redo', workspace, change.id)}")


@commands.command()
def redo(workspace: Workspace, number: Number = None) -> None:
    """Redo the last undone change, or the one that you name.

    If other changes have been made since, they stay, and only the texts that the undone change added come back.

    \b
    Examples:
      owl redo support.owl
      owl redo support.owl 12
    """
    with existing(workspace) as classifier, classifier.watching() as made:
        wanted = None if number is None else next((each for each in classifier.undone if each.id == number), None)
        if number is not None and not wanted:
            raise OwlError(f"Change {number} can't be redone. For those that can: {command('history', workspace)}")
        before = classifier.classes
        change = classifier.redo(wanted)
        say(f"Done: {made[0].description}" if made else f"Redone: {change.description}")
        tell(f"That was {_origin(change)}.")
        if made:
            tell("Other changes came in between, so only its texts came back, as a new change.")
            tell_twins(classifier, before)


def _check_meant(workspace: Path, newest: Change, number: int | None) -> None:
    """Refuse an undo whose number isn't the newest change's, or that has no number and would hit another user's."""
    if number == newest.id or (number is None and newest.user in ("", this_user())):
        return
    cause = "The newest change is another user's" if number is None else f"Change {number} isn't the newest"
    raise OwlError(
        f"{cause}, so nothing was undone. The newest is {_origin(newest)}: {newest.description}. "
        f"To take that back: {command('undo', workspace, newest.id)}"
    )


def _origin(change: Change) -> str:
    user, source = change.user and f" by {change.user}", change.source and f" through the {change.source}"
    return f"change {change.id}, made{user}{source} at {_local_time(change)}"


def _local_time(change: Change) -> str:
    return change.time.astimezone().isoformat(" ", "seconds")


@commands.command()
def settings(
    workspace: Workspace,
    unknown_share: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help='Texts with no class: few, "about half", most, 0.2, 20% or "not sure".'),
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="P", help="Reject when no class is above this.")] = None,
    precision: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Set the threshold so that this share of the accepted is right: 0.9, 90%."),
    ] = None,
    multi_label: Annotated[
        bool | None,
        typer.Option(
            "--multi-label/--single-label", help="Whether a text can have several classes.", show_default=False
        ),
    ] = None,
    sentiment: Annotated[
        bool | None,
        typer.Option(
            "--sentiment/--no-sentiment",
            help="Whether results say if each class is praised or faulted. The first use downloads a model.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Show a workspace's settings, or change them.

    Saying how many texts have no class corrects the probabilities, so the threshold can usually stay at 0.5.
    If your examples can't show that the precision is reached, nothing is changed.

    \b
    Examples:
      owl settings support.owl
      owl settings support.owl --unknown-share few
      owl settings support.owl --precision 90%
      owl settings support.owl --sentiment
    """
    if precision is not None and threshold is not None:
        raise typer.BadParameter("It sets the threshold, so leave out --threshold.", param_hint="--precision")
    given = [each for each in (precision, threshold, unknown_share, multi_label, sentiment) if each is not None]
    if (multi_label, sentiment) != (None, None) and len(given) > 1:  # One `owl undo` takes back a whole command.
        raise typer.BadParameter("Switch first, and change the other settings after that.")
    wanted = None if precision is None else _fraction(precision)
    with existing(workspace) as classifier:
        target = None if wanted is None else _supported_target(classifier, wanted, unknown_share)
        if target:
            threshold = target.threshold
        values: dict[str, float | str | None] = {"unknown_share": unknown_share, "threshold": threshold}
        asked = {name: value for name, value in values.items() if value is not None}
        if given:
            with classifier.watching() as made:
                if multi_label is not None:
                    classifier.multi_label = multi_label
                elif sentiment is not None:
                    with progress_bar("Downloading the sentiment model", "bytes") as progress:
                        classifier.use_sentiment(sentiment, progress=progress)
                else:
                    classifier.change_settings(**asked)
            tell_if_unchanged(made)
        say(f"Encoder: {classifier.encoder.name}")
        say(f"Texts with no class: {share_in_words(classifier.unknown_share)}")
        say(f"Threshold: {classifier.threshold:g}")
        if classifier.multi_label or multi_label is not None:
            say(f"Classes for a text: {'several' if classifier.multi_label else 'one'}")
        if classifier.sentiment or sentiment is not None:
            say(f"Sentiment: {'on' if classifier.sentiment else 'off'}")
        if target:
            say(target.summary)
            say("Right among the accepted texts of each class:")
            for each in target.by_class:
                say(f"  {each.label}: {each.in_words}")


def _fraction(precision: str) -> float:
    words = precision.strip()
    with suppress(ValueError):
        if 0 < (share := float(words[:-1]) / 100 if words.endswith("%") else float(words)) < 1:
            return share
    raise typer.BadParameter("Give a share above 0 and below 1, such as 0.9 or 90%.", param_hint="--precision")


def _supported_target(classifier: Classifier, precision: float, unknown_share: str | None) -> Target:
    if unknown_share is not None:  # Try it on a copy, since nothing may be saved if the precision is out of reach.
        with Classifier.from_bytes(classifier.to_bytes()) as trial:
            trial.unknown_share = unknown_share
            return _supported_target(trial, precision, None)
    with progress_bar("Testing the examples") as progress:
        target = classifier.held_out(progress=progress).target(precision)
    if not target.supported:
        raise OwlError(f"{target.summary} Nothing was changed.")
    return target
