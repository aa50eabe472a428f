"""The commands that describe, rename, merge and remove classes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from owl_core.classifier import Classifier
from owl_core.cli.console import say, tell, tell_emptied, tell_if_unchanged, tell_twins
from owl_core.cli.inputs import Workspace, existing, opened
from owl_core.errors import OwlError
from owl_core.utils.text import canonical, counted

commands = typer.Typer()

SeenClass = Annotated[str, typer.Argument(metavar="CLASS", help="A seen class.")]


@commands.command()
def describe(
    workspace: Workspace,
    label: Annotated[str, typer.Argument(metavar="CLASS", help="A new class, or a seen one.")],
    description: Annotated[
        str | None, typer.Argument(metavar="[DESCRIPTION]", help='What it is about, in quotes. "" erases it.')
    ] = None,
) -> None:
    """Add a class by its name and a description alone, or describe a seen one.

    A class with no examples is provisional: it answers, but less surely. With no description, the old one stays.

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
    label: SeenClass,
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
    labels: Annotated[list[str], typer.Argument(metavar="CLASS...", help="The classes that go.")],
    into: Annotated[str, typer.Option(metavar="CLASS", help="The class that takes their examples. It may be new.")],
) -> None:
    """Merge classes into one, which keeps every example and description.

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
    label: SeenClass,
    example: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Remove only this example of it. May be repeated.")
    ] = None,
) -> None:
    """Remove a class with its examples, or only some examples.

    A class goes with its last example, unless it has a description.
    A text with no other class goes too, and stops counting against the others.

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
        say(f"“{label}” is provisional until it has examples.")
    if description := classifier.descriptions.get(label):
        say(f"Description: {description}")


def _ids(classifier: Classifier, label: str, texts: Sequence[str]) -> list[int]:
    stored = {canonical(example.text): example.id for example in classifier.examples(label)}
    for text in texts:
        if canonical(text) not in stored:
            raise OwlError(f"“{label}” has no example “{text}”, so nothing was removed. `owl export` lists them.")
    return [stored[canonical(text)] for text in texts]
