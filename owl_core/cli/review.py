"""The commands that turn rejected texts into new classes, or confirm that they belong to none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from owl_core.classifier import Classifier
from owl_core.cli.console import progress_bar, say, tell, warn
from owl_core.cli.effects import command, tell_emptied, tell_if_unchanged
from owl_core.cli.inputs import Encoding, Header, InputFormat, Sheet, TextColumn, Workspace, existing, read, settle
from owl_core.cli.outputs import Output, OutputFormat, Verbatim, checked_output, deliver
from owl_core.errors import OwlError
from owl_core.review.discovery import Proposal
from owl_core.tables.choosing import choose_texts
from owl_core.tables.labelled import labelled_table
from owl_core.tables.reading import Document, Reading
from owl_core.utils.text import counted, is_blank
from owl_core.utils.types import Floats

commands = typer.Typer()


@commands.command()
def discover(
    workspace: Workspace,
    texts: Annotated[
        Path | None, typer.Argument(metavar="[TEXTS]", help="Look among its rejected texts, not in the inbox.")
    ] = None,
    output: Output = None,
    text_column: TextColumn = None,
    verbatim: Verbatim = False,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    output_format: OutputFormat = None,
) -> None:
    """Propose new classes among rejected texts.

    The result is a table of text and label, with a suggested name as the label, best proposal first. Strays are
    left out. Edit it, then accept it with `owl add`. The workspace isn't changed.

    \b
    Examples:
      owl discover support.owl
      owl discover support.owl tickets.csv --output proposals.csv
      owl add support.owl proposals.csv
    """
    output = checked_output(output, workspace, *filter(None, [texts]))
    with existing(workspace) as classifier:
        if texts:
            document = read(texts, Reading(format=input_format, sheet=sheet, encoding=encoding, header=header))
            rejected, vectors = _rejected_in(document, text_column, classifier)
            proposals = classifier.discover(rejected, vectors)
        else:
            rejected, proposals = classifier.inbox, classifier.discover()

    rows = [(text, proposal.name) for proposal in proposals for text in proposal.texts]
    deliver(labelled_table(rows), output, verbatim, output_format)
    if not rejected and not texts:
        tell(f"The inbox is empty. Fill it with: owl predict {workspace} TEXTS.csv --inbox")
    else:
        _describe(proposals)
        tell(f"{counted(len(proposals), 'proposal')}, with {len(rows):,} of {counted(len(rejected), 'rejected text')}.")


@commands.command()
def reject(
    workspace: Workspace,
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Each text, in quotes.")],
) -> None:
    """Confirm that texts belong to no class.

    They are kept as counter-examples, which help to reject texts like them. They leave the inbox, and any class
    that had them. `owl undo` takes it back.

    \b
    Example:
      owl reject support.owl "Do you sell gift cards?" "Is the cafe open?"
    """
    if any(map(is_blank, texts)):
        raise OwlError("An empty text is always rejected. Give only texts with something in them.")
    with existing(workspace) as classifier, classifier.watching() as made:
        known, examples = len(classifier.counter_examples), classifier.class_sizes
        classifier.add_counter_examples(texts)
        total, examples_left = len(classifier.counter_examples), classifier.class_sizes
        say(f"{counted(total - known, 'new counter-example')}, {total:,} in all.")
        for label, size in examples.items():
            if lost := size - examples_left.get(label, 0):
                undo = command("undo", workspace)
                warn(f"That took {counted(lost, 'example')} out of “{label}”. To take it back: {undo}")
        tell_emptied(classifier, examples)
        tell_if_unchanged(made)


def _rejected_in(document: Document, columns: list[str] | None, classifier: Classifier) -> tuple[list[str], Floats]:
    """Return a file's rejected texts and their vectors. With no classes yet, those are all of its texts."""
    choice = choose_texts(document.table, columns or (), classifier)
    texts = document.texts(choice.columns).tolist()
    settle(classifier, choice)
    with progress_bar("Encoding") as progress:
        vectors = classifier.encoder.encode(texts, progress)
    if not classifier.classes:
        return texts, vectors
    rows = [row for row, prediction in enumerate(classifier.predict(texts, vectors)) if prediction.rejected]
    return [texts[row] for row in rows], vectors[rows]


def _describe(proposals: Sequence[Proposal]) -> None:
    for proposal in proposals:
        nearest = f", nearest to “{proposal.nearest_class}”" if proposal.nearest_class else ""
        tell(f"“{proposal.name}”: {counted(len(proposal.indices), 'text')}{nearest}")
        tell(f"  such as “{proposal.typical[0]}”")
