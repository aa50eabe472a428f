"""Labelled texts with their vectors, in the form that training draws from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from owl_core.encoders import Encoder, encode_names
from owl_core.memory import Memory, SeenClass
from owl_core.utils.arrays import group_positions, unit
from owl_core.utils.types import Floats, Ints, Progress


@dataclass(frozen=True, eq=False)
class Corpus:
    names: Sequence[str]
    name_vectors: Floats
    labels: Ints
    """Each row's class, as a position in `names`."""
    texts: Sequence[str]
    vectors: Floats
    mistyped: Self | None = None
    """A copy of the corpus with typing mistakes added."""

    @classmethod
    def encoded(
        cls, encoder: Encoder, texts: Iterable[str], labels: Sequence[str], progress: Progress | None = None
    ) -> Self:
        texts, names = list(texts), sorted(set(labels))
        number = {name: position for position, name in enumerate(names)}
        numbers = np.array([number[label] for label in labels])
        return cls(names, encode_names(encoder, names), numbers, texts, encoder.encode(texts, progress))

    @cached_property
    def rows(self) -> dict[int, Ints]:
        """The rows of each class."""
        return group_positions(self.labels)

    @cached_property
    def means(self) -> Floats:
        return np.stack([self.vectors[self.rows[label]].mean(axis=0) for label in range(len(self.names))])

    def queries(self, rows: Ints) -> tuple[list[str], Floats]:
        return [self.texts[row] for row in rows.tolist()], self.vectors[rows]

    def only(self, rows: Ints) -> Self:
        texts, vectors = self.queries(rows)
        mistyped = self.mistyped and self.mistyped.only(rows)
        return replace(self, labels=self.labels[rows], texts=texts, vectors=vectors, mistyped=mistyped)

    def seen_class(self, label: int, rows: Ints) -> SeenClass:
        """Build a seen class from some rows, for a temporary memory. `label` and `rows` serve as the ids."""
        texts, vectors = self.queries(rows)
        return SeenClass(label, self.names[label], self.name_vectors[label], rows, texts, rows, vectors)

    def cleaned(self) -> Self:
        """Drop the rows that are nearer to another class's centre than to their own, but at most half of a class."""
        white = Memory(self.seen_class(label, rows) for label, rows in self.rows.items()).whitened
        points, means = white.project(self.vectors), white.project(self.means)
        others = means[self.labels] * np.bincount(self.labels)[self.labels, None] - points
        to_centres = unit(points) @ unit(means).T
        to_centres[np.arange(len(points)), self.labels] = -1
        margins = np.vecdot(unit(points), unit(others)) - to_centres.max(axis=1)
        kept = [rows[margins[rows] >= min(0, np.median(margins[rows]))] for rows in self.rows.values()]
        return self.only(np.concatenate(kept))
