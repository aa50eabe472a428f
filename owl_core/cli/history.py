"""The commands that list, undo and redo a workspace's changes."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core.cli.console import command, say, say_table, tell, tell_twins
from owl_core.cli.inputs import Workspace, existing
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.workspace.writer import this_user

commands = typer.Typer()

Number = Annotated[int | None, typer.Argument(metavar="[NUMBER]", help="The change, as `owl history` numbers it.")]


@commands.command()
def history(
    workspace: Workspace,
    clear: Annotated[bool, typer.Option("--clear", help="Forget every change, and erase removed texts.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask before clearing.")] = False,
) -> None:
    """List the changes, newest first, as CSV.

    An undone change is listed for as long as `owl redo` can bring something of it back.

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

    With a number, nothing is undone unless that change is the newest. Another user's change needs its number.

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
    """Make an undone change again: by default, the one that was undone last.

    If other changes have been made since, they stay, and a new one brings back the texts that it had added.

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
