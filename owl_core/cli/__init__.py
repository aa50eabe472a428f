"""The `owl` command. Each module beside this one holds a group of commands, which only call the library."""

import shlex
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import pyarrow
import typer

from owl_core import kernels
from owl_core.cli import (
    checks,
    classify,
    compare,
    console,
    datasets,
    discover,
    editing,
    experiments,
    files,
    models,
    report,
    servers,
    variable,
    workspace,
)
from owl_core.errors import OwlError
from owl_core.tables.choosing import OPTIONS, UnclearColumnError

__all__ = ["main"]

_owl = typer.Typer(
    help="""Sort texts into your classes, reject those that fit none, and add a class with no training.

    \b
    Examples:
      owl app
      owl add support.owl examples.csv
      owl predict support.owl tickets.csv --output results.csv
    """,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _group in (
    servers,
    workspace,
    editing,
    classify,
    discover,
    files,
    report,
    checks,
    compare,
    variable,
    models,
    experiments,
    datasets,
):
    _owl.add_typer(_group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"OWL {version('owl-workbench')}; kernels: {kernels.in_use()}")
        raise typer.Exit


@_owl.callback()
def _common(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and the kernels.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, with 1 after an `OwlError`, or with 2 after a mistake in the arguments."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own keeps what it has freed from Python.
    try:
        _owl(arguments, prog_name="owl")
    except OwlError as error:
        console.tell(f"Error: {error}")
        if isinstance(error, UnclearColumnError):
            for name, sample in error.candidates.items():
                console.tell(f"  {OPTIONS[error.role]} {shlex.quote(name)}: {sample or 'empty'}")
        raise SystemExit(1) from None
