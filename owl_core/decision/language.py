"""Noticing texts that the English encoders can't read."""

from owl_core.decision.vocabulary import class_words, words_of
from owl_core.encoders import Encoder, Transformer
from owl_core.memory import SeenClass

_STRANGE = 0.3
_SHARED = 0.5


def is_unreadable(text: str, encoder: Encoder, likeliest: SeenClass) -> bool:
    from owl_core.review import language as L

    if not isinstance(encoder, Transformer) or encoder.name not in ("fast", "accurate"):
        return False
    text = text[:300].lower()
    if not L._may_be_foreign(text):
        return False
    words = words_of(text)
    if _share(words, lambda word: not encoder.knows(word)) < _STRANGE:
        return False
    if _share([w for w in words if len(w) > 3], class_words(likeliest).used.__contains__) >= _SHARED:
        return False
    language, chance = L._identifier().classify(text)
    return language not in L._READABLE and (chance > 0.5 or L._in_another_script(words))


def _share(words, test):
    return sum(map(len, filter(test, words))) / max(1, sum(map(len, words)))
