"""Everything that a command prints: results on standard output, the rest on standard error.

Texts, labels and file names may hold control characters. These are escaped before they reach a terminal.
"""

import codecs
import os
import re
import shlex
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TextIO

import pandas as pd
from tqdm import tqdm

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.tables.formats import WrittenFormat
from owl_core.tables.writing import to_pieces
from owl_core.utils.text import alike_names
from owl_core.utils.types import Progress

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BEFORE_A_BAR = 0.5


def say(line: str = "") -> None:
    """Print one line of a result, on standard output."""
    with _standard_output() as output:
        _print(line, output)


def tell(line: str) -> None:
    """Print one line of a message, on standard error."""
    _print(line, sys.stderr)


def tell_error(error: OwlError) -> None:
    """Print an error. A line break that ends one of its parts is OWL's own, and any other is escaped."""
    lines = ["Error: "]
    for part in error.message.parts:
        lines[-1] += part.removesuffix("\n")
        if part.endswith("\n"):
            lines.append("")
    for line in lines:
        tell(line)


def warn(*lines: str) -> None:
    for line in lines:
        tell(f"Warning: {line}")


def say_table(
    table: pd.DataFrame | Iterable[pd.DataFrame], format: WrittenFormat = "csv", verbatim: bool = False
) -> None:
    """Print a table, or its chunks as they arrive. A pipe gets it exactly, in UTF-8.

    If standard output is a file, a spreadsheet may open it, so it gets what `write_table` would write.
    """
    if format in ("parquet", "xlsx") and sys.stdout.isatty():
        raise OwlError(f"A terminal can't show {format}. Use --output FILE.{format}, or send the results down a pipe.")
    size = _size_of_output_file()
    pieces = to_pieces(table, format, verbatim or size is None)
    if size:  # A byte order mark in the middle of a file, as after `>>`, would become part of a cell.
        pieces = chain([next(pieces, b"").removeprefix(codecs.BOM_UTF8)], pieces)
    for data in pieces:
        with _standard_output() as output:
            if output.isatty():
                with tqdm.external_write_mode():
                    for line in re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", data.decode())):
                        _print(line, output)
            else:
                while data:  # An unbuffered stream may take only a part, and raises its error at the next write.
                    data = data[output.buffer.write(data) :]


def _size_of_output_file() -> int | None:
    """Return how many bytes standard output already has if it is a regular file, and otherwise None."""
    try:
        status = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError):  # It is closed, or a program has replaced it by a stream in memory.
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def say_columns(table: pd.DataFrame) -> None:
    """Print a table and its index, lined up for a person to read."""
    for line in table.to_string().splitlines():
        say(line.rstrip())


@contextmanager
def progress_bar(description: str, unit: str = "texts") -> Iterator[Progress]:
    """Yield a callback that draws a bar, if standard error is a terminal and the work turns out to be long."""
    with tqdm(desc=description, unit=f" {unit}", delay=_SECONDS_BEFORE_A_BAR, leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # The reader closed the pipe, as `head` does. Typer then ends the command quietly.
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or else Python would try to flush it at exit, and report the error again.
        raise OwlError(f"The results can't be written: {error.strerror}. Send them to another place.") from error


def _print(line: str, stream: TextIO) -> None:
    visible = _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), line)
    encoding = stream.encoding or "utf-8"
    print(visible.encode(encoding, errors="backslashreplace").decode(encoding), file=stream)


def command(*arguments: str | int | Path) -> str:
    """Return an `owl` command that can be pasted into a shell."""
    return shlex.join(["owl", *map(str, arguments)])


def tell_if_unchanged(made: Collection[Change]) -> None:
    if not made:
        tell("Nothing was changed, so there is nothing to undo from this command.")


def tell_twins(classifier: Classifier, before: Collection[str]) -> None:
    """Warn of each class that is not in `before` and whose name is almost the same as another's."""
    after = classifier.classes
    for label, twin in alike_names(after, new=set(after) - set(before)).items():
        warn(f"{differ_only(label, twin)} They are separate classes now; `owl merge` makes them one.")


def tell_emptied(classifier: Classifier, before: Iterable[str]) -> None:
    """Warn of each class in `before` that is gone because it lost its last example."""
    after = classifier.class_sizes
    for label in before:
        if label not in after:
            warn(f"“{label}” lost its last example, so the class is gone.")


def differ_only(label: str, twin: str) -> str:
    return f"“{label}” and “{twin}” differ only in letter case or spacing, or by a “.0”."
