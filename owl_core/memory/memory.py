"""All the seen classes at one moment, with the statistics that they share."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from owl_core.errors import OwlError
from owl_core.memory.classes import Group, SeenClass, StoredTexts
from owl_core.memory.ranker import Search, Space, search_for
from owl_core.memory.totals import Totals, Vocabulary
from owl_core.results import Example
from owl_core.utils.levels import families, has_levels
from owl_core.utils.text import folded
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints

T = TypeVar("T")

_LEAST_SHRINKAGE = 0.15


class Memory:
    """An immutable set of classes, which threads can share. They are sorted by name, and that order settles ties."""

    def __init__(self, classes: Iterable[SeenClass] = (), totals: Totals | None = None) -> None:
        self.classes = tuple(sorted(classes, key=lambda seen: seen.name))
        self.position = {seen.name: index for index, seen in enumerate(self.classes)}
        self.sizes: Ints = np.array([len(seen) for seen in self.classes], dtype=np.int64)
        self._totals = totals
        self._earlier: tuple[Totals, set[SeenClass]] | None = None
        """The totals of some earlier classes, from which this memory's follow when they are first needed."""
        self._cache: dict[str, tuple[object, Any]] = {}

    def __contains__(self, label: str) -> bool:
        return label in self.position

    def __getitem__(self, label: str) -> SeenClass:
        if not isinstance(label, str) or label not in self:
            alike = difflib.get_close_matches(str(label), self.position, n=1)
            remedy = f"Did you mean “{alike[0]}”?" if alike else "Check the list of classes."
            raise OwlError(f"There is no class called “{label}”. {remedy}")
        return self.classes[self.position[label]]

    def get(self, label: str) -> SeenClass | None:
        return self.classes[self.position[label]] if label in self else None

    def groups(self, counter_examples: StoredTexts) -> list[Group]:
        """Return the classes that have examples, and last the counter-examples, if there are any."""
        classes: list[Group] = [seen for seen in self.classes if not seen.provisional]
        return [*classes, counter_examples] if counter_examples.texts else classes

    def cached(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """Return a result that depends only on this memory and on `key`. Each name keeps only its latest result.

        The result shouldn't refer to this memory, since a cycle would delay the freeing of both.
        """
        found = self._cache.get(name)
        if found is None or found[0] != key:
            found = self._cache[name] = key, compute()
        result: T = found[1]
        return result

    def with_classes(self, classes: Iterable[SeenClass]) -> "Memory":
        """Return a memory of these classes. Its totals are updated from this one's, if that is cheaper."""
        after, earlier = Memory(classes), (self._totals, set(self.classes)) if self._totals else self._earlier
        if earlier and sum(map(len, earlier[1].symmetric_difference(after.classes))) < after.sizes.sum():
            for gone in earlier[1].difference(after.classes):
                _ = gone.vectors, gone.ngrams, gone.summary  # Read these now, since the file may soon erase them.
            after._earlier = earlier
        return after

    def only(self, labels: Iterable[str]) -> "Memory":
        """Return the memory as it would be if only these classes were seen."""
        kept = {self[label] for label in labels}
        if not kept:
            raise OwlError("No class is left to choose from. Keep at least one.")
        return self if len(kept) == len(self.classes) else self.with_classes(kept)

    def examples(self, label: str | None, containing: str) -> list[Example]:
        wanted = folded(containing)
        found = (
            seen.example(row)
            for seen in (self.classes if label is None else [self[label]])
            for row, text in enumerate(seen.texts[: seen.examples])
            if not wanted or wanted in folded(text)
        )
        return sorted(found, key=lambda example: example.id)

    def holders(self, digests: Ints) -> dict[int, list[int]]:
        """Map the position of each digest that is stored to the positions of the classes that hold it."""
        stored, owners = self._owners_by_digest
        starts, ends = np.searchsorted(stored, digests, "left"), np.searchsorted(stored, digests, "right")
        return {row: sorted(owners[starts[row] : ends[row]].tolist()) for row in np.flatnonzero(ends > starts).tolist()}

    @lazy
    def is_frame(self) -> bool:
        """Whether the classes are a code frame: most of them, and at least two, were made from their names."""
        return sum(seen.in_frame for seen in self.classes) > max(1, len(self.classes) / 2)

    @lazy
    def family_numbers(self) -> Ints | None:
        """For each class, a number that it shares with its siblings. None if no class has a parent."""
        if not has_levels(self.position):
            return None
        numbers = {name: number for number, names in enumerate(families(self.position).values()) for name in names}
        return np.array([numbers[name] for name in self.position])

    @lazy
    def _owners_by_digest(self) -> tuple[Ints, Ints]:
        digests = np.concatenate([np.empty(0, np.int64), *(seen.digests for seen in self.classes)])
        order = np.argsort(digests)
        return digests[order], np.repeat(np.arange(len(self.classes)), self.sizes)[order]

    @property
    def dimension(self) -> int:
        return len(self.classes[0].name_vector)

    @lazy
    def search(self) -> Search:
        return search_for(self.classes, self.unwhitened, self.whitened)

    @lazy
    def holds_wordless(self) -> bool:
        return any(seen.summary.wordless for seen in self.classes)

    @lazy
    def mean_tightness(self) -> Floats:
        """The mean `Summary.tightness` of the classes with two examples or more."""
        total: Floats = np.array([seen.summary.tightness for seen in self.classes], dtype=np.float64).sum(axis=0)
        return total / max(1, int(np.count_nonzero(self.sizes > 1)))

    @property
    def totals(self) -> Totals:
        if self._totals is None:
            totals, counted = self._earlier or (Totals.zero(self.dimension), set())
            new = [seen for seen in self.classes if seen not in counted]
            self._totals, self._earlier = totals.changed(new, counted.difference(self.classes)), None
        return self._totals

    @lazy
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.totals.usage, len(self.classes))

    @lazy
    def unwhitened(self) -> Space:
        return Space(self.classes)

    @lazy
    def shrinkage(self) -> float:
        """How far the pooled covariance is drawn toward the identity: all the way when no class has two examples."""
        dimension, freedom = self.dimension, int(self.sizes.sum()) - len(self.classes)
        return max(_LEAST_SHRINKAGE, dimension / (dimension + freedom / 2))

    @lazy
    def whitened(self) -> Space:
        """The space in which the directions that vary *within* classes count for less."""
        scatter = self.totals.scatter
        dimension, trace = len(scatter), np.trace(scatter)
        if trace < 1e-6:
            return self.unwhitened
        covariance = (1 - self.shrinkage) * dimension / trace * scatter + self.shrinkage * np.eye(dimension)
        return Space(self.classes, _inverse_upper(np.linalg.cholesky(covariance, upper=True)).astype(np.float32))


def _inverse_upper(matrix: Floats) -> Floats:
    """Invert an upper triangular matrix by halves, which takes a fraction of the work of a general inverse."""
    half = len(matrix) // 2
    if half < 32:
        return np.linalg.inv(matrix)
    first, last = _inverse_upper(matrix[:half, :half]), _inverse_upper(matrix[half:, half:])
    return np.block([[first, -first @ matrix[:half, half:] @ last], [np.zeros((len(last), half)), last]])
