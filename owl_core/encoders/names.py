"""Class names as vectors."""

from collections.abc import Sequence

import numpy as np

from owl_core.encoders.base import Encoder
from owl_core.utils.text import class_as_text
from owl_core.utils.types import Floats


def encode_names(encoder: Encoder, names: Sequence[str], descriptions: Sequence[str] | None = None) -> Floats:
    """Return `names × dimension`. A name with no letter in it says nothing about its class, and gets zeros."""
    words = list(map(class_as_text, names, descriptions or [""] * len(names)))
    spoken = [row for row, text in enumerate(words) if text]
    vectors = np.zeros((len(names), encoder.dimension), dtype=np.float32)
    if spoken:
        vectors[spoken] = encoder.encode([words[row] for row in spoken])
    return vectors
