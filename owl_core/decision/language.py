"""Keeping a text that the encoder can't read from getting a class for its language alone."""

from collections.abc import Callable

from owl_core.decision.words import class_words, words_of
from owl_core.encoders import Encoder, Transformer
from owl_core.encoders.language import ENGLISH_ONLY, excerpt, is_foreign, may_be_foreign
from owl_core.memory import SeenClass

_STRANGE = 0.2  # Of a foreign text, at least this much is missing from an English vocabulary.
_SHARED = 0.5  # Of a text's longer words, for a class that uses them to have more in common with it than a language.
_SHORT_WORD = 3


def is_unreadable(text: str, encoder: Encoder, likeliest: SeenClass) -> bool:
    """The quick tests come first. Few texts get as far as the identifier of languages."""
    if not (
        isinstance(encoder, Transformer) and encoder.name in ENGLISH_ONLY and may_be_foreign(text := excerpt(text))
    ):
        return False
    words = words_of(text)
    return (
        _share(words, lambda word: not encoder.knows(word)) >= _STRANGE
        and _share([word for word in words if len(word) > _SHORT_WORD], class_words(likeliest).used.__contains__)
        < _SHARED
        and is_foreign(text)
    )


def _share(words: list[str], test: Callable[[str], bool]) -> float:
    """Return the share of the letters that are in words which pass the test."""
    return sum(map(len, filter(test, words))) / max(1, sum(map(len, words)))
