"""Texts as the L2AC paper reads them (§4.2): NLTK tokens from a fixed vocabulary, 120 at most."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self

from owl_core.utils import environment

WINDOW = 120
UNKNOWN = 0


class Vocabulary:
    """Numbers words from 1. `UNKNOWN` stands for every other word, and for padding."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._numbers = {word: number for number, word in enumerate(words, start=1)}

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Keep the words that appear more than once."""
        counts = Counter(word for text in texts for word in _tokens(text))
        return cls(sorted(word for word, count in counts.items() if count > 1))

    def numbers(self, text: str) -> list[int]:
        """Return a number for every token, and at least one."""
        return [self._numbers.get(word, UNKNOWN) for word in _tokens(text)] or [UNKNOWN]


def _tokens(text: str) -> list[str]:
    return list(_tokenizer().tokenize(text.lower()))


@cache
def _tokenizer() -> Any:
    environment.require("train", "The BiLSTM encoder")
    from nltk.tokenize import NLTKWordTokenizer  # Unlike `word_tokenize`, it needs no download.

    return NLTKWordTokenizer()
