"""The `owl` command. The commands are defined in the modules of this package, and only call the library."""

import shlex
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, Any

import pyarrow
import typer
from typer.core import TyperGroup

from owl_core import kernels
from owl_core.cli import (
    assistant,
    checks,
    classify,
    console,
    discover,
    editing,
    files,
    forget,
    report,
    research,
    servers,
    variable,
    workspace,
)
from owl_core.errors import OwlError
from owl_core.tables.choosing import OPTIONS, UnclearColumnError

__all__ = ["main"]

_EVERYDAY = ("app", "add", "predict", "explain", "discover", "files", "report", "classes", "evaluate", "undo")
_RESEARCH = ("variable", "train", "sweep", "reproduce", "datasets")


class _GroupedCommands(TyperGroup):
    """Lists the commands under three headings in `owl --help`. Typer groups them only in its Rich layout."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = [name for name in self.commands if name not in _EVERYDAY + _RESEARCH]
        width = max(map(len, self.commands))
        for heading, names in (("Everyday", _EVERYDAY), ("More", others), ("Research", _RESEARCH)):
            with formatter.section(f"{heading} commands"):
                # The high limit keeps each first sentence whole, and the padding aligns the three lists.
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


_owl = typer.Typer(
    cls=_GroupedCommands,
    help="""Sort texts into your classes, reject those that fit none, and add a class from a few examples.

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
    *(servers, workspace, editing, forget, classify, discover, files),
    *(assistant, report, checks, variable, research),
):
    _owl.add_typer(_group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"OWL {version('owl-workbench')}; kernels: {kernels.in_use()}")
        raise typer.Exit


@_owl.callback()
def _global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and the kernels.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, with 1 after an `OwlError`, or with 2 after a mistake in the arguments."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own pool holds on to the memory it frees.
    try:
        _owl(arguments, prog_name="owl")
    except OwlError as error:
        console.tell_error(error)
        if isinstance(error, UnclearColumnError):
            for name, sample in error.candidates.items():
                console.tell(f"  {OPTIONS[error.role]} {shlex.quote(name)}: {sample or 'empty'}")
        raise SystemExit(1) from None
