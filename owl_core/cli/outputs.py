"""The options of a command whose result is a table, and the checks on where a result may go."""

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core.cli.console import say_table
from owl_core.cli.inputs import STANDARD_STREAM
from owl_core.errors import OwlError
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.tables.formats import WrittenFormat, suffix_format
from owl_core.tables.formats.xlsx import check_rows

ClassColumns = Annotated[
    bool, typer.Option("--class-columns", help="Give each class a column of 0 and 1, in place of prediction.")
]
FillUnsure = Annotated[
    bool, typer.Option("--fill-unsure", help="Give unsure rows their likeliest class, and mark them under outcome.")
]

_NOT_WRITTEN = {".owl", ".xls", ".xlsb", ".xlsm", ".ods"}


@dataclass(frozen=True)
class Writer:
    """The options of a command whose result is a table."""

    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write here: .xlsx, .csv, .tsv, .json, .jsonl or .parquet."
        ),
    ] = None
    output_format: Annotated[
        WrittenFormat | None, typer.Option(help="The results' format. By default, that of --output's suffix, or CSV.")
    ] = None
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="Keep a CSV file exact: no byte order mark, no guard against formulas."),
    ] = False

    @property
    def path(self) -> Path | None:
        """The file to write, or None for standard output."""
        return self.output.expanduser() if self.output and self.output != STANDARD_STREAM else None

    def check(self, *inputs: Path | None) -> None:
        if self.path:
            check_output(self.path, *inputs)

    def check_room(self, rows: int) -> None:
        """Refuse, before any long work, more rows than the results' format holds."""
        if (self.output_format or suffix_format(self.path or "")) == "xlsx":
            check_rows(rows)

    def write(self, table: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
        """Write a table or its chunks to the output file, or print it if there is none."""
        if self.path:
            with _tidy_termination():
                tables.write_table(table, self.path, self.output_format, self.verbatim)
        else:
            say_table(table, self.output_format or "csv", self.verbatim)


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any long work, an output that has nowhere to go or would replace an input or a workspace."""
    _check_place(output, "results.csv")
    _check_apart(output, inputs)
    if output.suffix.lower() in _NOT_WRITTEN:
        raise OwlError(
            f"The results are CSV, TSV, xlsx, JSON, JSON Lines or Parquet, not {output.suffix}. "
            f"Use --output {output.with_suffix('.xlsx')}."
        )


def check_model_output(output: Path, *inputs: Path | None) -> None:
    """Refuse a bad path for a model. It must end in .safetensors, so it can't replace a workspace or a table."""
    _check_place(output, MODEL_FILE)
    _check_apart(output, inputs)
    if output.suffix.lower() != ".safetensors":
        raise OwlError(f"A model is a safetensors file. Use --output {output.with_suffix('.safetensors')}.")


def check_report(report: Path, *inputs: Path | None) -> None:
    """Refuse a path for an HTML report that has no folder, has another suffix, or would replace an input."""
    _check_place(report, "report.html", "--report")
    if report.suffix.lower() not in {".html", ".htm"}:
        raise OwlError(f"The report is an HTML file, and can't be {report}. Use a name such as --report report.html.")
    _check_apart(report, inputs, "--report")


def check_folder(folder: Path, files: Iterable[str], *inputs: Path | None) -> None:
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


def _check_apart(output: Path, inputs: Iterable[Path | None], option: str = "--output") -> None:
    for source in (path.expanduser() for path in inputs if path):
        if output.exists() and source.exists() and output.samefile(source):
            raise OwlError(f"The results would overwrite {source}. Choose another {option}.")


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Let SIGTERM unwind the stack as Ctrl-C does, so that a half-written temporary file is removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    before = signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
