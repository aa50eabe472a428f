"""What every matcher offers."""

from collections.abc import Sequence
from typing import Protocol, Self

from owl_core._types import Floats, Ints, Tensors
from owl_core.memory import Memory


class Matcher(Protocol):
    """Gives the probability that a query belongs to a class. Classes are named by their position in the memory."""

    @property
    def k(self) -> int:
        """The neighbours that it reads in each class."""
        ...

    def expecting(self, unknown_share: float | None) -> Self:
        """Return the matcher with its probabilities corrected for the share of queries that have no class."""
        ...

    def likeliest(self, memory: Memory, texts: Sequence[str], queries: Floats) -> tuple[Ints, Floats]:
        """Return the classes that each query could belong to and their probabilities, both `queries × candidates`."""
        ...

    def ranking(self, memory: Memory, text: str, query: Floats, wanted: Ints) -> tuple[Ints, Floats]:
        """Return the wanted classes, and at least the top of `likeliest`, with their probabilities, best first."""
        ...

    def of_class(self, memory: Memory, texts: Sequence[str], queries: Floats, position: int) -> Floats:
        """Return each query's probability for one class."""
        ...

    def tensors(self) -> Tensors:
        """Return everything that it has learned, for saving."""
        ...
