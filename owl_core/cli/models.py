"""The commands that train a matcher, and switch a workspace to it."""

import shutil
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from owl_core import experiments
from owl_core.cli.console import command, monitor_bar, progress_bar, say, say_columns
from owl_core.cli.datasets import load
from owl_core.cli.groups import with_option_groups
from owl_core.cli.inputs import ExamplesReader, Workspace, existing
from owl_core.cli.options import Data, Glove, Matcher, Pace, Seed, glove_setting
from owl_core.cli.outputs import check_model_output
from owl_core.encoders import load_encoder
from owl_core.experiments import MODEL_FILE, Baseline, Training, TrainSettings
from owl_core.utils.files import write_whole

commands = typer.Typer()


@commands.command()
@with_option_groups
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
        matcher=matcher, encoder=encoder, k=k, n=n, pace=pace, seed=seed, glove=glove_setting(glove)
    )
    current = baseline.model if baseline else None
    dataset = load(data, reader)

    work = output.with_name(f".{output.name}.work")
    with monitor_bar() as monitor:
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
    if training.new.macro <= training.current.macro:
        say(f"By macro F1, the new matcher is no better than the {rival} one.")
