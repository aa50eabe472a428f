"""The options of a command whose result is a table, and the sending of that table."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import tables
from owl_core.cli._console import say_table
from owl_core.cli._inputs import check_output

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="Write here, ready for a spreadsheet.")
]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="Keep --output exact: no byte order mark, no guard against formulas.")
]


def checked_output(output: Path | None, *inputs: Path) -> Path | None:
    if output:
        output = output.expanduser()
        check_output(output, *inputs)
    return output


def deliver(table: pd.DataFrame, output: Path | None, verbatim: bool) -> None:
    """Write a table to `output`, or with none print it."""
    if output:
        tables.write_csv(table, output, verbatim)
    else:
        say_table(table)
