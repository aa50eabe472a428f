"""Vectors that a caller brings in place of the encoder's."""

import numpy as np
from numpy.typing import ArrayLike

from owl_core.encoders.base import Encoder
from owl_core.errors import OwlError
from owl_core.utils.types import Floats

_REMEDY = "Pass what `encoder.encode(texts)` returns, or leave `vectors` out."


def checked_vectors(vectors: ArrayLike, texts: int, encoder: Encoder) -> Floats:
    """Return them as float32 unit rows, or say why they can't be this encoder's."""
    try:
        array = np.asarray(vectors, dtype=np.float32)
    except (TypeError, ValueError):
        raise OwlError(f"The vectors are not a table of numbers. {_REMEDY}") from None
    if array.size == 0 == texts:
        return array.reshape(0, encoder.dimension)
    if array.shape != (texts, encoder.dimension):
        raise OwlError(f"The vectors have the shape {array.shape}, not {(texts, encoder.dimension)}. {_REMEDY}")
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.vecdot(array, array))
    if (broken := ~(np.isfinite(lengths) & (lengths > 0))).any():
        raise OwlError(f"The vector at position {broken.argmax()} is all zeros, or not finite. {_REMEDY}")
    scaled: Floats = array if np.allclose(lengths, 1) else array / lengths[:, None]  # A million need no copy.
    return scaled
