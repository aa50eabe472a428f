"""The costly stage: cut texts into clauses, and run the encoder and the sentiment model on each."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from owl_core.encoders import Encoder
from owl_core.preparation import prepare
from owl_core.preparation.splitting import Span, opinion_spans
from owl_core.sentiment import network
from owl_core.utils.arrays import unit
from owl_core.utils.text import digests, in_portions
from owl_core.utils.types import Floats, Ints, Progress

_METHOD = b"clauses 6"  # Change it with the cutting, the network or its head. Stored clauses are then computed again.
_CHECKSUM_BYTES = 16
_TEXTS_AT_ONCE = 128  # A few seconds' work at most, between two reports of progress.
_EDGES = " ,;-\u2013\u2014"
_JOINT = re.compile(r"^(?:and|but|yet|however),? (?=\w)")  # The model reads these, but a quote is better without.
_ARRAYS = ("counts", "spans", "levels", "logits", "tones")


@dataclass(frozen=True, eq=False)
class Clauses:
    """The clauses of some texts, end to end. A text that is empty or not in English has none."""

    texts: Sequence[str]
    encoder: str
    counts: Ints
    """The number of clauses in each text."""
    spans: Ints
    """`clauses × 2`: where each starts and ends in its prepared text."""
    levels: Ints
    """`clauses × dimension`: the encoder's vectors in eight bits, which tell what a clause is about."""
    logits: Floats
    """`clauses × 2`: the log-odds of praise against criticism, and of an opinion against none."""
    tones: Floats
    """`clauses × components`: a summary of the sentiment model's vector, from which people's labels generalise."""

    @classmethod
    def of(cls, texts: Sequence[str], encoder: Encoder, progress: Progress | None = None) -> Self:
        """Read texts. `progress` is told how many are done."""
        parts = []
        for some in in_portions(texts, _TEXTS_AT_ONCE):
            parts.append(cls._of_portion(texts[some], encoder))
            if progress:
                progress(some.stop, len(texts))
        return cls.joined(parts) if parts else cls._of_portion([], encoder)

    @classmethod
    def _of_portion(cls, texts: Sequence[str], encoder: Encoder) -> Self:
        prepared = list(map(prepare, texts))
        spans = list(map(_spans, prepared))
        phrases = [_phrase(text, span) for text, own in zip(prepared, spans, strict=True) for span in own]
        vectors = encoder.encode_prepared(phrases)
        levels = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)).astype(np.int8)
        logits, tones = (each.astype(np.float16) for each in network.read(phrases))
        places = np.array([span for own in spans for span in own], np.int32).reshape(-1, 2)
        return cls(texts, encoder.name, np.array(list(map(len, spans)), np.int32), places, levels, logits, tones)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put the texts of one or more parts in a row."""
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        return cls([text for part in parts for text in part.texts], parts[0].encoder, **arrays)

    def take(self, rows: ArrayLike) -> Self:
        """Return the clauses of the texts at these positions, which may repeat."""
        chosen = np.asarray(rows, np.intp)
        counts = self.counts[chosen]
        at = np.arange(counts.sum()) + np.repeat(self.starts[chosen] - (np.cumsum(counts) - counts), counts)
        arrays = self.spans[at], self.levels[at], self.logits[at], self.tones[at]
        return type(self)([self.texts[row] for row in chosen.tolist()], self.encoder, counts, *arrays)

    @property
    def starts(self) -> Ints:
        """The position of each text's first clause."""
        return np.cumsum(self.counts) - self.counts

    @property
    def vectors(self) -> Floats:
        return unit(self.levels.astype(np.float32))

    def phrases(self, first: Ints, last: Ints) -> list[str]:
        """Quote each text from one clause to another, which are given by their positions among all the clauses."""
        prepared = {text: prepare(text) for text in set(self.texts)}
        spans = np.column_stack([self.spans[first, 0], self.spans[last, 1]]).tolist()
        return [_JOINT.sub("", _phrase(prepared[text], span)) for text, span in zip(self.texts, spans, strict=True)]

    def to_bytes(self) -> bytes:
        """Return the arrays, to be stored. They hold no words."""
        contents = safetensors.numpy.save({name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS})
        return _checksum(contents, self.texts, self.encoder) + contents

    @classmethod
    def from_bytes(cls, stored: bytes, texts: Sequence[str], encoder: str) -> Self | None:
        """Read stored clauses. Return None if they are damaged, or are of other texts, another encoder or method."""
        if stored[:_CHECKSUM_BYTES] != _checksum(contents := stored[_CHECKSUM_BYTES:], texts, encoder):
            return None
        return cls(texts, encoder, **safetensors.numpy.load(contents))


def _spans(prepared: str) -> list[Span]:
    """Return where a text's clauses are. Punctuation alone is a clause only if the text has nothing else."""
    if not network.can_read(prepared):
        return []
    spans = opinion_spans(prepared)
    return [(start, end) for start, end in spans if any(map(str.isalnum, prepared[start:end]))] or spans


def _phrase(prepared: str, span: Sequence[int]) -> str:
    words = " ".join(prepared[span[0] : span[1]].split())
    return words.strip(_EDGES) or words


def _checksum(contents: bytes, texts: Sequence[str], encoder: str) -> bytes:
    return hashlib.sha256(_METHOD + encoder.encode() + digests(texts).tobytes() + contents).digest()[:_CHECKSUM_BYTES]
