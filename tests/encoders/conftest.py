import pytest


@pytest.fixture(autouse=True)
def encode_each_text_once():
    """Here the encoder itself is tested, so no vector is remembered."""
