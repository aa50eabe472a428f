"""Naming groups of texts."""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import count

_KEYWORDS, _WORDS_IN_A_NAME = 6, 3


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
