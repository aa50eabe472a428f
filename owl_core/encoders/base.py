"""What every encoder offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Protocol

import numpy as np

from owl_core.preparation import prepare
from owl_core.utils.arrays import unit
from owl_core.utils.text import as_strings, canonical
from owl_core.utils.types import Floats, Progress

_TEXTS_PER_REPORT = 1024


class Encoder(Hashable, Protocol):
    """Turns texts into unit vectors. A text's vector never depends on the texts that it came with."""

    name: str
    dimension: int

    def encode(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Return float32 `texts × dimension`, one unit row for what each text says once prepared."""
        ...

    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Do the same for texts that `prepare` has returned."""
        ...

    def full_scale(self, vectors: Floats) -> Floats:
        """Return unit vectors as the paper's network should read them, with coordinates of order one."""
        ...


class Pretrained(ABC):
    """What pretrained encoders share. A repeated text is encoded once."""

    name: str
    dimension: int

    def encode(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        return self.encode_prepared(map(prepare, as_strings(texts)), progress)

    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        rows: dict[str, int] = {}
        row_of_text = [rows.setdefault(canonical(text), len(rows)) for text in as_strings(texts)]
        distinct = list(rows)
        vectors = np.empty((len(distinct), self.dimension), dtype=np.float32)
        for start in range(0, len(distinct), _TEXTS_PER_REPORT):
            end = min(start + _TEXTS_PER_REPORT, len(distinct))
            vectors[start:end] = unit(self._directions(distinct[start:end]))
            if progress:
                progress(end, len(distinct))
        return vectors if len(distinct) == len(row_of_text) else vectors[row_of_text]

    def full_scale(self, vectors: Floats) -> Floats:
        return vectors * math.sqrt(self.dimension)

    @abstractmethod
    def _directions(self, texts: list[str]) -> Floats:
        """Return a vector of any length for each text. One beyond the window is encoded in pieces and pooled."""
