"""The commands that train a matcher and switch to it, repeat the L2AC paper's experiments, and fetch data sets."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from tqdm import tqdm

from owl_core import experiments
from owl_core.cli.console import command, progress_bar, say, say_columns, tell, warn
from owl_core.cli.inputs import Commands, ExamplesReader, Scheduler, Workspace, existing
from owl_core.cli.outputs import check_folder, check_model_output, check_output
from owl_core.encoders import load_encoder
from owl_core.errors import OwlError
from owl_core.experiments import Dataset, ReproduceSettings, SweepSettings, Training, TrainSettings
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.datasets import NAMED, from_files
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.experiments.paper_table import table_2
from owl_core.experiments.settings import Baseline, EncoderKind, MatcherKind, PaceName
from owl_core.tables import read_table, write_table
from owl_core.training.run import Monitor, Report
from owl_core.utils.files import write_whole

commands = Commands()

Data = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Examples, as for `owl add`, or a name from `owl datasets`."),
]
Matcher = Annotated[MatcherKind, typer.Option(help="OWL's context matcher, or the L2AC paper's network.")]
Pace = Annotated[PaceName, typer.Option(help="How much work goes into each network.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Glove = Annotated[Path | None, typer.Option(metavar="FILE", help="Word vectors for the BiLSTM, in GloVe's format.")]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Quick = Annotated[bool, typer.Option("--quick", help="Use the quick pace, whatever --pace says.")]

_PAGE_FILE = "sweep.html"
_USUAL_K, _USUAL_N = (",".join(map(str, numbers)) for numbers in (SweepSettings.k, SweepSettings.n))
_SHARE_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}  {desc}"


@commands.command()
def train(
    data: Data,
    reader: ExamplesReader,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.safetensors", help="Where to save the model.")
    ] = Path(MODEL_FILE),
    matcher: Matcher = TrainSettings.matcher,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A preset, a sentence-transformers model, or bilstm. By default the workspace's, or fast.",
        ),
    ] = None,
    k: Annotated[int, typer.Option("--k", metavar="K", help="Neighbours per class.")] = TrainSettings.k,
    n: Annotated[int, typer.Option("--n", metavar="N", help="Negative classes per query.")] = TrainSettings.n,
    pace: Pace = TrainSettings.pace,
    seed: Seed = TrainSettings.seed,
    glove: Glove = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="FILE.owl", help="Start from its encoder, and compare with its matcher.")
    ] = None,
) -> None:
    """Meta-train a matcher on many labelled classes.

    It is compared with the current matcher on classes that its training never met. No workspace is changed.
    If it is stopped, the same command goes on from there.

    \b
    Examples:
      owl train builtin
      owl train intents.csv --workspace support.owl --output intents.safetensors
      owl train builtin --encoder sentence-transformers/all-MiniLM-L12-v2
      owl train banking77 --matcher paper --encoder bilstm --k 5 --n 9
    """
    output = output.expanduser()
    check_model_output(output, *data, glove, workspace)
    baseline = _baseline(workspace) if workspace else None
    if encoder is None:
        encoder = baseline.encoder if baseline else TrainSettings.encoder
    settings = TrainSettings(
        matcher=matcher, encoder=encoder, k=k, n=n, pace=pace, seed=seed, glove=_glove_setting(glove)
    )
    current = baseline.model if baseline else None
    dataset = _load(data, reader)

    work = output.with_name(f".{output.name}.work")
    with _monitor_bar() as monitor:
        training = experiments.train(dataset, settings, work, monitor, current)
    write_whole(output, (work / MODEL_FILE).read_bytes())
    shutil.rmtree(work, ignore_errors=True)

    _compare(training, "current" if current else "shipped", settings.rival(current).description)
    say(f"Saved as {output}. To switch it on: {command('use', workspace or 'FILE.owl', output)}")


@commands.command()
def use(
    workspace: Workspace,
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL.safetensors]", help="A file that `owl train` wrote.")
    ] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Go back to OWL's matcher and the earlier encoder.")
    ] = False,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="fast, accurate or multilingual. With a model: where its own encoder is."),
    ] = None,
) -> None:
    """Switch a workspace to another encoder, to a trained matcher, or back.

    A trained model is stored in the workspace. With another encoder, every example is encoded again.

    \b
    Examples:
      owl use support.owl --encoder multilingual
      owl use support.owl model.safetensors
      owl use support.owl --shipped
    """
    if (shipped and model) or not (shipped or model or encoder):
        raise typer.BadParameter("Give either a model file, --encoder or --shipped.")
    with existing(workspace) as classifier, progress_bar("Encoding") as progress:
        before = classifier.revision
        if encoder and not model:
            classifier.use_encoder(encoder, progress=progress)
        else:
            if encoder:
                load_encoder(encoder)  # From now on this machine knows where to find it.
            classifier.use_model(model, progress=progress)
        changed = classifier.revision != before
        matcher = model or f"the shipped matcher, with the {classifier.encoder.name} encoder"
    say(f"{workspace} {'now' if changed else 'already'} uses {matcher}.")


@commands.command()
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
        glove=_glove_setting(glove),
    )
    output = output.expanduser()
    check_folder(output, [RESULTS_FILE, _PAGE_FILE], *data)
    dataset = _load(data, reader)
    settings.split(dataset)
    (output / _PAGE_FILE).unlink(missing_ok=True)  # So that a stopped sweep doesn't leave an earlier one's page.
    with _monitor_bar() as monitor:
        results = experiments.sweep(dataset, settings, output, monitor, scheduler=scheduler)
    write_whole(output / _PAGE_FILE, sweep_page(results, settings.title(dataset.name), settings).encode())

    say_columns(results.drop(columns="run").groupby(["k", "n"]).mean().round(2))
    tell(f"Wrote {output / RESULTS_FILE} and {output / _PAGE_FILE}.")


@commands.command()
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
    settings = ReproduceSettings(runs=runs, pace="quick" if quick else pace, seed=seed, glove=_glove_setting(glove))
    output = output.expanduser()
    check_folder(output, [RESULTS_FILE], *data)
    dataset = _load(data, reader)
    with _monitor_bar() as monitor:
        results = experiments.reproduce(dataset, settings, output, monitor, scheduler=scheduler)

    say_columns(table_2(results))
    tell(f"Wrote {output / RESULTS_FILE}.")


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
    if name is None or name not in NAMED:
        raise OwlError(f"Name one of the data sets: {', '.join(NAMED)}.")
    if output:
        output = output.expanduser()
        check_output(output)
    path = _file(name)
    if output and output.suffix.lower() == path.suffix:
        write_whole(output, path.read_bytes())
    elif output:
        write_table(read_table(path), output)
    say(str(output or path))


@contextmanager
def _monitor_bar() -> Iterator[Monitor]:
    """Yield a monitor that shows an experiment's progress: as a bar on a terminal, or else as one line per stage."""
    stages: set[str] = set()
    with tqdm(total=1, bar_format=_SHARE_BAR, smoothing=0, miniters=0, leave=False, disable=None) as bar:

        def show(report: Report) -> None:
            if not bar.disable:
                bar.set_description_str(report.stage, refresh=False)
                bar.update(min(report.share, 1) - bar.n)
            elif report.stage not in stages:
                stages.add(report.stage)
                tell(f"{report.share:4.0%}  {report.stage}")

        yield Monitor(show)


