"""The commands that ask the user's own language model, each after saying what it will send."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from owl_core.assistant import DEFAULT_CAP, Assistant, Outcome, Plan, plan_answers, plan_labels, plan_names
from owl_core.assistant.endpoint import KEY_VARIABLE, MODEL_VARIABLE, URL_VARIABLE
from owl_core.cli.console import command, progress_bar, say, tell
from owl_core.cli.discover import Groups, Texts, find_proposals
from owl_core.cli.files import Name
from owl_core.cli.inputs import Commands, Reader, TextColumn, Workspace, existing
from owl_core.cli.outputs import Writer
from owl_core.errors import OwlError
from owl_core.review.kept_file import KeptFile
from owl_core.tables.guesses import proposals_table

commands = Commands(
    name="assistant",
    help=f"""Have your own language model name proposals and label rows.

    It needs the address of an OpenAI-compatible endpoint and the name of a model. A key is read from {KEY_VARIABLE}.
    Texts are masked, and nothing is sent until you agree. After Ctrl+C or a fault, the same command goes on.

    \b
    Examples:
      export {URL_VARIABLE}=http://localhost:11434/v1 {MODEL_VARIABLE}=my-model
      owl assistant label support.owl tickets
      owl assistant answer support.owl tickets --most 100
      owl assistant name support.owl --output proposals.csv
    """,
    no_args_is_help=True,
)

_INTERRUPTED = 130  # The usual exit status after Ctrl+C.


@dataclass(frozen=True)
class Endpoint:
    """The options that say where the assistant is."""

    assistant_url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help=f"An OpenAI-compatible endpoint. By default, {URL_VARIABLE}.")
    ] = None
    assistant_model: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"The model to ask there. By default, {MODEL_VARIABLE}.")
    ] = None

    def assistant(self) -> Assistant:
        if assistant := Assistant.from_environment(self.assistant_url, self.assistant_model):
            return assistant
        raise OwlError(
            f"No assistant is set up. Put the address of an OpenAI-compatible endpoint in {URL_VARIABLE} and a model's "
            f"name in {MODEL_VARIABLE}, or use --assistant-url and --assistant-model."
        )


@dataclass(frozen=True)
class Sending:
    """The options that limit and confirm what is sent."""

    most: Annotated[int, typer.Option(min=1, metavar="N", help="The most texts to send.")] = DEFAULT_CAP
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Send the texts without asking.")] = False
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the masked texts, and send nothing.")] = False

    def run(self, plan: Plan) -> Outcome | None:
        """Say what the plan sends, and run it if the user agrees."""
        tell(plan.summary)
        if self.dry_run:
            for text in plan.texts:
                say(text)
        if self.dry_run or not plan:
            return None
        if plan.texts and not self.yes:
            if sys.stdin is None or not sys.stdin.isatty():
                raise OwlError("Nothing was sent, because there is no terminal to ask on. To agree, add --yes.")
            typer.confirm("Send them?", abort=True, err=True)
        with _cancel_on_interrupt() as cancel, progress_bar("Asking", "requests") as progress:
            outcome = plan.run(progress, cancel)
        tell(outcome.summary)
        return outcome


@commands.command()
def label(workspace: Workspace, name: Name, sending: Sending, endpoint: Endpoint) -> None:
    """Have the assistant label the rows of a kept file from which OWL learns most.

    OWL codes the other rows from them. The labels are guesses, and one `owl undo` removes them.

    \b
    Example:
      owl assistant label support.owl tickets --most 200
    """
    _label_rows(plan_labels, endpoint.assistant(), workspace, name, sending)


@commands.command()
def answer(workspace: Workspace, name: Name, sending: Sending, endpoint: Endpoint) -> None:
    """Have the assistant answer the rows of a kept file that OWL is unsure of.

    The answers are guesses, and one `owl undo` removes them.

    \b
    Example:
      owl assistant answer support.owl tickets
    """
    _label_rows(plan_answers, endpoint.assistant(), workspace, name, sending)


@commands.command("name")
def name_proposals(
    workspace: Workspace,
    sending: Sending,
    endpoint: Endpoint,
    reader: Reader,
    writer: Writer,
    texts: Texts = None,
    groups: Groups = None,
    text_column: TextColumn = None,
) -> None:
    """Propose classes as `owl discover` does, and have the assistant name them.

    Each new class gets a name, a parent and a one-line description. Edit the table, then accept it with `owl add`.

    \b
    Example:
      owl assistant name support.owl --output proposals.csv
    """
    assistant = endpoint.assistant()
    writer.check(workspace, texts)
    with existing(workspace) as classifier:
        _, found = find_proposals(classifier, texts, reader, text_column, groups)
        unnamed = [() if each.non_answers or each.same_as else each.texts for each in found]
        outcome = sending.run(plan_names(assistant, classifier, unnamed, sending.most))
    if outcome and outcome.names:
        names = {position: (each.label, each.definition) for position, each in outcome.names.items()}
        writer.write(proposals_table(found, names))
        for position, (label, definition) in names.items():
            tell(f"“{label}”, for “{found[position].name}”: {definition}")
    _exit_unless_finished(outcome)


def _label_rows(
    plan: Callable[[Assistant, KeptFile, int], Plan], assistant: Assistant, workspace: Path, name: str, sending: Sending
) -> None:
    with existing(workspace) as classifier, classifier.watching() as made:
        outcome = sending.run(plan(assistant, classifier.files[name], sending.most))
    if made:
        tell(f"Its labels are stored as guesses. To remove them: {command('undo', workspace)}")
    _exit_unless_finished(outcome)


def _exit_unless_finished(outcome: Outcome | None) -> None:
    if outcome is None:
        return
    if outcome.problem:
        raise OwlError(outcome.problem)
    if outcome.cancelled or not outcome.answered:
        raise typer.Exit(_INTERRUPTED if outcome.cancelled else 1)


@contextmanager
def _cancel_on_interrupt() -> Iterator[Event]:
    """Have Ctrl+C stop a run after the reply that is under way, so that it isn't lost. A second one doesn't wait."""
    cancel = Event()

    def interrupt(*_: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()
        tell("Stopping after this reply. Press Ctrl+C again to stop at once.")

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, before)
