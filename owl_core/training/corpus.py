"""Labelled texts with their vectors, in the form that training draws from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from owl_core._arrays import group_positions
from owl_core._types import Floats, Ints, Progress
from owl_core.encoders import Encoder, encode_names
from owl_core.memory import SeenClass


@dataclass(frozen=True, eq=False)
class Corpus:
    names: Sequence[str]
    name_vectors: Floats
    labels: Ints
    """Each row's class, as a position in `names`."""
    vectors: Floats

    @classmethod
    def encoded(
        cls, encoder: Encoder, texts: Iterable[str], labels: Sequence[str], progress: Progress | None = None
    ) -> Self:
        names = sorted(set(labels))
        number = {name: position for position, name in enumerate(names)}
        numbers = np.array([number[label] for label in labels])
        return cls(names, encode_names(encoder, names), numbers, encoder.encode(texts, progress))

    @cached_property
    def rows(self) -> dict[int, Ints]:
        """The rows of each class."""
        return group_positions(self.labels)

    @cached_property
    def means(self) -> Floats:
        return np.stack([self.vectors[self.rows[label]].mean(axis=0) for label in range(len(self.names))])

    def seen_class(self, label: int, rows: Ints, name_vector: Floats | None = None) -> SeenClass:
        """Return a class for a memory that is never stored. Its `id` is `label`, and its example ids are `rows`."""
        name_vector = self.name_vectors[label] if name_vector is None else name_vector
        return SeenClass(label, self.names[label], name_vector, rows, (), rows, self.vectors[rows])
