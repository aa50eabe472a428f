"""Texts as the L2AC paper reads them (§4.2): NLTK tokens from a fixed vocabulary, 120 at most."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self

from owl_core.utils import environment

WINDOW = 120
UNKNOWN = 0


class Vocabulary:
    """Gives each word an id, from 1 up. `UNKNOWN` stands for every other word, and for padding.

    Models of format 1 don't split a text into sentences first (`by_sentence`), so for them a full stop inside a text
    stays attached to its word.
    """

    def __init__(self, words: Sequence[str], *, by_sentence: bool = True) -> None:
        self.words, self.by_sentence = words, by_sentence
        self._numbers = {word: number for number, word in enumerate(words, start=1)}

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Build a vocabulary of the words that appear more than once in the texts."""
        counts = Counter(word for text in texts for word in _tokens(text, by_sentence=True))
        return cls(sorted(word for word, count in counts.items() if count > 1))

    def numbers(self, text: str) -> list[int]:
        """Return the id of each token. An empty text gets one `UNKNOWN`."""
        return [self._numbers.get(word, UNKNOWN) for word in _tokens(text, self.by_sentence)] or [UNKNOWN]


def _tokens(text: str, by_sentence: bool) -> list[str]:
    sentences, words = _tokenizers()
    parts = sentences.tokenize(text) if by_sentence else [text]
    return [word for part in parts for word in words.tokenize(part.lower())]


@cache
def _tokenizers() -> tuple[Any, Any]:
    environment.require("train", "The BiLSTM encoder")
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer  # Unlike `word_tokenize`, with no download.

    return PunktSentenceTokenizer(), NLTKWordTokenizer()
