"""The command that shows and changes how readily a workspace rejects."""

from typing import Annotated

import typer

from owl_core.cli._console import say
from owl_core.cli._inputs import Workspace, existing
from owl_core.results import share_in_words

commands = typer.Typer()


@commands.command()
def settings(
    workspace: Workspace,
    unknown_share: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help='Texts with no class: few, "about half", most, 0.2, 20% or "not sure".'),
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="P", help="Reject when no class is above this.")] = None,
) -> None:
    """Show a workspace's settings, or change them.

    Saying how many texts have no class corrects the probabilities, so the threshold can usually stay at 0.5.

    \b
    Examples:
      owl settings support.owl
      owl settings support.owl --unknown-share few
    """
    with existing(workspace) as classifier:
        if unknown_share is not None:
            classifier.unknown_share = unknown_share
        if threshold is not None:
            classifier.threshold = threshold
        say(f"Encoder: {classifier.encoder.name}")
        say(f"Texts with no class: {share_in_words(classifier.unknown_share)}")
        say(f"Threshold: {classifier.threshold:g}")
