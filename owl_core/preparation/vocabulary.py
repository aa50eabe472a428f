"""Look words up in the lists of `vocabulary.toml`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")

_ASCII_LETTERS = bytes(code | 32 if chr(code).isalpha() else 32 for code in range(256))
_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A set of single words, and of pairs of words that count only together."""

    singles: frozenset[str]
    pairs: frozenset[tuple[str, ...]]

    @classmethod
    def of(cls, *names: str) -> Self:
        terms = {term for name in names for term in _LISTS[name].split()}
        pairs = {term for term in terms if "_" in term}
        return cls(frozenset(terms - pairs), frozenset(tuple(pair.split("_")) for pair in pairs))

    def __or__(self, other: Self) -> Self:
        return type(self)(self.singles | other.singles, self.pairs | other.pairs)

    def opens(self, words: Sequence[str]) -> bool:
        return bool(words) and (words[0] in self.singles or tuple(words[:2]) in self.pairs)

    def occurs_in(self, words: Sequence[str]) -> bool:
        return not (self.singles.isdisjoint(words) and self.pairs.isdisjoint(pairwise(words)))

    def count(self, words: Sequence[str]) -> int:
        """Return how many different terms occur."""
        return len(self.singles.intersection(words)) + len(self.pairs.intersection(pairwise(words)))

    def lacks(self, words: Sequence[str]) -> list[int]:
        """Return the positions of the words that no term covers."""
        pairs, padded = self.pairs, ["", *words, ""]
        return [
            position
            for position, word in enumerate(words)
            if word not in self.singles
            and (padded[position], word) not in pairs
            and (word, padded[position + 2]) not in pairs
        ]


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def rough_words_of(text: str) -> list[str]:
    """Return the words three times as fast as `words_of`, but split them at hyphens."""
    return text.encode().translate(_ASCII_LETTERS).decode().split() if text.isascii() else words_of(text)
