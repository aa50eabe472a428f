"""Finding and loading the sentiment model. These tests don't need it."""

import subprocess
import sys

import pytest

from owl_core import OwlError
from owl_core.encoders.presets import SENTIMENT


def test_the_files_of_an_encoder_are_not_taken_for_a_damaged_sentiment_model(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(OwlError, match=r"Put this file in .*sst-2-english"):
        SENTIMENT.weights.locate(tmp_path)


def test_classifying_does_not_import_the_sentiment_model():
    script = (
        "import sys, owl_core; c = owl_core.Classifier(); c.add(['a'], ['b']); c.predict(['a']); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "owl_core.classifier" in modules
    assert "owl_core.sentiment" not in modules
