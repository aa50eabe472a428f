from pathlib import Path

import pandas as pd
import pytest

from owl_core import Classifier, experiments
from owl_core.evaluation.metrics import F1
from owl_core.experiments.datasets import BUILTIN
from owl_core.model import read_model
from owl_core.utils import environment

TRAIN = ("train", "intents.csv", "--matcher", "paper", "--pace", "quick", "--k", "2", "--n", "2")


@pytest.fixture(autouse=True)
def intents(owl, tmp_path, monkeypatch):
    """intents.csv: 20 classes of 5 examples, and one that is too small."""
    monkeypatch.setenv("OWL_HOME", str(tmp_path / "home"))
    pd.read_csv(BUILTIN.path).groupby("label").head(5).head(101).to_csv("intents.csv", index=False)


def test_a_trained_matcher_is_compared_and_switched_on_and_off(owl, workspace):
    trained = owl(*TRAIN, "--workspace", workspace)
    assert trained.code == 0
    assert {"new", "current"} <= {line.partition(" ")[0] for line in trained.out.splitlines()}
    assert "owl use support.owl model.safetensors" in trained.out
    assert "Left out 1 class with fewer than 4 examples: “no heating”." in trained.err
    assert not list(Path().glob("*.work"))

    assert "now uses model.safetensors" in owl("use", workspace, "model.safetensors").out
    with Classifier.open(workspace) as classifier:
        assert classifier.trained_model == Path("model.safetensors").read_bytes()
    assert "now uses the shipped" in owl("use", workspace, "--shipped").out
    assert "already uses the shipped" in owl("use", workspace, "--shipped").out


@pytest.mark.parametrize(
    ("macro", "verdict"),
    [
        (80.3, "about as good"),
        (79.5, "about as good"),
        (82, "is better here, by 2.0 points"),
        (77, "is worse here, by 3.0 points"),
    ],
)
def test_only_a_clear_difference_is_called_better_or_worse(owl, monkeypatch, macro, verdict):
    def train(dataset, settings, folder, *_):
        folder.mkdir()
        (folder / "model.safetensors").touch()
        return experiments.Training("A trained matcher", (), 4, F1(80, macro), F1(80, 80))

    monkeypatch.setattr(experiments, "train", train)
    assert verdict in owl(*TRAIN).out


def test_training_starts_from_the_workspace_and_its_matcher_is_the_rival_whatever_the_runs_encoder(owl):
    def rival(outcome):
        assert "Compared with: The shipped matcher, with the multilingual encoder." in outcome.out
        return next(line.split() for line in outcome.out.splitlines() if line.startswith("current"))

    Classifier.open("post.owl", "multilingual").close()
    own = owl(*TRAIN, "--workspace", "post.owl")
    assert read_model(Path("model.safetensors").read_bytes()).encoder.name == "multilingual"
    assert rival(owl(*TRAIN, "--workspace", "post.owl", "--encoder", "fast")) == rival(own)
    owl("use", "post.owl", "model.safetensors")
    assert "with the multilingual encoder" in owl("use", "post.owl", "--shipped").out


def test_interrupted_training_keeps_its_work_and_ends_with_the_same_model(owl, monkeypatch):
    def interrupt(report):
        if report.stage == "Comparing":
            raise KeyboardInterrupt

    train = experiments.train
    with monkeypatch.context() as patch:
        patch.setattr(experiments, "train", lambda *given: train(*given[:3], experiments.Monitor(interrupt)))
        assert owl(*TRAIN).code == 130
    assert Path(".model.safetensors.work").is_dir()
    assert not Path("model.safetensors").exists()

    assert owl(*TRAIN).code == owl(*TRAIN, "--output", "whole.safetensors").code == 0
    assert Path("model.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()


def test_a_sweep_writes_its_results_and_its_page(owl):
    swept = owl("sweep", "intents.csv", "--k", "1,2", "--n", "2", "--runs", "1", "--quick", "--output", "new/sweep")
    assert swept.code == 0
    results = pd.read_csv("new/sweep/results.csv")
    assert list(results) == ["k", "n", "run", "weighted_f1", "macro_f1"]
    assert results.k.tolist() == [1, 2]
    assert "intents.csv" in Path("new/sweep/sweep.html").read_text(encoding="utf-8")
    assert "macro_f1" in swept.out


def test_reproduce_passes_on_its_settings_and_prints_the_table(owl, monkeypatch):
    def reproduce(dataset, settings, folder, monitor, scheduler):
        assert "model-written" in dataset.name
        assert (settings, folder) == (experiments.ReproduceSettings(pace="quick", runs=2), Path("table"))
        rows = [("DOC-CNN", 25, 1, 50, 40), ("DOC-CNN", 25, 2, 52, 44)]
        return pd.DataFrame(rows, columns=["method", "seen", "run", "weighted_f1", "macro_f1"])

    monkeypatch.setattr(experiments, "reproduce", reproduce)
    table = owl("reproduce", "builtin", "--quick", "--runs", "2", "--output", "table").out
    assert "DOC-CNN" in table
    assert "51.0" in table


def test_datasets_are_listed_and_copied(owl):
    listing = owl("datasets").out
    assert all(word in listing for word in ("model-written", "banking77", "clinc150", "CC BY 4.0"))
    assert owl("datasets", "builtin", "--output", "copy.csv").out == "copy.csv\n"
    assert Path("copy.csv").read_bytes() == BUILTIN.path.read_bytes()


def test_a_file_comes_before_a_data_set_of_its_name(owl):
    Path("examples.csv").rename("builtin")
    assert "Left out 2 classes" in owl("train", "builtin").err


@pytest.mark.parametrize("command", ["train", "sweep", "reproduce"])
def test_a_missing_extra_gives_the_install_command(owl, monkeypatch, command):
    monkeypatch.setattr(environment, "find_spec", lambda module: None)
    outcome = owl(command, "builtin", "--output", "out.safetensors")
    assert outcome.code == 1
    assert 'pip install ".[train]"' in outcome.err


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("train examples.csv", 1, "needs at least"),
        ("train missing.csv", 1, "There is no file missing.csv"),
        ("train intents.csv --k 0", 1, "Give k as whole numbers"),
        ("train intents.csv --output intents.csv", 1, "would overwrite intents.csv"),
        ("train intents.csv --output support.owl", 1, "Use --output support.safetensors"),
        ("train intents.csv --matcher best", 2, "context"),
        ("sweep intents.csv --k 1,x --output out", 2, "such as 1,3,5"),
        ("sweep intents.csv --output texts.csv", 1, "texts.csv is a file"),
        ("reproduce results.csv --output .", 1, "would overwrite results.csv"),
        ("use support.owl", 2, "either a model file, --encoder or --shipped"),
        ("use support.owl model.safetensors --shipped", 2, "either a model file, --encoder or --shipped"),
        ("datasets banking", 1, "builtin, banking77, clinc150"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(owl, arguments, code, message):
    Path("results.csv").write_text("text,label\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = owl(*arguments.split())
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
