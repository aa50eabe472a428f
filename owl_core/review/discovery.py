"""Proposing classes for texts that have none, and naming them by the words that set them apart."""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from owl_core.memory import Memory
from owl_core.review import grouping
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.text import digests, is_blank
from owl_core.utils.types import Floats

_TYPICAL = 3
_TEXTS_FOR_KEYWORDS = 200

_KEYWORDS, _WORDS_IN_A_NAME = 6, 3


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
    cosines = memory.unwhitened.centres @ centre
    [at] = top_indices(cosines, 1)
    return memory.classes[at].name, float(cosines[at])


def keywords(groups: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Rank a group's words by the share of its texts that have them, times how rare they are in the other groups."""
    shares = [
        {word: number / len(texts) for word, number in Counter(w for text in texts for w in _words(text)).items()}
        for texts in groups
    ]
    overall: dict[str, float] = {}
    for share in shares:
        for word, part in share.items():
            overall[word] = overall.get(word, 0) + part

    def best(share: dict[str, float]) -> tuple[str, ...]:
        def weight(word: str) -> float:
            return share[word] * math.log(1 + len(groups) / (1 + 4 * (overall[word] - share[word])))

        return tuple(sorted(share, key=lambda word: (-weight(word), word))[:_KEYWORDS])

    return list(map(best, shares))


def suggested_name(words: Sequence[str], typical: Sequence[str], taken: Container[str]) -> str:
    """Join the best keywords in the order in which typical texts use them, and number the name if it is taken."""
    spoken = [word for text in typical for word in _words(text)]
    chosen = sorted(words[:_WORDS_IN_A_NAME], key=lambda word: spoken.index(word) if word in spoken else len(spoken))
    name = " ".join(chosen).capitalize() or typical[0].strip()[:30]
    return next(each for n in count(1) if (each := name if n == 1 else f"{name} {n}") not in taken)


def _words(text: str) -> list[str]:
    """Return each word that carries meaning, once, in order."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    found = re.findall(r"[^\W\d_][\w'’]+", text.lower())
    return [word for word in dict.fromkeys(found) if word not in ENGLISH_STOP_WORDS and not set("'’") & set(word)]
