"""A text's words, and its hashed n-grams of four bytes, or "grams".

They keep the brands, codes and misspellings that an encoder blurs.
"""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.utils.text import canonical, in_portions
from owl_core.utils.types import Floats, Ints

GRAMS = 2**16
SIGNATURE_BITS = 1024
_RUN = 4
_SPREAD = np.uint32(2654435761)  # Knuth's multiplicative hash
_PUNCTUATION_AS_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def words_of(text: str) -> list[str]:
    """Return the runs of letters, in lower case and in order."""
    return _WORD.findall(text.lower().replace("’", "'"))


def grams_of(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Return each text's distinct grams, at least one, as pairs in ascending order: the text's row, and the gram."""
    pairs = np.concatenate([some.start * GRAMS + _distinct_pairs(texts[some]) for some in in_portions(texts)])
    return pairs >> 16, pairs & (GRAMS - 1)


def _distinct_pairs(texts: Sequence[str]) -> Ints:
    words = (canonical(text).lower().encode().translate(_PUNCTUATION_AS_SPACES).split() for text in texts)
    spelled = [b" ".join([b"", *some, b""]).ljust(_RUN) for some in words]
    lengths = np.array([len(text) for text in spelled], dtype=np.int64)
    rows = np.repeat(np.arange(len(texts)), lengths)
    runs = np.ndarray(len(rows), "<u4", b"".join(spelled) + bytes(_RUN), strides=1)
    within_one_text = np.arange(len(rows)) + _RUN <= np.cumsum(lengths)[rows]
    pairs = np.sort((rows * GRAMS + (runs * _SPREAD >> 16))[within_one_text])
    return pairs[np.diff(pairs, prepend=-1) > 0]


def signatures(rows: Ints, grams: Ints) -> Ints:
    """Fold what `grams_of` returns into a set of bits for each text: 16 words, and then the number of bits set."""
    bits = np.zeros((rows[-1] + 1, SIGNATURE_BITS), dtype=bool)
    bits[rows, grams % SIGNATURE_BITS] = True
    words = np.packbits(bits, axis=1).view("<u8")
    return np.array([*words.T, np.bitwise_count(words).sum(axis=1)]).T  # Stored by column, as they are compared.


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The grams that one class uses. Its name counts as one more text."""

    grams: Ints
    counts: Ints
    """How many of its texts have each gram."""
    in_name: Ints
    """1 for each gram that the name has, and 0 for the others."""
    signatures: Ints
    """Each text's grams as a set of bits, as `signatures` makes it."""

    @classmethod
    def of(cls, texts: Sequence[str], name: str) -> Self:
        """Count the grams of at most 127 texts, so that a count and its `in_name` flag fit in one byte."""
        rows, found = grams_of([*texts, name] if name else texts)
        grams, counts = np.unique(found, return_counts=True)
        in_name = np.zeros(len(grams), np.uint8)
        in_name[np.searchsorted(grams, found[rows == len(texts)])] = 1
        return cls(grams.astype(np.uint16), counts.astype(np.uint8), in_name, signatures(rows, found))

    @property
    def shares(self) -> Floats:
        return self.counts / len(self.signatures)
