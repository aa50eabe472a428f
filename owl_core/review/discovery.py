"""Proposing classes for texts that have none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from owl_core.memory import Memory
from owl_core.review import grouping
from owl_core.review.keywords import keywords, suggested_name
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.text import digests, is_blank
from owl_core.utils.types import Floats

_TYPICAL = 3
_TEXTS_FOR_KEYWORDS = 200


@dataclass(frozen=True, slots=True)
class Proposal:
    """A group of texts that could become a class."""

    name: str
    indices: tuple[int, ...]
    """Positions among the texts that were given, the most typical first."""
    texts: tuple[str, ...]
    """The texts at those positions."""
    keywords: tuple[str, ...]
    typical: tuple[str, ...]
    nearest_class: str | None
    similarity: float
    """The cosine between the group's centre and that class's."""


def discover(memory: Memory, texts: Sequence[str], vectors: Floats) -> list[Proposal]:
    """Return groups, best first. A text is in one at most, and strays are in none."""
    # Repeats are grouped as one point, in the order of their hashes, so that the order of the texts doesn't matter.
    copies = [rows for rows in group_positions(digests(texts)).values() if not is_blank(texts[rows[0]])]
    first = np.array([rows[0] for rows in copies], dtype=np.int64)
    groups = grouping.groups(memory, vectors[first], np.array([len(rows) for rows in copies]))

    proposals, taken = [], set(memory.position)
    wording = [[texts[row] for row in first[group[:_TEXTS_FOR_KEYWORDS]]] for group in groups]
    for group, members, words in zip(groups, wording, keywords(wording), strict=True):
        name = suggested_name(words, members[:_TYPICAL], taken)
        taken.add(name)
        indices = tuple(row for point in group for row in copies[point].tolist())
        nearest = _nearest_class(memory, unit(vectors[first[group]].mean(axis=0)))
        proposals.append(
            Proposal(name, indices, tuple(texts[row] for row in indices), words, tuple(members[:_TYPICAL]), *nearest)
        )
    return proposals


def _nearest_class(memory: Memory, centre: Floats) -> tuple[str | None, float]:
    if not memory.classes:
        return None, 0.0
    cosines = memory.plain.centres @ centre
    [at] = top_indices(cosines, 1)
    return memory.classes[at].name, float(cosines[at])
