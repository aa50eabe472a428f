"""The arguments and options that the commands share, and the functions that open the files that they name."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from owl_core import tables
from owl_core.classifier import Classifier, store_of
from owl_core.cli.console import tell, warn
from owl_core.errors import OwlError
from owl_core.tables.choosing import Choice
from owl_core.tables.formats import FormatName
from owl_core.tables.labelled import Shape
from owl_core.tables.reading import Document, Reading, read_document

Workspace = Annotated[Path, typer.Argument(metavar="FILE.owl", help="The workspace.")]
TextColumn = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The column of texts, if OWL can't detect it. Repeat it to join several."),
]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels, if OWL can't detect it.")]
SingleLabels = Annotated[
    bool, typer.Option("--single-labels", help="Take a label such as “a|b” as one class's name, not as several.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://10.0.0.5:8786.")
]

STANDARD_STREAM = Path("-")
_SQLITE = b"SQLite format 3\0"


class Commands(typer.Typer):
    """Commands that may take a dataclass, such as `Reader`, as a group of options. Typer itself can't do that."""

    def command(self, name: str | None = None, **options: Any) -> Callable[[Any], Any]:
        register = super().command(name, **options)
        return lambda function: register(_with_option_groups(function))


def _with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass as an option of its own, and give the command the filled-in dataclass."""
    own = dict(inspect.signature(command).parameters)
    groups = {name: own.pop(name).annotation for name in list(own) if is_dataclass(own[name].annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        made = {name: group(**{field: given.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**given, **made)

    parameters = [*own.values(), *(field for each in fields.values() for field in each.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@dataclass(frozen=True)
class Reader:
    """The options of a command that reads tables."""

    input_format: Annotated[
        FormatName | None, typer.Option(help="The input's format. By default, detected from its suffix or contents.")
    ] = None
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet, if a workbook has several.")] = None
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="A text file's encoding, such as windows-1250.")
    ] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the first row names the columns.", show_default=False),
    ] = None

    @property
    def reading(self) -> Reading:
        return Reading(format=self.input_format, sheet=self.sheet, encoding=self.encoding, header=self.header)

    def read(self, path: Path) -> Document:
        """Read a table, and warn of anything that was left out or assumed."""
        document = self.read_quietly(path)
        warn(*document.file.notes)
        return document

    def read_quietly(self, path: Path) -> Document:
        return read_document(*_source(path), **self.reading)

    @contextmanager
    def read_in_chunks(self, path: Path) -> Iterator[tables.TableFile]:
        """Open a table of any length to read it in chunks, and warn as `read` does."""
        with tables.open_table(*_source(path), **self.reading) as file:
            warn(*file.notes)
            yield file


@dataclass(frozen=True)
class ExamplesReader(Reader):
    """The options of a command that reads examples."""

    text_column: TextColumn = None
    label_column: LabelColumn = None
    single_labels: SingleLabels = False
    shape: Annotated[Shape | None, typer.Option(help="Where the classes are, if OWL can't detect that.")] = None


def is_table(name: str, classifier: Classifier) -> bool:
    """Tell whether an argument is the path of a table. If a kept file has that name, it means the kept file."""
    path = Path(name)
    return name not in classifier.files and bool(path.suffix or path == STANDARD_STREAM or path.expanduser().exists())


def is_workspace(path: Path) -> bool:
    """Tell whether a path is a workspace, by its suffix or contents. A pipe isn't read, as that would empty it."""
    path = path.expanduser()
    if path.suffix.lower() == ".owl":
        return True
    with suppress(OSError):  # The code that reads the file next will report the error.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE)) == _SQLITE
    return False


def existing(workspace: Path) -> Classifier:
    """Open a workspace that must exist, so that a mistyped name is an error and not a new file."""
    return opened(workspace, create=False)


def opened(
    workspace: Path, encoder: str | None = None, *, create: bool = True, multi_label: bool = False
) -> Classifier:
    return Classifier.open(workspace, encoder, create=create, source="command", multi_label=multi_label)


def settle(classifier: Classifier, *choices: Choice) -> None:
    """Say which columns the workspace remembered, and have it remember those that the user named."""
    for choice in choices:
        choice.remember(store_of(classifier))
        for note in choice.notes:
            tell(note)


def _source(path: Path) -> tuple[Path | IO[bytes], str]:
    if path != STANDARD_STREAM:
        return path, str(path)
    if sys.stdin is None or sys.stdin.isatty():
        raise OwlError("Nothing is sent to standard input. Pipe a table into the command, or name a file for “-”.")
    return sys.stdin.buffer, "“standard input”"
