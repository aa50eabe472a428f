"""Two guards on a text's likeliest class: that the text doesn't deny an example, and that the encoder can read it."""

import re
from collections.abc import Callable
from weakref import WeakKeyDictionary

from owl_core.encoders import Encoder
from owl_core.encoders.language import ENGLISH_ONLY, excerpt, is_foreign, may_be_foreign
from owl_core.memory import SAMPLE, SeenClass
from owl_core.utils.threads import lazy

_BEGINNING = 4000  # characters. A list of words takes ten times the memory of its text.
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def words_of(text: str) -> list[str]:
    """Return the runs of letters, in lower case and in order."""
    return _WORD.findall(text.lower().replace("’", "'"))


class ClassWords:
    """What a fair sample of a class's examples say, or begin with."""

    def __init__(self, seen: SeenClass) -> None:
        self.texts = [words_of(text[:_BEGINNING]) for text in seen.first(SAMPLE).prepared]

    @lazy
    def used(self) -> frozenset[str]:
        return frozenset().union(*self.texts)


_known: WeakKeyDictionary[SeenClass, ClassWords] = WeakKeyDictionary()


def class_words(seen: SeenClass) -> ClassWords:
    return _known.get(seen) or _known.setdefault(seen, ClassWords(seen))


_NEGATION = re.compile(r"\b(?:not|never|nothing|no longer|hardly)\b|(?<!ca)n['’]t\b", re.IGNORECASE)
_FILLERS = frozenset(words_of("a an the at all be been is was were do does did very so too really that quite"))
_QUESTION = frozenset(words_of("how what when where which who why can could do does did is are will would should"))
_OF_TEXT, _OF_EXAMPLE = 0.65, 0.5  # The shares of their words that two have in common if they say the same thing.

_STRANGE = 0.2  # Of a foreign text, at least this much is missing from an English vocabulary.
_SHARED = 0.5  # Of a text's longer words, for a class that uses them to have more in common with it than a language.
_SHORT_WORD = 3


def denied_example(text: str, seen: SeenClass) -> str | None:
    """Return an example that says what a prepared text denies, if the class never denies it too.

    Encoders put "not helpful" right beside "helpful".
    """
    if not (denied := _denied_words(text)):
        return None
    words, sample = set(words_of(_NEGATION.sub(" ", text))) - _FILLERS, class_words(seen).texts
    about_it = {row: example for row, example in enumerate(sample) if not denied.isdisjoint(example)}
    if any(_NEGATION.search(" ".join(example)) for example in about_it.values()):
        return None
    for row, example in about_it.items():
        shared, own = len(words.intersection(example)), set(example) - _FILLERS
        if example[0] not in _QUESTION and shared >= max(_OF_TEXT * len(words), _OF_EXAMPLE * len(own)):
            return seen.first(SAMPLE).texts[row]
    return None


def _denied_words(text: str) -> set[str]:
    """Return the first word of substance after each negation."""
    clauses = _NEGATION.split(text)[1:]
    return {word for clause in clauses for word in [each for each in words_of(clause) if each not in _FILLERS][:1]}


def is_unreadable(text: str, encoder: Encoder, likeliest: SeenClass) -> bool:
    """The quick tests come first. Few texts get as far as the identifier of languages."""
    if encoder.name not in ENGLISH_ONLY or not may_be_foreign(text := excerpt(text)):
        return False
    if _share(words := words_of(text), lambda word: not encoder.knows(word)) < _STRANGE:
        return False
    longer = [word for word in words if len(word) > _SHORT_WORD]
    return _share(longer, class_words(likeliest).used.__contains__) < _SHARED and is_foreign(text)


def _share(words: list[str], test: Callable[[str], bool]) -> float:
    """Return the share of the letters that are in words which pass the test."""
    return sum(map(len, filter(test, words))) / max(1, sum(map(len, words)))
