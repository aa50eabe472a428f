"""Finding and loading the sentiment model. These tests don't need it."""

import pytest

from owl_core import OwlError
from owl_core.encoders.presets import SENTIMENT


def test_the_files_of_an_encoder_are_not_taken_for_a_damaged_sentiment_model(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(OwlError, match=r"Put this file in .*sst-2-english"):
        SENTIMENT.weights.locate(tmp_path)
