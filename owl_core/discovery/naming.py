"""Naming a group of texts by a phrase that many of them have, that other texts lack, and that is close in meaning."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.utils.text import spelling
from owl_core.utils.types import Floats

_CHARACTERS = 600  # of a text. A long one states its subject early.
_LONGEST_PHRASE, _LONGEST_WORD, _STEM = 4, 24, 6
_NEGATIONS = {"no", "not"}

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character is taken as a word.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0eff])"  # `\w` lacks Indic vowel signs.
_WORD = rf"{_LETTER}+(?:['-]{_LETTER}+)*"
_RUN = re.compile(rf"[{_UNSPACED}]+|{_WORD}(?: {_WORD})*")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_NO_WORD = re.compile(
    r"https?://\S+|www\.\S+|&\w+;"
    r"|\[\w+(?:[ -]\w+){0,2}\]|<\w+>|\{\{?\w+\}|(?<![a-z])xx+(?![a-z])"  # masks
    r"|(?<!\S)\S*(?-i:[ÃÂ][^\x00-\x7f]|[¹³¼½¾])\S*"  # words in the wrong encoding
    r"|(?<![a-z0-9])[a-z0-9.]*[@#_0-9][a-z0-9_@]*(?:\.[a-z]+)*",  # handles, addresses, numbers and codes
    re.IGNORECASE,
)

# scikit-learn's list of English stop words has some subjects in it, and lacks the words of letters and chats.
_SUBJECTS = "amount back bill call detail empty fill fire front full interest mill move name system top"
_STOP_WORDS = """
    able actually approximately cant dear did didnt does doesnt doing dont getting going got guys having hello hey hi
    im including ive just know let like lot need needs occurred ok pls really regards said say tell thank thanks thing
    things told trying ur ve want wont yes
    aber auf bei bitte das dem den der ein eine einen es für habe ich ist kann mein meine meinen mir mit nicht sie
    und von wie wird wurde zu
    au avec ce dans de des du en est et je la le les ma mes mon ne pas pour que qui sur un une vous
    al como del el las lo los mi para por se una che di il non da em meu minha não um uma een het ik mijn niet
    на не что как мне по это
    的 了 吗 呢 吧 啊 很 太 是 在 我 你 他 她 们 这 那 有 和 也 都 就 请 想 怎 么 什 哪 不 没 把 被
    の は が を に で と も か す ま し た て
"""


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, *_STOP_WORDS.split()} - {*_SUBJECTS.split()})


def phrases(text: str) -> dict[str, str]:
    """Return the text's phrases of up to four words, as a map from lower case to their spelling in the text.

    A phrase neither starts nor ends with a stop word, except that it may start with a negation.
    """
    found = {}
    for words, gap in _runs(text):
        lowered = [word.lower() for word in words]
        meaningful = [_is_meaningful(word) for word in lowered]
        for start, first in enumerate(lowered):
            # "Helpful" would misname the texts that say "not helpful".
            if (meaningful[start] or first in _NEGATIONS) and not (start and lowered[start - 1] in _NEGATIONS):
                for last in range(start if gap else start + 1, min(start + _LONGEST_PHRASE, len(words))):
                    if meaningful[last] and not (gap and lowered[last] in lowered[start:last]):
                        found[gap.join(lowered[start : last + 1])] = gap.join(words[start : last + 1])
    return found


def stems(text: str) -> list[str]:
    """Return the start of each word that carries meaning, or each pair of characters where there are no spaces."""
    found: list[str] = []
    for words, gap in _runs(text.lower()):
        kept = list(filter(_is_meaningful, words))
        found += [word[:_STEM] for word in kept] if gap else map("".join, pairwise(kept))
    return found


def length(phrase: str) -> int:
    """Count a phrase's words. In Chinese and Japanese, two characters count as one word."""
    return (len(phrase) + 1) // 2 if _IS_UNSPACED(phrase) else phrase.count(" ") + 1


def _runs(text: str) -> Iterator[tuple[list[str], str]]:
    """Split a text at punctuation, numbers, handles and masks. Yield each part's words, and their separator."""
    start = text if len(text) <= _CHARACTERS else text[:_CHARACTERS].rsplit(" ", 1)[0]
    for run in _RUN.findall(_NO_WORD.sub(".", start.replace("’", "'"))):
        yield (list(run), "") if _IS_UNSPACED(run) else (run.split(), " ")


def _is_meaningful(word: str) -> bool:
    is_word = 1 < len(word) <= _LONGEST_WORD or bool(_IS_UNSPACED(word))
    return is_word and word not in _stop_words() and "'" not in word


_KEYWORDS, _SHORTLIST = 6, 15  # The shortlist has so many single words, and twice as many longer phrases.
_ALMOST_ALWAYS, _EVERYWHERE = 0.8, 0.25
_FEW_TEXTS = 20  # In a group this small, a phrase that only one text has may still be the name.
_WEIGHT_OF_USE = 0.07  # The weight of a phrase's frequency in its score, where its cosine has the weight 1.
_BONUS_FOR_LENGTH = {1: 0.0, 2: 0.1, 3: 0.06, 4: 0.0}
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
    """Return the first name that isn't taken, as singular or plural. If all are, add a number to the first."""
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