def _baseline(workspace: Path) -> Baseline:
    with existing(workspace) as classifier:
        return Baseline.of(classifier)


def _compare(training: Training, rival: str, description: str) -> None:
    scores = {"new": astuple(training.new), rival: astuple(training.current)}
    table = pd.DataFrame.from_dict(scores, orient="index", columns=["weighted F1", "macro F1"])
    say(f"{training.description}.")
    say(f"Compared with: {description}.")
    say(f"On {training.test_classes} classes that its training never met, half of them seen:")
    say()
    say_columns(table.map("{:.1f}".format))
    say()
    say(training.verdict)


def _numbers(option: str, value: str) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in value.split(","))
    except ValueError:
        raise typer.BadParameter("Give whole numbers between commas, such as 1,3,5.", param_hint=option) from None


def _glove_setting(path: Path | None) -> str | None:
    return str(path.expanduser()) if path else None


def _load(data: Sequence[Path], reader: ExamplesReader) -> Dataset:
    """Read files as one dataset. A name from `owl datasets` may be given in place of a file."""
    named = {path for path in data if str(path) in NAMED and not path.is_file()}
    files = [_file(path.name) if path in named else path for path in data]
    columns = reader.text_column or (), reader.label_column
    dataset = from_files(
        files, *columns, shape=reader.shape, single_labels=reader.single_labels, warn=warn, **reader.reading
    )
    dataset = replace(dataset, name=", ".join(NAMED[path.name].title if path in named else path.name for path in data))
    warn(*dataset.notes)
    return dataset


def _file(name: str) -> Path:
    """Return the file of a named data set. A public one is credited to its makers, and downloaded if need be."""
    named = NAMED[name]
    if named.sources:
        tell(f"{named.title} is by {named.makers}, under {named.licence}.")
    with progress_bar("Downloading", unit="bytes") as progress:
        return named.download(progress)


def _catalogue() -> pd.DataFrame:
    rows = [
        (each.classes, each.rows, "yes" if each.is_downloaded else "no", each.licence, each.makers)
        for each in NAMED.values()
    ]
    return pd.DataFrame(rows, list(NAMED), ["classes", "rows", "here", "licence", "makers"])
