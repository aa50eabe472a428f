"""What every encoder offers."""

from collections.abc import Hashable, Iterable
from typing import Protocol

from owl_core._types import Floats, Progress


class Encoder(Hashable, Protocol):
    """Turns texts into unit vectors. A text's vector never depends on the texts that it came with."""

    name: str
    dimension: int

    def encode(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Return float32 `texts × dimension`, one unit row a text."""
        ...

    def full_scale(self, vectors: Floats) -> Floats:
        """Return unit vectors as the paper's network should read them, with coordinates of order one."""
        ...
