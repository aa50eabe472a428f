"""Naming a group by a phrase of its texts: one that many of them have, that others lack, and that means what they do."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.review.phrases import length
from owl_core.utils.text import spelling
from owl_core.utils.types import Floats

_KEYWORDS, _SHORTLIST = 6, 10  # The shortlist has so many single words, and twice as many longer phrases.
_ALMOST_ALWAYS = 0.8
_WEIGHT_OF_USE = 0.12  # against the cosine
_BONUS_FOR_LENGTH = {1: 0.0, 2: 0.1, 3: 0.07, 4: 0.02}
_UNNAMED = "Unnamed group"


class Wording(NamedTuple):
    names: list[str]
    """Best first."""
    keywords: tuple[str, ...]


def wording(
    encoder: Encoder, centre: Floats, inside: Sequence[Mapping[str, str]], elsewhere: Mapping[str, float]
) -> Wording:
    """Rank the `phrases` of a group's texts. `elsewhere` is the share of the other texts that have each."""
    uses = Counter(chain.from_iterable(inside))
    repeated = {phrase: number for phrase, number in uses.items() if number > 1} or uses

    def merit(phrase: str) -> float:
        share = (uses[phrase] - 0.5) / len(inside)
        return math.log(share) + 2 * math.log(share / (share + 2 * elsewhere.get(phrase, 0)))

    ranked = sorted(repeated, key=lambda phrase: (-merit(phrase), phrase))
    words = [phrase for phrase in ranked if length(phrase) == 1][:_SHORTLIST]
    longer = [phrase for phrase in ranked if length(phrase) > 1][: 2 * _SHORTLIST]
    whole = [
        phrase
        for phrase in words + longer
        if not any(_is_part(phrase, other) and uses[other] > _ALMOST_ALWAYS * uses[phrase] for other in longer)
    ]
    scores = encoder.encode_prepared(whole) @ centre
    scores += [_WEIGHT_OF_USE * merit(phrase) + _BONUS_FOR_LENGTH[length(phrase)] for phrase in whole]
    names = [_as_name(whole[at], inside) for at in np.argsort(-scores, kind="stable")]
    return Wording(names, tuple(words[:_KEYWORDS]))


def free_name(names: Sequence[str], taken: Iterable[str]) -> str:
    """Return the first name that nothing else has, with a number only if they are all taken."""
    used = {spelling(name) for name in taken}
    names = names or [_UNNAMED]
    numbered = (f"{names[0]} {number}" for number in count(2))
    return next(name for name in chain(names, numbered) if spelling(name) not in used)


def _is_part(phrase: str, other: str) -> bool:
    return phrase != other and (f" {phrase} " in f" {other} " if " " in other else phrase in other)


def _as_name(phrase: str, inside: Sequence[Mapping[str, str]]) -> str:
    """Give a word capitals only if most texts do, as in "VPN", and start with one."""
    spellings = [found[phrase].split() for found in inside if phrase in found]
    name = " ".join(Counter(word).most_common(1)[0][0] for word in zip(*spellings, strict=True))
    name = name.lower() if name.isupper() and len(name) > 5 else name
    return name[0].upper() + name[1:] if name.split()[0].islower() else name
