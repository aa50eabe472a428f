"""The arguments that commands share, and the opening of the files that they name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core.classifier import Classifier
from owl_core.cli._console import warn
from owl_core.errors import OwlError
from owl_core.experiments import MODEL_FILE

Workspace = Annotated[Path, typer.Argument(metavar="FILE.owl", help="The workspace.")]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of texts, if it can't be told.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels, if it can't be told.")]


def read(path: Path) -> pd.DataFrame:
    """Read a table, and warn of anything that was left out or assumed."""
    table = tables.read_table(path)
    for note in tables.reading_notes(table):
        warn(note)
    return table


def existing(workspace: Path) -> Classifier:
    """Open a workspace, so that a mistyped name is an error and not a new file."""
    return Classifier.open(workspace, create=False)


def check_output(output: Path, *inputs: Path) -> None:
    """Refuse, before any long work, an output that has nowhere to go or would replace an input or a workspace."""
    _check_place(output, "results.csv")
    _check_apart(output, inputs)
    if output.suffix.lower() in {".owl", ".xlsx", ".xls", ".json", ".jsonl", ".parquet"}:
        raise OwlError(f"The results are CSV, not {output.suffix}. Use --output {output.with_suffix('.csv')}.")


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


def _check_place(output: Path, example: str, option: str = "--output") -> None:
    if not output.parent.is_dir():
        raise OwlError(f"There is no folder {output.parent}. Create it, or choose another {option}.")
    if output.is_dir():
        raise OwlError(f"{output} is a folder. Give {option} a file name, such as {output / example}.")


def _check_apart(output: Path, inputs: Iterable[Path], option: str = "--output") -> None:
    for source in (path.expanduser() for path in inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise OwlError(f"The results would overwrite {source}. Choose another {option}.")
