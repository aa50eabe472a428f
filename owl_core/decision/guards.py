"""The words of a class's examples, and the guard against a text in a language that the encoder can't read."""

import re
from collections.abc import Callable
from weakref import WeakKeyDictionary

from owl_core.encoders import Encoder
from owl_core.encoders.language import ENGLISH_ONLY, excerpt, is_foreign, may_be_foreign
from owl_core.memory import SAMPLE, SeenClass
from owl_core.utils.threads import lazy

_BEGINNING = 4000  # Only this many characters of an example are split into words, which take ten times the memory.
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def words_of(text: str) -> list[str]:
    """Return the runs of letters, in lower case and in order."""
    return _WORD.findall(text.lower().replace("’", "'"))


class ClassWords:
    """The words of a random sample of a class's examples: a list for each text, and the set of them all."""

    def __init__(self, seen: SeenClass) -> None:
        self.texts = [words_of(text[:_BEGINNING]) for text in seen.first(SAMPLE).prepared]

    @lazy
    def used(self) -> frozenset[str]:
        return frozenset().union(*self.texts)


_known: WeakKeyDictionary[SeenClass, ClassWords] = WeakKeyDictionary()


def class_words(seen: SeenClass) -> ClassWords:
    return _known.get(seen) or _known.setdefault(seen, ClassWords(seen))


_OUT_OF_VOCABULARY = 0.2  # At least this share of a foreign text's letters is in words that the encoder doesn't know.
_SHARED = 0.5  # A foreign text is still judged if its likeliest class uses this share of its longer words.
_SHORT_WORD = 3


def is_unreadable(text: str, encoder: Encoder, likeliest: SeenClass) -> bool:
    """Return whether a text is in a language that the encoder can't read.

    Language identification is slow, so it runs last, on the few texts that cheaper tests leave in doubt.
    """
    if encoder.name not in ENGLISH_ONLY or not may_be_foreign(text := excerpt(text)):
        return False
    if _share(words := words_of(text), lambda word: not encoder.knows(word)) < _OUT_OF_VOCABULARY:
        return False
    longer = [word for word in words if len(word) > _SHORT_WORD]
    return _share(longer, class_words(likeliest).used.__contains__) < _SHARED and is_foreign(text)


def _share(words: list[str], test: Callable[[str], bool]) -> float:
    """Return the share of the letters that are in words which pass the test."""
    return sum(map(len, filter(test, words))) / max(1, sum(map(len, words)))
