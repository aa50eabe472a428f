"""The options of a command whose result is a table, and the sending of that table."""

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core.cli.console import say_chunks
from owl_core.cli.inputs import STANDARD_STREAM, check_output
from owl_core.tables.formats import WrittenFormat, suffix_format
from owl_core.tables.formats.xlsx import check_rows

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here: .xlsx, .csv, .tsv, .json, .jsonl or .parquet."),
]
OutputFormat = Annotated[
    WrittenFormat | None, typer.Option(help="The results' format. By default, that of --output's suffix, or CSV.")
]
ClassColumns = Annotated[
    bool, typer.Option("--class-columns", help="Give each class a column of 0 and 1, in place of prediction.")
]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="Keep a CSV --output exact: no byte order mark, no guard against formulas.")
]


def checked_output(output: Path | None, *inputs: Path) -> Path | None:
    if output is None or output == STANDARD_STREAM:
        return None
    output = output.expanduser()
    check_output(output, *inputs)
    return output


def check_room(rows: int, output: Path | None, format: WrittenFormat | None) -> None:
    """Refuse, before any long work, more rows than the results' format holds."""
    if (format or suffix_format(output or "")) == "xlsx":
        check_rows(rows)


def deliver(table: pd.DataFrame, output: Path | None, verbatim: bool, format: WrittenFormat | None) -> None:
    """Write a table to `output`, or with none print it."""
    deliver_chunks([table], output, verbatim, format)


def deliver_chunks(
    chunks: Iterable[pd.DataFrame], output: Path | None, verbatim: bool, format: WrittenFormat | None
) -> None:
    if output:
        with _tidy_termination():
            tables.write_table(chunks, output, format, verbatim)
    else:
        say_chunks(chunks, format or "csv")


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Let SIGTERM unwind the stack as Ctrl-C does, so that a draft is removed."""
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
