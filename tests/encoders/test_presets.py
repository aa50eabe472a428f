import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core import Classifier, OwlError
from owl_core.encoders import PRESETS, Transformer, runtimes, transformer

pytestmark = pytest.mark.usefixtures("encode_afresh")

FAST = PRESETS["fast"]
TEXTS = ["Where is my parcel?", "Größe 42, bitte", "HP-1020 toner, black", "It rained all week. " * 20]


@pytest.mark.every_preset
@settings(max_examples=12)
@given(texts=st.lists(st.text(st.characters(), max_size=30), max_size=5))
def test_any_texts_give_unit_rows_that_ignore_their_batch(encoder, texts):
    vectors = encoder.encode(texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), encoder.dimension), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    for text, vector in zip(texts, vectors, strict=True):
        np.testing.assert_allclose(encoder.encode([text])[0], vector, atol=1e-6)


def test_progress_runs_to_the_end(encoder):
    reports = []
    encoder.encode(map(str, range(1100)), lambda done, total: reports.append((done, total)))
    assert reports == [(1024, 1100), (1100, 1100)]


@pytest.mark.every_preset
def test_eight_bits_give_nearly_the_makers_vectors_in_any_batch(preset, encoder, tickets, monkeypatch):
    from sentence_transformers import SentenceTransformer

    checkpoint = PRESETS[preset].weights
    makers = SentenceTransformer(checkpoint.repository, revision=checkpoint.revision)
    assert np.vecdot(encoder.encode(TEXTS), makers.encode(TEXTS, normalize_embeddings=True)).min() > 0.98
    np.testing.assert_allclose([encoder.encode([text])[0] for text in tickets[0][::24]], tickets[2][::24], atol=1e-6)

    # One rounding that goes the other way changes all that follow, so the runtimes can only be equally near.
    monkeypatch.setattr(transformer, "fastest_runtime", lambda: runtimes.Onnx)
    texts = [" ".join(" ".join(tickets[0]).split()[length : 2 * length]) for length in range(1, 80, 8)]
    exact = makers.encode(texts, normalize_embeddings=True)
    usual, onnx = (np.vecdot(each.encode(texts), exact).mean() for each in (encoder, Transformer(PRESETS[preset])))
    assert usual == pytest.approx(onnx, abs=1e-3)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(transformer, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def test_the_model_is_read_from_a_named_folder(tmp_path, encoder, empty_cache):
    shutil.copy(FAST.weights.locate(), tmp_path / "model.safetensors")
    with pytest.raises(OwlError, match=r"has no tokenizer\.json"):
        Classifier(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(OwlError, match="damaged"):
        Classifier(tmp_path)
    shutil.copy(FAST.tokenizer.locate(), tmp_path / "tokenizer.json")
    assert Classifier(tmp_path).encoder.name == "fast"


def test_a_damaged_cache_is_made_again(encoder, empty_cache):
    Transformer(FAST)
    [cached] = empty_cache.iterdir()
    whole = cached.read_bytes()
    cached.write_bytes(whole[:1000])
    np.testing.assert_array_equal(Transformer(FAST).encode(TEXTS), encoder.encode(TEXTS))
    assert cached.read_bytes() == whole


@pytest.mark.parametrize("runtime", [runtimes.Onnx, runtimes.OnnxOnGpu])
def test_the_graphs_for_other_processors_ignore_the_batch_too(runtime, tickets, monkeypatch):
    monkeypatch.setattr(transformer, "fastest_runtime", lambda: runtime)
    other, texts = Transformer(FAST), tickets[0][:40]
    assert np.vecdot(other.encode(texts), tickets[2][:40]).min() > 0.99
    assert np.vecdot(other.encode(texts), [other.encode([text])[0] for text in texts]).min() > 0.998


def test_offline_with_no_model_it_says_what_to_do(tmp_path):
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
        "OWL_MODEL_FOLDER": "",
    }
    script = "from owl_core import Classifier; Classifier().add(['a'], ['b'])"
    result = subprocess.run([sys.executable, "-c", script], env=offline, capture_output=True, text=True)
    assert "OwlError" in result.stderr.splitlines()[-1]
    assert "OWL_MODEL_FOLDER" in result.stderr.splitlines()[-1]


def test_an_unknown_encoder_lists_the_presets():
    with pytest.raises(OwlError, match="fast"):
        Classifier("no such encoder")


def test_texts_that_the_model_cannot_read_are_not_alike(encoder):
    vectors = encoder.encode_prepared(["😀 👍", "😡 💩", "🤬 🤮!", "ขอบคุณ ครับ", "ฝนตก 2 วัน", "😀 2"])
    assert np.abs(vectors @ vectors.T - np.eye(6)).max() < 0.25
