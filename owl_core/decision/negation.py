"""Noticing a text that denies what an example says. Encoders put "not helpful" right beside "helpful"."""

import re

from owl_core.decision.words import class_words, words_of
from owl_core.memory import SeenClass

_NEGATION = re.compile(r"\b(?:not|never|nothing|no longer|hardly)\b|(?<!ca)n['’]t\b", re.IGNORECASE)
_FILLERS = frozenset(words_of("a an the at all be been is was were do does did very so too really that quite"))
_QUESTION = frozenset(words_of("how what when where which who why can could do does did is are will would should"))
_OF_TEXT, _OF_EXAMPLE = 0.65, 0.5  # The shares of their words that two have in common if they say the same thing.


def denied_example(text: str, seen: SeenClass) -> int | None:
    """Return the position of an example that says what a prepared text denies, if the class never denies it too."""
    if not (denied := _denied_words(text)):
        return None
    words, sample = set(words_of(_NEGATION.sub(" ", text))) - _FILLERS, class_words(seen).texts
    about_it = {row: example for row, example in enumerate(sample) if not denied.isdisjoint(example)}
    if any(_NEGATION.search(" ".join(example)) for example in about_it.values()):
        return None
    for row, example in about_it.items():
        shared, own = len(words.intersection(example)), set(example) - _FILLERS
        if example[0] not in _QUESTION and shared >= max(_OF_TEXT * len(words), _OF_EXAMPLE * len(own)):
            return row
    return None


def _denied_words(text: str) -> set[str]:
    """Return the first word of substance after each negation."""
    clauses = _NEGATION.split(text)[1:]
    return {word for clause in clauses for word in [each for each in words_of(clause) if each not in _FILLERS][:1]}
