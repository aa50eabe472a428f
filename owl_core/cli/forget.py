"""The command that erases everything about one person from a workspace."""

import sys
from typing import Annotated

import typer

from owl_core.cli.console import say, tell
from owl_core.cli.inputs import Commands, Workspace, existing
from owl_core.errors import OwlError
from owl_core.results import Traces
from owl_core.workspace.forgetting import OUT_OF_REACH

commands = Commands()

_SHOWN = 40


@commands.command()
def forget(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A name, an e-mail address or a customer number.")],
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask before erasing.")] = False,
    most: Annotated[bool, typer.Option("--most", help="Go ahead even if most of the workspace would go.")] = False,
    list_all: Annotated[bool, typer.Option("--list", help="List all that would go, and erase nothing.")] = False,
) -> None:
    """Erase everything that contains a text, for good.

    OWL searches the examples, the kept files, the decisions, all names and the history, in any letter case. It shows
    what would go, and asks. This can't be undone. The other rows of a kept file keep their numbers.

    \b
    Examples:
      owl forget support.owl anna.berg@example.com
      owl forget support.owl "Anna Berg" --list
      owl forget support.owl "Anna Berg" --yes
    """
    with existing(workspace) as classifier:
        traces = classifier.traces(text)
        _show(traces, len(traces.found) if list_all else _SHOWN)
        if list_all:
            return
        if traces.is_most and not most:
            raise OwlError(
                "Nothing was erased, because that is most of the workspace. Give a text that only one person has, "
                "such as an e-mail address, or add --most to go ahead."
            )
        if traces and not yes and not _confirmed():
            raise OwlError("Nothing was erased, because it wasn't confirmed. To go ahead, answer “y” or add --yes.")
        # With nothing found, this still compacts the file if an interrupted run has left the text in it.
        if erased := classifier.forget(text, traces, most=most):
            say(f"Erased for good: {erased.counts}.")
    tell(OUT_OF_REACH)


def _show(traces: Traces, limit: int) -> None:
    say(traces.summary)
    for kind, place, excerpt in traces.found[:limit]:
        say(f"  {kind.capitalize()}{place and f' ({place})'}{excerpt and f': {excerpt}'}")
    if rest := len(traces.found[limit:]):
        say(f"  And {rest:,} more, which --list shows.")


def _confirmed() -> bool:
    try:
        return bool(sys.stdin) and typer.confirm("Erase all this for good?", err=True)
    except typer.Abort:  # There is nobody to answer, as in a script.
        tell("")
        return False
