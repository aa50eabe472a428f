"""A fixture for folders whose tests meet the same texts again and again, and aren't about the encoder."""

import numpy as np
import pytest

from owl_core.encoders import Transformer

_known = {}


@pytest.fixture(autouse=True)
def encode_each_text_once(monkeypatch):
    """The vectors are the real encoder's. `monkeypatch.undo()` has it work out each again."""
    encode = Transformer._directions

    def remembering(encoder, texts):
        known = _known.setdefault(encoder.name, {})
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, encode(encoder, new), strict=True))
        return np.array([known[text] for text in texts])

    monkeypatch.setattr(Transformer, "_directions", remembering)
