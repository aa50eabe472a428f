"""The words of a text and of a class, for the checks that compare the two."""

import re
from weakref import WeakKeyDictionary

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
