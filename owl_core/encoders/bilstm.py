"""The L2AC paper's BiLSTM encoder (§4.5, Table 1), and its vocabulary of NLTK tokens (§4.2)."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np

from owl_core.encoders.base import Encoder
from owl_core.utils import environment
from owl_core.utils.arrays import bilstm, group_positions, unit
from owl_core.utils.text import as_strings, canonical
from owl_core.utils.types import Floats, Progress, Tensors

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


_TEXTS_AT_ONCE = 2048

# A memory holds unit vectors, but the paper's network reads their lengths too. So each gets one more coordinate, too
# small to move a cosine, from which its length can be recovered.
_LENGTH_MARKER = 1e-4


class BiLSTM(Encoder):
    """An embedding, a BiLSTM and a ReLU. A text of over 120 tokens is encoded in even pieces, which are averaged."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        words = tensors["words"].tobytes().decode().split("\n")
        self.vocabulary = Vocabulary(words, by_sentence="by_sentence" in tensors)
        if len(tensors["embedding"]) != 1 + len(words):
            raise ValueError("the words and their vectors differ in number")
        fingerprint = hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors)))
        self.name = f"bilstm-{fingerprint.hexdigest()[:12]}"
        self.dimension = 2 * tensors["lstm.forwards.weight_hh_l0"].shape[1] + 1

    def encode_prepared(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        texts = as_strings(texts)
        vectors = np.full((len(texts), self.dimension), _LENGTH_MARKER, dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            end = min(start + _TEXTS_AT_ONCE, len(texts))
            vectors[start:end, :-1] = self._hidden(texts[start:end])
            if progress:
                progress(end, len(texts))
        return unit(vectors)

    def full_scale(self, vectors: Floats) -> Floats:
        return vectors[..., :-1] * (_LENGTH_MARKER / np.maximum(vectors[..., -1:], 1e-9))

    def _hidden(self, texts: list[str]) -> Floats:
        numbered = (self.vocabulary.numbers(canonical(text)) for text in texts)
        split = [np.array_split(numbers, math.ceil(len(numbers) / WINDOW)) for numbers in numbered]
        pieces, counts = [piece for some in split for piece in some], np.array([len(some) for some in split])
        hidden = np.empty((len(pieces), self.dimension - 1), dtype=np.float32)
        for rows in group_positions(np.array([len(piece) for piece in pieces])).values():  # No padding is needed.
            embedded = self.tensors["embedding"][np.stack([pieces[row] for row in rows])]
            hidden[rows] = np.maximum(bilstm(self.tensors, "lstm", embedded), 0)
        means: Floats = np.add.reduceat(hidden, np.cumsum(counts) - counts) / counts[:, None]
        return means
