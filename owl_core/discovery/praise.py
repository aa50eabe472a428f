"""Finding groups of English texts that differ only in how they say "good".

An encoder keeps "Excellent", "All good" and "Very happy" apart, but to an analyst they are one class.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from owl_core.discovery.phrases import stems
from owl_core.preparation import prepare
from owl_core.utils.types import Ints

NAME = "General praise"

_GOOD = (
    "amazing|awesome|best|brilliant|delighted|excellent|exceptional|fab|fabulous|fantastic|fine|good|great|happy"
    "|love|loved|lovely|marvellous|nice|ok|okay|outstanding|perfect|pleased|satisfied|super|superb|terrific|wonderful"
)
_PRAISE = re.compile(rf"\b(?:{_GOOD})\b", re.IGNORECASE)
_DENIED = re.compile(rf"(?:\b(?:not|no|never|hardly|far from)|n['’]?t) (?:\w+ ){{0,2}}(?:{_GOOD})\b", re.IGNORECASE)
_NO_SUBJECT = "absolutely experience extremely job overall service services simply totally truly"
_SAMPLE = 100  # texts of a group
_SUBJECT = 1 / 3  # A word that this share of a group's texts have is part of its subject.
_OTHER_WORDS = 3  # A text with more words than these, beside the praise and the subject, says something else too.
_PRAISING, _ONLY_PRAISING = 0.5, 0.35  # The least shares of a group that praise, and that say nothing else.


def merged(groups: Sequence[Ints], texts: Sequence[str]) -> list[Ints]:
    """Merge the groups of positions that praise the same thing. A merged group takes the place of its first part."""
    parts: dict[frozenset[str] | int, list[Ints]] = {}
    for number, rows in enumerate(groups):
        subject = _praised([prepare(texts[row]) for row in rows[:_SAMPLE]])
        parts.setdefault(number if subject is None else subject, []).append(rows)
    return [np.concatenate(each) for each in parts.values()]


def is_general(texts: Sequence[str]) -> bool:
    """Tell whether the texts praise nothing in particular."""
    return _praised(texts) == frozenset()


def _praised(texts: Sequence[str]) -> frozenset[str] | None:
    """Return the stems of what the texts praise, or `None` if too few of them praise, or too many say more.

    The set is empty if they praise nothing in particular.
    """
    empty = set(stems(_NO_SUBJECT))
    words = [set(stems(_PRAISE.sub(".", text))) - empty for text in texts]
    uses = Counter(chain.from_iterable(words))
    subject = frozenset(word for word, number in uses.items() if number >= max(2, _SUBJECT * len(texts)))
    praising = [
        each for text, each in zip(texts, words, strict=True) if _PRAISE.search(text) and not _DENIED.search(text)
    ]
    brief = sum(len(each - subject) <= _OTHER_WORDS for each in praising)
    return subject if len(praising) >= _PRAISING * len(texts) and brief >= _ONLY_PRAISING * len(texts) else None
