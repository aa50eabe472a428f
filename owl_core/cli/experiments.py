"""The commands that repeat the L2AC paper's experiments."""

from typing import Annotated

import typer

from owl_core import experiments
from owl_core.cli.console import monitor_bar, say_columns, tell
from owl_core.cli.datasets import load
from owl_core.cli.inputs import (
    Encoding,
    ExamplesShape,
    Header,
    InputFormat,
    LabelColumn,
    Sheet,
    SingleLabels,
    TextColumn,
    check_folder,
)
from owl_core.cli.options import (
    Data,
    Encoder,
    Folder,
    Glove,
    Matcher,
    Pace,
    Quick,
    Runs,
    Scheduler,
    Seed,
    glove_setting,
    listed,
    numbers,
)
from owl_core.experiments import RESULTS_FILE, ReproduceSettings, SweepSettings
from owl_core.tables.reading import Reading
from owl_core.utils.files import write_whole

commands = typer.Typer()

_PAGE_FILE = "sweep.html"


@commands.command()
def sweep(
    data: Data,
    output: Folder,
    k: Annotated[str, typer.Option("--k", metavar="K,…", help="Neighbours per class.")] = listed(SweepSettings.k),
    n: Annotated[str, typer.Option("--n", metavar="N,…", help="Negative classes per query.")] = listed(SweepSettings.n),
    runs: Runs = SweepSettings.runs,
    cross: Annotated[
        bool, typer.Option("--cross", help="Only the two lines through k = 5 and n = 9, or the nearest, not the grid.")
    ] = SweepSettings.cross,
    matcher: Matcher = SweepSettings.matcher,
    encoder: Encoder = SweepSettings.encoder,
    pace: Pace = SweepSettings.pace,
    quick: Quick = False,
    seed: Seed = SweepSettings.seed,
    glove: Glove = None,
    scheduler: Scheduler = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    single_labels: SingleLabels = False,
    shape: ExamplesShape = None,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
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
        k=numbers("--k", k),
        n=numbers("--n", n),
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
    reading = Reading(format=input_format, sheet=sheet, encoding=encoding, header=header)
    dataset = load(data, text_column, label_column, shape, single_labels, reading)
    settings.split(dataset)
    (output / _PAGE_FILE).unlink(missing_ok=True)  # If this sweep is stopped, an earlier one's would pass for its own.
    with monitor_bar() as monitor:
        results = experiments.sweep(dataset, settings, output, monitor, scheduler=scheduler)
    write_whole(output / _PAGE_FILE, sweep_page(results, settings.title(dataset.name), settings).encode())

    say_columns(results.drop(columns="run").groupby(["k", "n"]).mean().round(2))
    tell(f"Wrote {output / RESULTS_FILE} and {output / _PAGE_FILE}.")


@commands.command()
def reproduce(
    data: Data,
    output: Folder,
    runs: Annotated[
        int | None, typer.Option(metavar="R", help="How many times to repeat: 3, or 1 with --quick.")
    ] = None,
    pace: Pace = ReproduceSettings.pace,
    quick: Quick = False,
    seed: Seed = ReproduceSettings.seed,
    glove: Glove = None,
    scheduler: Scheduler = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    single_labels: SingleLabels = False,
    shape: ExamplesShape = None,
    input_format: InputFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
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
    reading = Reading(format=input_format, sheet=sheet, encoding=encoding, header=header)
    dataset = load(data, text_column, label_column, shape, single_labels, reading)
    with monitor_bar() as monitor:
        results = experiments.reproduce(dataset, settings, output, monitor, scheduler=scheduler)

    say_columns(experiments.table_2(results))
    tell(f"Wrote {output / RESULTS_FILE}.")
