"""The arguments that commands share, and the opening of the files that they name."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core.classifier import Classifier
from owl_core.cli._console import warn
from owl_core.errors import OwlError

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
    if not output.parent.is_dir():
        raise OwlError(f"There is no folder {output.parent}. Create it, or choose another --output.")
    if output.is_dir():
        raise OwlError(f"{output} is a folder. Give --output a file name, such as {output / 'results.csv'}.")
    for source in (path.expanduser() for path in inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise OwlError(f"The results would overwrite {source}. Choose another --output.")
    if output.suffix.lower() in {".owl", ".xlsx", ".xls", ".json", ".jsonl", ".parquet"}:
        raise OwlError(f"The results are CSV, not {output.suffix}. Use --output {output.with_suffix('.csv')}.")
