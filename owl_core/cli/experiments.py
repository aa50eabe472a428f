"""The commands that repeat the L2AC paper's experiments."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core import experiments
from owl_core.cli.console import monitor_bar, say_columns, tell
from owl_core.cli.datasets import load
from owl_core.cli.groups import with_option_groups
from owl_core.cli.inputs import ExamplesReader
from owl_core.cli.options import Data, Glove, Matcher, Pace, Scheduler, Seed, glove_setting
from owl_core.cli.outputs import check_folder
from owl_core.experiments import RESULTS_FILE, EncoderKind, ReproduceSettings, SweepSettings
from owl_core.utils.files import write_whole

commands = typer.Typer()

Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Quick = Annotated[bool, typer.Option("--quick", help="Use the quick pace, whatever --pace says.")]

_PAGE_FILE = "sweep.html"
_USUAL_K, _USUAL_N = (",".join(map(str, numbers)) for numbers in (SweepSettings.k, SweepSettings.n))


@commands.command()
@with_option_groups
def sweep(
    data: Data,
    output: Folder,
    reader: ExamplesReader,
    k: Annotated[str, typer.Option("--k", metavar="K,…", help="Neighbours per class.")] = _USUAL_K,
    n: Annotated[str, typer.Option("--n", metavar="N,…", help="Negative classes per query.")] = _USUAL_N,
    runs: Annotated[
        int, typer.Option(metavar="R", help="How many times to repeat each measurement.")
    ] = SweepSettings.runs,
    cross: Annotated[
        bool, typer.Option("--cross", help="Only the two lines through k = 5 and n = 9, or the nearest, not the grid.")
    ] = SweepSettings.cross,
    matcher: Matcher = SweepSettings.matcher,
    encoder: Annotated[
        EncoderKind,
        typer.Option(
            metavar="NAME", help="A preset, any sentence-transformers model by name or folder, or the paper's bilstm."
        ),
    ] = SweepSettings.encoder,
    pace: Pace = SweepSettings.pace,
    quick: Quick = False,
    seed: Seed = SweepSettings.seed,
    glove: Glove = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a matcher for each k and n, and plot its F1.

    Scores are on validation classes. The folder gets results.csv, and sweep.html, which opens offline.
    If it is stopped, the same command goes on from there.

    \b
    Examples:
      owl sweep builtin --quick --output sweep
      owl sweep intents.csv --k 1,3,5,10,15,20 --n 1,3,5,9 --runs 3 --output sweep
    """
    from owl_core.charts import sweep_page  # Imported here, so that the other commands don't load Plotly.

    settings = SweepSettings(
        k=_numbers("--k", k),
        n=_numbers("--n", n),
        runs=runs,
        cross=cross,
        matcher=matcher,
        encoder=encoder,
        pace="quick" if quick else pace,
        seed=seed,
        glove=glove_setting(glove),
    )
    output = output.expanduser()
    check_folder(output, [RESULTS_FILE, _PAGE_FILE], *data)
    dataset = load(data, reader)
    settings.split(dataset)
    (output / _PAGE_FILE).unlink(missing_ok=True)  # So that a stopped sweep doesn't leave an earlier one's page.
    with monitor_bar() as monitor:
        results = experiments.sweep(dataset, settings, output, monitor, scheduler=scheduler)
    write_whole(output / _PAGE_FILE, sweep_page(results, settings.title(dataset.name), settings).encode())

    say_columns(results.drop(columns="run").groupby(["k", "n"]).mean().round(2))
    tell(f"Wrote {output / RESULTS_FILE} and {output / _PAGE_FILE}.")


@commands.command()
@with_option_groups
def reproduce(
    data: Data,
    output: Folder,
    reader: ExamplesReader,
    runs: Annotated[
        int | None, typer.Option(metavar="R", help="How many times to repeat: 3, or 1 with --quick.")
    ] = None,
    pace: Pace = ReproduceSettings.pace,
    quick: Quick = False,
    seed: Seed = ReproduceSettings.seed,
    glove: Glove = None,
    scheduler: Scheduler = None,
) -> None:
    """Run every row of the L2AC paper's Table 2.

    It prints F1 in percent, as the mean and deviation over the runs. The folder gets results.csv.
    The published pace can take hours. If it is stopped, the same command goes on from there.

    \b
    Examples:
      owl reproduce builtin --quick --output table
      owl reproduce electronics.csv groceries.csv --output table
    """
    if runs is None:
        runs = 1 if quick else ReproduceSettings.runs
    settings = ReproduceSettings(runs=runs, pace="quick" if quick else pace, seed=seed, glove=glove_setting(glove))
    output = output.expanduser()
    check_folder(output, [RESULTS_FILE], *data)
    dataset = load(data, reader)
    with monitor_bar() as monitor:
        results = experiments.reproduce(dataset, settings, output, monitor, scheduler=scheduler)

    say_columns(experiments.table_2(results))
    tell(f"Wrote {output / RESULTS_FILE}.")


def _numbers(option: str, value: str) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in value.split(","))
    except ValueError:
        raise typer.BadParameter("Give whole numbers between commas, such as 1,3,5.", param_hint=option) from None
