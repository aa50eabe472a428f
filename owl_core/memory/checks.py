"""Records which classes each text of a multi-label workspace was checked for.

A text that lacks a class is a negative example of it only if somebody looked for that class when labelling the text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from owl_core.memory.classes import SeenClass
from owl_core.utils.types import Flags, Ints


@dataclass(frozen=True, eq=False)
class Checks:
    class_ids: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """The ids of those classes, by the text's digest. Texts that were checked for the same classes share one set."""

    def of(self, digest: int) -> frozenset[int]:
        return self.class_ids.get(digest, frozenset())

    def table(self, digests: Ints, classes: Sequence[SeenClass]) -> Flags:
        """Return `texts × classes`: whether each text was checked for each class."""
        numbers: dict[frozenset[int], int] = {}
        rows = [numbers.setdefault(self.of(digest), len(numbers)) for digest in digests.tolist()]
        distinct = np.array([[seen.id in ids for seen in classes] for ids in numbers], bool)
        return distinct.reshape(len(numbers), len(classes))[rows]
