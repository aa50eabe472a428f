"""The interface of an encoder, and functions that encode class names and validate vectors given by the user."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.utils.arrays import unit
from owl_core.utils.text import as_strings, canonical, class_as_text, in_portions
from owl_core.utils.types import Floats, Progress

_REMEDY = "Pass what `encoder.encode(texts)` returns, or leave `vectors` out."


class Encoder(ABC):
    """Turns texts into unit vectors. A text's vector never depends on the texts that it came with."""

    name: str
    dimension: int

    def encode(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Prepare and encode texts, and return their unit vectors as a float32 array of `texts × dimension`."""
        return self.encode_prepared(map(prepare, as_strings(texts)), progress)

    def vectors_of(self, texts: Sequence[str], given: ArrayLike | None, progress: Progress | None = None) -> Floats:
        """Validate the vectors that a caller has given for these texts, or encode them if there are none."""
        return self.encode(texts, progress) if given is None else validated_vectors(given, len(texts), self)

    @abstractmethod
    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Encode texts that have already been through `prepare`."""

    def knows(self, word: str) -> bool:
        """Tell whether a word is in the vocabulary. By default all words are, so that none is taken for a typo."""
        return True

    def full_scale(self, vectors: Floats) -> Floats:
        """Rescale unit vectors for the L2AC paper's network, which expects coordinates of about 1 in size."""
        return vectors * math.sqrt(self.dimension)


class Pretrained(Encoder):
    """The base class of pretrained encoders. It encodes a repeated text only once."""

    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        rows: dict[str, int] = {}
        row_of_text = [rows.setdefault(text, len(rows)) for text in as_strings(texts)]
        distinct = list(rows)
        vectors = np.empty((len(distinct), self.dimension), dtype=np.float32)
        for some in in_portions(distinct):
            vectors[some] = unit(self._directions(list(map(canonical, distinct[some]))))
            if progress:
                progress(some.stop, len(distinct))
        return vectors if len(distinct) == len(row_of_text) else vectors[row_of_text]

    @abstractmethod
    def _directions(self, texts: list[str]) -> Floats:
        """Return an unnormalised vector for each text. One longer than the window is encoded in pieces and pooled."""


def encode_names(encoder: Encoder, names: Sequence[str], descriptions: Sequence[str] | None = None) -> Floats:
    """Encode class names as `names × dimension`. A name with no letter gets zeros."""
    words = list(map(class_as_text, names, descriptions or [""] * len(names)))
    spoken = [row for row, text in enumerate(words) if text]
    vectors = np.zeros((len(names), encoder.dimension), dtype=np.float32)
    if spoken:
        vectors[spoken] = encoder.encode([words[row] for row in spoken])
    return vectors


def validated_vectors(vectors: ArrayLike, texts: int, encoder: Encoder) -> Floats:
    """Return the user's vectors as float32 unit rows, or raise an error if they can't be this encoder's."""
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
    return array if np.allclose(lengths, 1) else array / lengths[:, None]  # Avoids a large copy.
