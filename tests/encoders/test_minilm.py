import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import Classifier, OwlError
from owl_core.encoders._minilm import NETWORK, TOKENIZER


@given(texts=st.lists(st.text(st.characters(), max_size=30), max_size=5))
def test_any_texts_give_unit_rows_that_ignore_their_batch(encoder, texts):
    vectors = encoder.encode(texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), encoder.dimension), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    for text, vector in zip(texts, vectors, strict=True):
        np.testing.assert_allclose(encoder.encode([text])[0], vector, atol=1e-6)


def test_progress_runs_to_the_end(encoder):
    reports = []
    encoder.encode(map(str, range(300)), lambda done, total: reports.append((done, total)))
    assert reports == [(256, 300), (300, 300)]


def test_the_model_is_read_from_a_named_folder(tmp_path, encoder):
    shutil.copy(NETWORK.locate(), tmp_path / "model_quantized.onnx")
    with pytest.raises(OwlError, match=r"has no tokenizer\.json"):
        Classifier(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(OwlError, match="damaged"):
        Classifier(tmp_path)
    shutil.copy(TOKENIZER.locate(), tmp_path / "tokenizer.json")
    np.testing.assert_array_equal(Classifier(tmp_path).encoder.encode(["hello"]), encoder.encode(["hello"]))


def test_offline_with_no_model_it_says_what_to_do(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "OWL_MODEL_FOLDER": ""}
    script = "from owl_core import Classifier; Classifier().add(['a'], ['b'])"
    result = subprocess.run([sys.executable, "-c", script], env=offline, capture_output=True, text=True)
    assert "OwlError" in result.stderr.splitlines()[-1]
    assert "OWL_MODEL_FOLDER" in result.stderr.splitlines()[-1]


def test_an_unknown_encoder_lists_the_presets():
    with pytest.raises(OwlError, match="fast"):
        Classifier("quick")


def test_texts_that_the_model_cannot_read_are_not_alike(encoder):
    vectors = encoder.encode(["😀 👍", "😡 💩", "🤬 🤮!", "ขอบคุณ ครับ"])
    assert np.abs(vectors @ vectors.T - np.eye(4)).max() < 0.25
