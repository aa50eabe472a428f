"""One seen class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from owl_core._arrays import top_indices
from owl_core._text import class_as_text, has_letter
from owl_core._types import Floats, Ints
from owl_core.memory._cloud import SAMPLE, Cloud
from owl_core.memory.spelling import Spelling
from owl_core.results import Example

_OUTPOSTS = 10


@dataclass(frozen=True, eq=False)
class SeenClass:
    """A class as it stood at one moment. A change makes a new one, so whatever is worked out here stays true.

    Examples are in the order of their digests. That makes every statistic independent of the order in which they
    were added, and the first hundred a fair sample.
    """

    id: int
    name: str
    name_vector: Floats
    """Zero where the name says nothing, as `007` doesn't."""
    ids: Ints
    texts: Sequence[str]
    digests: Ints
    vectors: Floats
    description: str = ""
    provisional: bool = False
    """It has no examples yet. Its name and description stand in as its one member, with no id and no digest."""

    @classmethod
    def from_name(cls, id: int, name: str, name_vector: Floats, description: str = "") -> Self:
        none, text = np.zeros(1, np.int64), class_as_text(name, description)
        return cls(id, name, name_vector, none, [text], none, name_vector[None], description, provisional=True)

    @property
    def examples(self) -> int:
        return 0 if self.provisional else len(self)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(self.vectors)

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = self.vectors.mean(axis=0)
        return mean

    @cached_property
    def outposts(self) -> Floats:
        """The members farthest from the centre, which a search by centres alone would miss."""
        return self.vectors[top_indices(-(self.vectors @ self.mean), _OUTPOSTS)]

    @cached_property
    def spelling(self) -> Spelling:
        name = class_as_text(self.name, self.description) if self.name_vector.any() else ""
        return Spelling.of(self.texts[:SAMPLE], name)

    @cached_property
    def holds_wordless(self) -> bool:
        return not all(map(has_letter, self.texts))

    def example(self, row: int) -> Example:
        return Example(int(self.ids[row]), self.texts[row], self.name)

    def without(self, rows: Ints) -> Self:
        """Return the class as it would be without the examples at these positions."""
        kept = np.delete(np.arange(len(self)), rows)
        texts = [self.texts[row] for row in kept.tolist()]
        return replace(self, ids=self.ids[kept], texts=texts, digests=self.digests[kept], vectors=self.vectors[kept])
