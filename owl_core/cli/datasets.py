"""The command that lists and downloads data sets, and the reading of the data that an experiment is given."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core.cli.console import progress_bar, say, say_columns, tell, warn
from owl_core.cli.inputs import ExamplesReader
from owl_core.cli.outputs import check_output
from owl_core.errors import OwlError
from owl_core.experiments import Dataset
from owl_core.experiments.dataset import FEWEST_EXAMPLES
from owl_core.experiments.datasets import BUILTIN_FILE, PUBLIC, builtin, from_files
from owl_core.tables import read_table, write_table
from owl_core.tables.columns import listed
from owl_core.utils.files import write_whole
from owl_core.utils.text import counted

commands = typer.Typer()

_BUILTIN = "builtin"
_NAMES = (_BUILTIN, *PUBLIC)
_SMALL_CLASSES_SHOWN = 10


@commands.command()
def datasets(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The data set to download.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Put a copy here.")] = None,
) -> None:
    """List the data sets, or download one and print where it is.

    A public set comes from its makers, is checked against a checksum, and is fetched only once.

    \b
    Examples:
      owl datasets
      owl datasets banking77
      owl datasets clinc150 --output clinc150.csv
    """
    if name is None and output is None:
        say_columns(_catalogue())
        return
    if name is None or name not in _NAMES:
        raise OwlError(f"Name one of the data sets: {', '.join(_NAMES)}.")
    if output:
        output = output.expanduser()
        check_output(output)
    path = _file(name)
    if output and output.suffix.lower() == path.suffix:
        write_whole(output, path.read_bytes())
    elif output:
        write_table(read_table(path), output)
    say(str(output or path))


def load(data: Sequence[Path], reader: ExamplesReader) -> Dataset:
    """Read files as one dataset. A name from `owl datasets` may be given in place of a file."""
    named = {path for path in data if str(path) in _NAMES and not path.is_file()}
    files = [_file(path.name) if path in named else path for path in data]
    columns = reader.text_column or (), reader.label_column
    dataset = from_files(
        files, *columns, shape=reader.shape, single_labels=reader.single_labels, warn=warn, **reader.reading
    )
    dataset = replace(dataset, name=", ".join(_title(path.name) if path in named else path.name for path in data))
    if small := dataset.too_small:
        shown = listed(small, _SMALL_CLASSES_SHOWN)
        warn(f"Left out {counted(len(small), 'class')} with fewer than {FEWEST_EXAMPLES} examples: {shown}.")
    return dataset


def _file(name: str) -> Path:
    if name == _BUILTIN:
        return BUILTIN_FILE
    public = PUBLIC[name]
    tell(f"{public.title} is by {public.makers}, under {public.licence}.")
    with progress_bar("Downloading", unit="bytes") as progress:
        return public.download(progress)


def _title(name: str) -> str:
    return builtin().name if name == _BUILTIN else PUBLIC[name].title


def _catalogue() -> pd.DataFrame:
    own = builtin()
    rows = {_BUILTIN: (len(own.classes), len(own.texts), "yes", "part of OWL", "model-written")}
    for name, public in PUBLIC.items():
        here = "yes" if public.is_downloaded else "no"
        rows[name] = (public.classes, public.rows, here, public.licence, public.makers)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["classes", "rows", "here", "licence", "makers"])
