"""The command that shows and changes how readily a workspace rejects."""

from contextlib import suppress
from typing import Annotated

import typer

from owl_core.classifier import Classifier
from owl_core.cli.console import progress_bar, say, tell_if_unchanged
from owl_core.cli.inputs import Workspace, existing
from owl_core.errors import OwlError
from owl_core.evaluation.threshold import Target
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
) -> None:
    """Show a workspace's settings, or change them.

    Saying how many texts have no class corrects the probabilities, so the threshold can usually stay at 0.5.
    If your examples can't support a precision, nothing is changed.

    \b
    Examples:
      owl settings support.owl
      owl settings support.owl --unknown-share few
      owl settings support.owl --precision 90%
    """
    if precision is not None and threshold is not None:
        raise typer.BadParameter("It sets the threshold, so leave out --threshold.", param_hint="--precision")
    if multi_label is not None and (precision, threshold, unknown_share) != (None, None, None):
        raise typer.BadParameter("Switch first, and change the other settings after that.")
    wanted = None if precision is None else _fraction(precision)
    with existing(workspace) as classifier:
        target = None if wanted is None else _supported_target(classifier, wanted, unknown_share)
        if target:
            threshold = target.threshold
        given: dict[str, float | str | None] = {"unknown_share": unknown_share, "threshold": threshold}
        asked = {name: value for name, value in given.items() if value is not None}
        if asked or multi_label is not None:
            with classifier.watching() as made:
                if multi_label is None:
                    classifier.change_settings(**asked)
                else:
                    classifier.multi_label = multi_label
            tell_if_unchanged(made)
        say(f"Encoder: {classifier.encoder.name}")
        say(f"Texts with no class: {share_in_words(classifier.unknown_share)}")
        say(f"Threshold: {classifier.threshold:g}")
        if classifier.multi_label or multi_label is not None:
            say(f"Classes for a text: {'several' if classifier.multi_label else 'one'}")
        if target:
            say(target.summary)


def _fraction(precision: str) -> float:
    words = precision.strip()
    with suppress(ValueError):
        if 0 < (share := float(words[:-1]) / 100 if words.endswith("%") else float(words)) < 1:
            return share
    raise typer.BadParameter("Give a share above 0 and below 1, such as 0.9 or 90%.", param_hint="--precision")


def _supported_target(classifier: Classifier, precision: float, unknown_share: str | None) -> Target:
    if unknown_share is not None:  # It moves the probabilities, but may be saved only if the precision can be had.
        with Classifier.from_bytes(classifier.to_bytes()) as trial:
            trial.unknown_share = unknown_share
            return _supported_target(trial, precision, None)
    with progress_bar("Testing the examples") as progress:
        target = classifier.held_out(progress=progress).target(precision)
    if not target.supported:
        raise OwlError(f"{target.summary} Nothing was changed.")
    return target
