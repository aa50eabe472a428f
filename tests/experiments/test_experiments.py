from dataclasses import replace

import pandas as pd
import pytest

from owl_core import OwlError, experiments
from owl_core.experiments import Monitor, ReproduceSettings, SweepSettings, TrainSettings, resources
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.experiments.settings import PACES
from owl_core.training import doc
from owl_core.training.corpus import Corpus
from owl_core.training.paper import Pairs
from owl_core.training.run import Schedule
from owl_core.utils import environment
from tests.experiments.small import BRIEF_PACE, few_intents

PAPER = TrainSettings(matcher="paper", k=2, n=3, pace="quick")


class StoppedError(Exception):
    pass


def stopping_when(condition):
    def listener(report):
        if condition(report):
            raise StoppedError

    return Monitor(listener)


def test_a_stopped_training_goes_on_to_the_same_weights_and_another_seed_does_not(tmp_path, monkeypatch):
    monkeypatch.setitem(PACES, "quick", BRIEF_PACE)
    intents = few_intents()
    experiments.train(intents, PAPER, tmp_path / "whole")
    with pytest.raises(StoppedError):
        experiments.train(intents, PAPER, tmp_path / "stopped", stopping_when(lambda report: len(report.curve) == 2))
    reports = []
    experiments.train(intents, PAPER, tmp_path / "stopped", Monitor(reports.append))
    experiments.train(intents, replace(PAPER, seed=1), tmp_path / "other")

    whole, resumed, other = ((tmp_path / name / MODEL_FILE).read_bytes() for name in ("whole", "stopped", "other"))
    assert whole == resumed != other
    assert min(len(report.curve) for report in reports if report.stage == "Matcher") == 2
    assert reports[-1].share == pytest.approx(1)


@pytest.mark.parametrize("matcher", ["paper", "context"])
def test_a_sweep_writes_cells_as_they_finish_and_never_repeats_one(tmp_path, monkeypatch, matcher):
    monkeypatch.setitem(
        PACES, "quick", replace(PACES["quick"], episodes=10, meta_classifier=Schedule(1e-3, 128, 2, 2, 30))
    )
    intents = few_intents(classes=40, examples=10)
    settings = SweepSettings(matcher=matcher, k=(1, 3), n=(1, 3), runs=1, cross=True, pace="quick")
    with pytest.raises(StoppedError):
        experiments.sweep(intents, settings, tmp_path, stopping_when(lambda report: report.stage.startswith("k = 3")))
    first = pd.read_csv(tmp_path / RESULTS_FILE)
    results = experiments.sweep(intents, settings, tmp_path, stopping_when(lambda r: r.curve and "k = 1" in r.stage))
    assert list(results.columns) == ["k", "n", "run", "weighted_f1", "macro_f1"]
    assert results[["k", "n"]].to_numpy().tolist() == [[1, 3], [3, 1], [3, 3]]
    pd.testing.assert_frame_equal(first, results.head(1))
    assert results["macro_f1"].between(25, 100).all()


def test_table_2_has_every_row_and_no_network_learns_from_another_ones_classes(tmp_path, monkeypatch):
    monkeypatch.setitem(PACES, "quick", BRIEF_PACE)
    intents = few_intents(classes=60)
    learned = {"encoder": set(), "pairs": [], "doc": set()}
    label_of = {text: label for label, texts in intents.classes.items() for text in texts}

    def spy(owner, name, note):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: note(*arguments) or original(*arguments))

    spy(resources, "train_encoder", lambda lexicon, texts, *rest: learned["encoder"].update(map(label_of.get, texts)))
    spy(Pairs, "of", lambda corpus, *rest: learned["pairs"].append(set(corpus.names)))
    spy(doc, "probabilities", lambda kind, lexicon, texts, *rest: learned["doc"].update(map(label_of.get, texts)))
    results = experiments.reproduce(intents, ReproduceSettings(pace="quick", runs=1), tmp_path)

    roles = [learned["encoder"], *learned["pairs"], learned["doc"]]
    assert len(roles) == 4  # Neighbours were found once for meta-training, and once for validation.
    assert sum(map(len, roles)) == len(set.union(*roles)) == len(intents.classes)
    assert list(results.columns) == ["method", "seen", "run", "weighted_f1", "macro_f1"]
    assert len(results) == len(results.drop_duplicates(["method", "seen"])) == (13 + 2) * 3


def test_the_order_of_a_file_and_its_duplicates_change_nothing(intents, encoder):
    reversed_twice = replace(intents, texts=[*intents.texts[::-1]] * 2, labels=[*intents.labels[::-1]] * 2)
    assert reversed_twice.fingerprint == intents.fingerprint
    corpus = Corpus.encoded(encoder, *reversed_twice.rows(list(intents.classes)[:2]))
    assert list(map(len, corpus.rows.values())) == [20, 20]


@pytest.mark.parametrize("wrong", [{"k": ()}, {"k": (0,)}, {"n": (0,)}, {"runs": 0}, {"pace": "slow"}, {"glove": "a"}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(OwlError):
        SweepSettings(**wrong)


def test_an_intel_mac_is_not_sent_to_install_what_it_cannot(monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda module: module != "torch")
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(OwlError, match="Intel Macs"):
        environment.require("train", "Training")


def test_without_the_extra_the_install_command_is_given(intents, tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda module: module != "torch")
    with pytest.raises(OwlError, match=r'needs torch.*pip install "\.\[train\]"'):
        experiments.train(intents, PAPER, tmp_path)
