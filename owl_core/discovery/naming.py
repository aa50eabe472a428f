"""Naming a group of texts by a noun phrase that many of them have, that others lack, and that is close in meaning."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from owl_core.discovery.phrases import as_heading, is_noun_phrase, length
from owl_core.encoders import Encoder
from owl_core.utils.text import spelling
from owl_core.utils.types import Floats

_KEYWORDS, _SHORTLIST = 6, 15  # The shortlist has so many single words, and twice as many longer phrases.
_TAGGED = 300  # Noun phrases are sought among so many of the most distinctive phrases.
_ROOT = 3  # Words that share so many first letters are taken for forms of one word.
_ALMOST_ALWAYS, _EVERYWHERE = 0.8, 0.25
_FEW_TEXTS = 20  # In a group this small, a phrase that only one text has may still be the name.
_WEIGHT_OF_USE = 0.07  # The weight of a phrase's frequency in its score, where its cosine has the weight 1.
_BONUS_FOR_LENGTH = {1: 0.0, 2: 0.15, 3: 0.11, 4: 0.05}
_BONUS_FOR_NOUNS = 0.25  # Enough that a verb or an adjective names a group only if no noun phrase comes close.
# A second noun joins a name if this share of the group's texts have it, and that is so many times its share elsewhere.
_SECOND_NOUN, _DISTINCTIVE = 0.12, 5
_LONGEST_ABBREVIATION, _SELDOM = 4, 0.2
_UNNAMED = "Unnamed group"


class Wording(NamedTuple):
    names: list[str]
    """Best first."""
    keywords: tuple[str, ...]


def wording(
    encoder: Encoder, centre: Floats, inside: Sequence[Mapping[str, str]], elsewhere: Mapping[str, float]
) -> Wording:
    """Rank the phrases of a group's texts as names for it, and pick its keywords.

    `inside` holds the `phrases` of each of its texts, and `elsewhere` the share of other texts that have each phrase.
    """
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
    nouns = dict.fromkeys(phrase for phrase in ranked[:_TAGGED] if uses[phrase] > 1 and is_noun_phrase(phrase))
    words = [phrase for phrase in ranked if length(phrase) == 1][:_SHORTLIST]
    longer = [phrase for phrase in ranked if length(phrase) > 1][:_SHORTLIST]
    longer += [phrase for phrase in nouns if length(phrase) > 1 and phrase not in longer][:_SHORTLIST]

    def is_fragment(phrase: str) -> bool:
        """Tell whether it nearly always occurs within a longer phrase that is as good a name."""
        rivals = [other for other in longer if _is_part(phrase, other) and (other in nouns or phrase not in nouns)]
        return any(uses[other] > max(1, _ALMOST_ALWAYS * uses[phrase]) for other in rivals)

    whole = [phrase for phrase in words + longer if not is_fragment(phrase)]
    scores = encoder.encode_prepared(whole) @ centre
    scores += [_WEIGHT_OF_USE * merit(phrase) + _BONUS_FOR_LENGTH[length(phrase)] for phrase in whole]
    scores += [_BONUS_FOR_NOUNS * (phrase in nouns) for phrase in whole]
    best = [whole[at] for at in np.argsort(-scores, kind="stable")]
    written = [_as_written(phrase, inside) for phrase in best]
    names = list(filter(None, map(as_heading, written))) or written
    lone = [word for word in written if word in nouns and word in words]  # A proper name's capital keeps it out.
    if lone and lone[0] == names[0]:  # "Pool & beach" says more than "Pool".
        shares = {word: uses[word] / len(inside) for word in lone if word[:_ROOT] != lone[0][:_ROOT]}
        others = [word for word in shares if shares[word] >= max(_SECOND_NOUN, _DISTINCTIVE * elsewhere.get(word, 0))]
        for word in others[:1]:  # The texts may have a phrase with both, such as "gate agent".
            names = [*(name for name in names if lone[0] in name and word in name), f"{lone[0]} & {word}", *names]
    return Wording(list(map(_capitalised, names)), tuple(words[:_KEYWORDS]))


def free_name(names: Sequence[str], taken: Iterable[str]) -> str:
    """Return the first name that isn't taken in any form. If all are, add a number to the first."""
    used = set(map(_bare, taken))
    names = names or [_UNNAMED]
    numbered = (f"{names[0]} {number}" for number in count(2))
    return next(name for name in chain(names, numbered) if _bare(name) not in used)


def _bare(name: str) -> str:
    """Reduce a name to what "Cancelled flights" and "canceled flight" share."""
    return spelling(name).removesuffix("s").replace("ll", "l")


def _is_part(phrase: str, other: str) -> bool:
    return phrase != other and (f" {phrase} " in f" {other} " if " " in other else phrase in other)


def _capitalised(name: str) -> str:
    """Start a name with a capital, unless its first word has one inside, like "iPhone"."""
    return name[0].upper() + name[1:] if name.split()[0].islower() else name


def _as_written(phrase: str, inside: Sequence[Mapping[str, str]]) -> str:
    """Spell a phrase as the texts do."""
    spellings = [found[phrase].split() for found in inside if phrase in found]
    written = " ".join(map(_usual_spelling, zip(*spellings, strict=True)))
    return written.lower() if written.isupper() and len(written) > 5 else written


def _usual_spelling(spellings: Sequence[str]) -> str:
    """Keep the capitals of an abbreviation, and of a word that is seldom written without them."""
    [(usual, _)] = Counter(spellings).most_common(1)
    is_abbreviation = usual.isupper() and len(usual) <= _LONGEST_ABBREVIATION
    return usual if is_abbreviation or spellings.count(usual.lower()) < _SELDOM * len(spellings) else usual.lower()
