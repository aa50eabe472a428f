import hashlib
import json
import shutil
import socket

import numpy as np
import pytest
import safetensors.numpy

from owl_core import Classifier, OwlError, encoders
from owl_core.experiments import TrainSettings, train
from owl_core.experiments.meta_training import MODEL_FILE
from owl_core.experiments.settings import Baseline
from owl_core.model import Model, shipped_model
from tests.experiments.small import few_intents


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
    folder, shorter_pace, support, tmp_path, fresh_machine
):
    with pytest.raises(OwlError, match="owl train"):
        Classifier(folder)
    train(few_intents(examples=10), TrainSettings(encoder=str(folder), pace="quick"), tmp_path)
    support.use_model(tmp_path / MODEL_FILE)
    assert support.predict(["The app crashes when I open it"])[0].best_label == "App crash"
    assert Baseline.of(support) == Baseline(str(folder), support.trained_model)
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


def variant(folder, copy, file, contents):
    """The same weights, with one configuration file replaced."""
    shutil.copytree(folder, copy)
    (copy / file).write_text(json.dumps(contents))
    return copy


CLS = (
    "1_Pooling/config.json",
    {"word_embedding_dimension": 384, "pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
)
PROMPT = "config_sentence_transformers.json", {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


def test_pooling_and_prompts_count_and_a_fingerprint_of_the_weights_alone_still_opens(folder, tmp_path):
    others = [variant(folder, tmp_path / str(number), *change) for number, change in enumerate([CLS, PROMPT])]
    first, *rest = map(encoders.load_encoder, [folder, *others])
    assert len({encoder.name for encoder in [first, *rest]}) == 3

    weights = sorted(safetensors.numpy.load_file(folder / "model.safetensors").items())
    old_name = "st-" + hashlib.sha256(b"".join(tensor.tobytes() for _, tensor in weights)).hexdigest()[:16]
    stored = encoders.find(old_name)
    np.testing.assert_allclose(stored.encode(["a parcel"]), first.encode(["a parcel"]))
    with Classifier.open(tmp_path / "old.owl") as classifier:
        classifier.use_model(Model(stored, shipped_model().matcher, "An old model").to_bytes())
    with Classifier.open(tmp_path / "old.owl", folder) as classifier:
        assert (classifier.encoder.name, first.name == old_name) == (old_name, False)


@pytest.mark.parametrize("change", [CLS, PROMPT], ids=["pooling", "prompt"])
def test_a_presets_weights_that_are_read_otherwise_are_no_preset(change, folder, tmp_path):
    copy = variant(folder, tmp_path / "copy", *change)
    (copy / "model.safetensors").unlink()
    (copy / "model.safetensors").symlink_to(encoders.PRESETS["fast"].weights.locate())
    assert encoders.load_encoder(copy).name.startswith("st-")


def test_static_embeddings_work(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({"?": 0, "parcel": 1, "card": 2}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.enable_truncation(4)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, np.eye(3, dtype="f4"))]).save(
        str(tmp_path / "static"), create_model_card=False
    )
    encoder = encoders.load_encoder(tmp_path / "static")
    vectors = encoder.encode_prepared(["parcel", "parcel " * 600 + "card " * 800, ""])
    np.testing.assert_allclose(vectors, [[0, 1, 0], [0, 0.6, 0.8], [3**-0.5] * 3], atol=1e-5)


def test_a_cached_model_loads_without_the_network(folder, tmp_path, monkeypatch):
    repository, revision = tmp_path / "cache" / "models--someone--shallow", "0" * 40
    shutil.copytree(folder, repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "cache"))

    def refuse(*address):
        pytest.fail(f"It went to the network: {address}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    assert encoders.load_encoder("someone/shallow").name == encoders.load_encoder(folder).name
