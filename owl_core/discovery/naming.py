"""Naming a group by a phrase that many of its texts have, that others lack, and that means what they do."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from owl_core.discovery.phrases import length
from owl_core.encoders import Encoder
from owl_core.utils.text import spelling
from owl_core.utils.types import Floats

_KEYWORDS, _SHORTLIST = 6, 15  # The shortlist has so many single words, and twice as many longer phrases.
_ALMOST_ALWAYS, _EVERYWHERE = 0.8, 0.25
_FEW_TEXTS = 20  # So few may each put the subject in other words.
_WEIGHT_OF_USE = 0.07  # against the cosine
_BONUS_FOR_LENGTH = {1: 0.0, 2: 0.1, 3: 0.06, 4: 0.0}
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

    def merit(phrase: str) -> float:
        share = (uses[phrase] - 0.5) / len(inside)
        return math.log(share) + 2 * math.log(share / (share + 2 * elsewhere.get(phrase, 0)))

    def is_formula(phrase: str) -> bool:
        """Tell whether it starts or ends with what the whole file says, as "Bill to prohibit" does among bills."""
        return any(elsewhere.get(word, 0) > _EVERYWHERE for word in (phrase.split()[0], phrase.split()[-1]))

    least = 2 if len(inside) > _FEW_TEXTS else 1
    usable = [phrase for phrase, number in uses.items() if number >= least and not is_formula(phrase)] or uses
    ranked = sorted(usable, key=lambda phrase: (-merit(phrase), length(phrase), phrase))
    words = [phrase for phrase in ranked if length(phrase) == 1][:_SHORTLIST]
    longer = [phrase for phrase in ranked if length(phrase) > 1][: 2 * _SHORTLIST]
    whole = [
        phrase
        for phrase in words + longer
        if not any(_is_part(phrase, other) and uses[other] > max(1, _ALMOST_ALWAYS * uses[phrase]) for other in longer)
    ]
    scores = encoder.encode_prepared(whole) @ centre
    scores += [_WEIGHT_OF_USE * merit(phrase) + _BONUS_FOR_LENGTH[length(phrase)] for phrase in whole]
    names = [_as_name(whole[at], inside) for at in np.argsort(-scores, kind="stable")]
    return Wording(names, tuple(words[:_KEYWORDS]))


def free_name(names: Sequence[str], taken: Iterable[str]) -> str:
    """Return the first name that is free, as singular and plural, with a number only if none is."""
    used = {spelling(name).removesuffix("s") for name in taken}
    names = names or [_UNNAMED]
    numbered = (f"{names[0]} {number}" for number in count(2))
    return next(name for name in chain(names, numbered) if spelling(name).removesuffix("s") not in used)


def _is_part(phrase: str, other: str) -> bool:
    return phrase != other and (f" {phrase} " in f" {other} " if " " in other else phrase in other)


def _as_name(phrase: str, inside: Sequence[Mapping[str, str]]) -> str:
    """Spell a phrase as the texts do, with a capital at the start."""
    spellings = [found[phrase].split() for found in inside if phrase in found]
    name = " ".join(map(_usual_spelling, zip(*spellings, strict=True)))
    name = name.lower() if name.isupper() and len(name) > 5 else name
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def _usual_spelling(spellings: Sequence[str]) -> str:
    """Keep the capitals of an abbreviation, and of a word that is never written without them."""
    [(usual, _)] = Counter(spellings).most_common(1)
    return usual.lower() if not usual.isupper() and usual.lower() in spellings else usual
