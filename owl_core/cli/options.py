"""The arguments that `train`, `sweep` and `reproduce` share."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core.experiments import MatcherKind, PaceName

Data = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Examples, as for `owl add`, or a name from `owl datasets`."),
]
Matcher = Annotated[MatcherKind, typer.Option(help="OWL's context matcher, or the L2AC paper's network.")]
Pace = Annotated[PaceName, typer.Option(help="How much work goes into each network.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Glove = Annotated[Path | None, typer.Option(metavar="FILE", help="Word vectors for the BiLSTM, in GloVe's format.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://10.0.0.5:8786.")
]


def glove_setting(path: Path | None) -> str | None:
    return str(path.expanduser()) if path else None
