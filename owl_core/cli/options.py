"""The arguments that `train`, `sweep` and `reproduce` share."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core.experiments import EncoderKind, MatcherKind, PaceName

Data = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Examples, as for `owl add`, or a name from `owl datasets`."),
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Matcher = Annotated[MatcherKind, typer.Option(help="OWL's context matcher, or the L2AC paper's network.")]
Encoder = Annotated[
    EncoderKind,
    typer.Option(
        metavar="NAME", help="A preset, any sentence-transformers model by name or folder, or the paper's bilstm."
    ),
]
Pace = Annotated[PaceName, typer.Option(help="How much work goes into each network.")]
Quick = Annotated[bool, typer.Option("--quick", help="Use the quick pace, whatever --pace says.")]
Runs = Annotated[int, typer.Option(metavar="R", help="How many times to repeat each measurement.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Glove = Annotated[Path | None, typer.Option(metavar="FILE", help="Word vectors for the BiLSTM, in GloVe's format.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://10.0.0.5:8786.")
]


def glove_setting(path: Path | None) -> str | None:
    return str(path.expanduser()) if path else None


def listed(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))


def numbers(option: str, value: str) -> tuple[int, ...]:
    """Read what `listed` writes."""
    try:
        return tuple(int(part) for part in value.split(","))
    except ValueError:
        raise typer.BadParameter("Give whole numbers between commas, such as 1,3,5.", param_hint=option) from None
