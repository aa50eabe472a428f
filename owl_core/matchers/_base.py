"""What every matcher offers."""

from typing import Protocol

from owl_core._types import Floats, Ints, Tensors
from owl_core.memory import Memory


class Matcher(Protocol):
    """Gives the probability that a query belongs to a class. Classes are named by their position in the memory."""

    @property
    def k(self) -> int:
        """The neighbours that it reads in each class."""
        ...

    def best(self, memory: Memory, queries: Floats) -> tuple[Ints, Floats]:
        """Return each query's likeliest class and its probability."""
        ...

    def ranking(self, memory: Memory, query: Floats) -> tuple[Ints, Floats]:
        """Return every class and its probability for one query, likeliest first. The first is what `best` gives."""
        ...

    def of_class(self, memory: Memory, queries: Floats, position: int) -> Floats:
        """Return each query's probability for one class."""
        ...

    def tensors(self) -> Tensors:
        """Return everything that it has learned, for saving."""
        ...
