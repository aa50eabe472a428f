import json
import shutil

import pytest
import safetensors.numpy

from owl_core import Classifier, OwlError, encoders
from owl_core.experiments import MODEL_FILE, TrainSettings, train


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A sentence-transformers model that is no preset: MiniLM's first layer."""
    from sentence_transformers import SentenceTransformer

    checkpoint, folder = encoders.PRESETS["fast"].weights, tmp_path_factory.mktemp("shallow")
    options = {"revision": checkpoint.revision, "config_kwargs": {"num_hidden_layers": 1}}
    SentenceTransformer(checkpoint.repository, **options).save(str(folder))
    return folder


@pytest.fixture(autouse=True)
def fresh_machine(tmp_path, monkeypatch, encoder):
    def forget():
        shutil.rmtree(tmp_path / "home", ignore_errors=True)
        monkeypatch.setattr(encoders, "_loaded", {"fast": encoder})

    monkeypatch.setenv("OWL_HOME", str(tmp_path / "home"))
    forget()
    return forget


def test_any_model_gets_a_matcher_by_training_and_no_file_says_where_it_is(
    folder, intents, support, tmp_path, fresh_machine
):
    with pytest.raises(OwlError, match="owl train"):
        Classifier(folder)
    train(intents, TrainSettings(encoder=str(folder), pace="quick"), tmp_path)
    support.use_model(tmp_path / MODEL_FILE)
    assert support.predict(["The app crashes when I open it"])[0].best_label == "App crash"
    about = json.loads(safetensors.numpy.load_file(tmp_path / MODEL_FILE)["about"].tobytes())
    assert str(folder) not in str(about)

    support.save_copy(tmp_path / "copy.owl")
    fresh_machine()
    with pytest.raises(OwlError, match="hasn't met"):
        encoders.find(about["encoder"])
    with Classifier.open(tmp_path / "copy.owl", folder) as copy:
        assert copy.encoder.name == about["encoder"]
    assert encoders.find(str(folder)) is None


def test_the_end_of_a_long_text_counts(folder):
    opening = "Thank you for your earlier message. " * 60
    alone, whole, crash = encoders.load_encoder(folder).encode([opening, opening + "The app crashes. " * 90, "crash"])
    assert whole @ crash > alone @ crash + 0.1
