"""The commands that turn rejected texts into new classes, or confirm that they belong to none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from owl_core.classifier import Classifier, inbox_of, store_of
from owl_core.cli.console import command, progress_bar, say, tell, tell_emptied, tell_if_unchanged, warn
from owl_core.cli.inputs import Commands, Reader, TextColumn, Workspace, existing, is_workspace, settle
from owl_core.cli.outputs import Writer
from owl_core.discovery.proposals import Proposal
from owl_core.encoders.language import encoder_for_language
from owl_core.errors import OwlError
from owl_core.importing import encoder_switch
from owl_core.tables.choosing import choose_texts
from owl_core.tables.guesses import proposals_table
from owl_core.tables.labels import NO_CLASS
from owl_core.utils.text import counted, is_blank

commands = Commands()

Texts = Annotated[
    Path | None, typer.Argument(metavar="[TEXTS]", help="Group this file's rejected texts instead of the inbox.")
]
Groups = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many groups to make. By default the texts decide.")
]


@commands.command()
def discover(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A workspace, or else a table or a list of texts.")],
    reader: Reader,
    writer: Writer,
    texts: Texts = None,
    groups: Groups = None,
    text_column: TextColumn = None,
) -> None:
    """Propose classes for a file's texts, or among those that a workspace rejects.

    The result is a table of text and label, with a suggested name as the label, best proposal first. A group that
    matches an existing class gets that class's name. Non-answers, such as “n/a”, are labelled “(no class)”, and texts
    in no group are left out. The workspace isn't changed.

    Edit the table, then accept it with `owl add`. Its labels are stored as guesses, also if you rename a group. A row
    counts as checked if you give it another label than its group, or put an x under “checked”.

    \b
    Examples:
      owl discover comments.csv --groups 12
      owl discover support.owl
      owl discover support.owl tickets.csv --output proposals.csv
      owl add support.owl proposals.csv
    """
    writer.check(source, texts)
    workspace, texts = (source, texts) if texts or is_workspace(source) else (None, source)
    with existing(workspace) if workspace else Classifier() as classifier:
        searched, found = find_proposals(classifier, texts, reader, text_column, groups)

    proposals = [proposal for proposal in found if not proposal.non_answers]
    grouped = sum(len(proposal.texts) for proposal in proposals)
    writer.write(proposals_table(found))
    if not searched and not texts:
        tell(f"The inbox is empty. Fill it with: {command('predict', source, 'TEXTS.csv', '--inbox')}")
    else:
        _describe(found)
        among = counted(searched, "rejected text" if workspace else "text")
        tell(f"{counted(len(proposals), 'proposal')}, with {grouped:,} of {among}.")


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


def find_proposals(
    classifier: Classifier, texts: Path | None, reader: Reader, text_column: list[str] | None, groups: int | None
) -> tuple[int, list[Proposal]]:
    """Return how many texts were searched, of a file or else of the inbox, and the proposals among them."""
    if not texts:
        inbox = inbox_of(classifier)
        return len(inbox.texts), classifier.discover(inbox.texts, inbox.vectors, groups=groups)
    document = reader.read(texts)
    choice = choose_texts(document.table, text_column or (), store_of(classifier))
    settle(classifier, choice)
    return _discover_in(document.texts(choice.columns).tolist(), classifier, groups)


def _discover_in(texts: list[str], classifier: Classifier, groups: int | None) -> tuple[int, list[Proposal]]:
    """Return how many texts are rejected, and the proposals among them. With no classes yet, all of them are."""
    if wanted := encoder_switch(classifier, texts):
        tell("Many of these texts aren't English, so the multilingual encoder reads them.")
        with Classifier(encoder_for_language(wanted).name) as multilingual:
            return _discover_in(texts, multilingual, groups)
    with progress_bar("Encoding") as progress:
        vectors = classifier.encoder.encode(texts, progress)
    if classifier.classes:
        rows = [row for row, prediction in enumerate(classifier.predict(texts, vectors)) if prediction.rejected]
        texts, vectors = [texts[row] for row in rows], vectors[rows]
    return len(texts), classifier.discover(texts, vectors, groups=groups)


def _describe(proposals: Sequence[Proposal]) -> None:
    for proposal in proposals:
        size = counted(len(proposal.indices), "text")
        if proposal.non_answers:
            tell(f"Non-answers, labelled “{NO_CLASS}”: {size}")
        elif proposal.same_as:
            tell(f"“{proposal.same_as}”: {size}, as more examples of this class")
        else:
            nearest = f", nearest to “{proposal.nearest_class}”" if proposal.nearest_class else ""
            tell(f"“{proposal.name}”: {size}{nearest}")
        tell(f"  such as “{proposal.typical[0]}”")
