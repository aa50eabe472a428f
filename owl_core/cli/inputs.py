"""The arguments that commands share, and the opening of the files that they name."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

import typer

from owl_core import tables
from owl_core.classifier import Classifier
from owl_core.cli.console import tell, warn
from owl_core.errors import OwlError
from owl_core.experiments import MODEL_FILE
from owl_core.tables.choosing import Choice
from owl_core.tables.formats import FormatName
from owl_core.tables.labelled import Shape
from owl_core.tables.reading import Document, Reading, read_document

Workspace = Annotated[Path, typer.Argument(metavar="FILE.owl", help="The workspace.")]
TextColumn = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The column of texts, if it can't be told. Repeat it to join several."),
]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels, if it can't be told.")]
SingleLabels = Annotated[
    bool, typer.Option("--single-labels", help="Take a label such as “a|b” as one class's name, not as several.")
]
ExamplesShape = Annotated[Shape | None, typer.Option(help="Where the classes are, if that can't be told.")]
InputFormat = Annotated[
    FormatName | None, typer.Option(help="The input's format. By default, told from its suffix or contents.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet, if a workbook has several.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="An old text file's, such as windows-1250.")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row names the columns.", show_default=False),
]

STANDARD_STREAM = Path("-")
_SQLITE = b"SQLite format 3\0"
_NOT_WRITTEN = {".owl", ".xls", ".xlsb", ".xlsm", ".ods"}


def read(path: Path, reading: Reading) -> Document:
    """Read a table, and warn of anything that was left out or assumed."""
    document = read_quietly(path, reading)
    for note in document.file.notes:
        warn(note)
    return document


def read_quietly(path: Path, reading: Reading) -> Document:
    return read_document(*_source(path), **reading)


@contextmanager
def read_in_chunks(path: Path, reading: Reading) -> Iterator[tables.TableFile]:
    """Do as `read` for a file of any length."""
    with tables.open_table(*_source(path), **reading) as file:
        for note in file.notes:
            warn(note)
        yield file


def is_workspace(path: Path) -> bool:
    """Tell a workspace, whatever its name, from a table. A pipe isn't looked into, since it can be read only once."""
    path = path.expanduser()
    if path.suffix.lower() == ".owl":
        return True
    with suppress(OSError):  # Whoever reads it next names the cause.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE)) == _SQLITE
    return False


def existing(workspace: Path) -> Classifier:
    """Open a workspace, so that a mistyped name is an error and not a new file."""
    return opened(workspace, create=False)


def opened(
    workspace: Path, encoder: str | None = None, *, create: bool = True, multi_label: bool = False
) -> Classifier:
    return Classifier.open(workspace, encoder, create=create, source="command", multi_label=multi_label)


def settle(classifier: Classifier, *choices: Choice) -> None:
    """Say which columns the workspace remembered, and have it remember those that the user named."""
    for choice in choices:
        choice.remember(classifier)
        for note in choice.notes:
            tell(note)


def check_output(output: Path, *inputs: Path) -> None:
    """Refuse, before any long work, an output that has nowhere to go or would replace an input or a workspace."""
    _check_place(output, "results.csv")
    _check_apart(output, inputs)
    if output.suffix.lower() in _NOT_WRITTEN:
        raise OwlError(
            f"The results are CSV, TSV, xlsx, JSON, JSON Lines or Parquet, not {output.suffix}. "
            f"Use --output {output.with_suffix('.xlsx')}."
        )


def check_model_output(output: Path, *inputs: Path) -> None:
    """Do as `check_output` for a model. Insisting on its suffix keeps it off every workspace and table."""
    _check_place(output, MODEL_FILE)
    _check_apart(output, inputs)
    if output.suffix.lower() != ".safetensors":
        raise OwlError(f"A model is a safetensors file. Use --output {output.with_suffix('.safetensors')}.")


def check_report(report: Path, *inputs: Path) -> None:
    """Do as `check_output` for an HTML report."""
    _check_place(report, "report.html", "--report")
    if report.suffix.lower() not in {".html", ".htm"}:
        raise OwlError(f"The report is an HTML file, and can't be {report}. Use a name such as --report report.html.")
    _check_apart(report, inputs, "--report")


def check_folder(folder: Path, files: Iterable[str], *inputs: Path) -> None:
    """Refuse a folder for results if it is a file, or if the `files` to be written in it would replace an input."""
    if folder.exists() and not folder.is_dir():
        raise OwlError(f"{folder} is a file. Give --output a folder, which is created if it is missing.")
    for file in files:
        _check_apart(folder / file, inputs)


def _source(path: Path) -> tuple[Path | IO[bytes], str]:
    if path != STANDARD_STREAM:
        return path, str(path)
    if sys.stdin is None or sys.stdin.isatty():
        raise OwlError("Nothing is sent to standard input. Pipe a table into the command, or name a file for “-”.")
    return sys.stdin.buffer, "“standard input”"


def _check_place(output: Path, example: str, option: str = "--output") -> None:
    if not output.parent.is_dir():
        raise OwlError(f"There is no folder {output.parent}. Create it, or choose another {option}.")
    if output.is_dir():
        raise OwlError(f"{output} is a folder. Give {option} a file name, such as {output / example}.")


def _check_apart(output: Path, inputs: Iterable[Path], option: str = "--output") -> None:
    for source in (path.expanduser() for path in inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise OwlError(f"The results would overwrite {source}. Choose another {option}.")
