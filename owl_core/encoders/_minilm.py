"""all-MiniLM-L6-v2 in int8, through onnxruntime."""

import hashlib
import math
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from owl_core._arrays import unit
from owl_core._text import as_strings, canonical
from owl_core._types import Floats, Progress
from owl_core.encoders._files import ModelFile

_pinned = partial(ModelFile, "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
NETWORK = _pinned("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1")
TOKENIZER = _pinned("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0")

WINDOW = 256  # tokens, the two markers included
_TEXTS_PER_REPORT = 256


class MiniLM:
    """The `fast` encoder.

    The int8 network scales its activations by the whole batch, so a batch would change a text's vector. Each text
    therefore gets a call of its own, on a thread per core, which is also quicker than padded batches.
    """

    name = "fast"
    dimension = 384

    def __init__(self, folder: Path | None = None, progress: Progress | None = None) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._network = NETWORK.locate(folder, progress)
        self._session = onnxruntime.InferenceSession(self._network, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(TOKENIZER.locate(folder)))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def encode(self, texts: Iterable[str], progress: Progress | None = None) -> Floats:
        """Return float32 `texts × 384`. A text beyond the window is encoded in even pieces and pooled."""
        rows: dict[str, int] = {}
        row_of_text = [rows.setdefault(canonical(text), len(rows)) for text in as_strings(texts)]
        distinct = list(rows)
        vectors = np.empty((len(distinct), self.dimension), dtype=np.float32)
        with ThreadPoolExecutor(_allowed_cores()) as pool:
            spread = pool.map if len(distinct) > 1 else map
            for start in range(0, len(distinct), _TEXTS_PER_REPORT):
                end = min(start + _TEXTS_PER_REPORT, len(distinct))
                vectors[start:end] = list(spread(self._sum_of_tokens, distinct[start:end]))
                if progress:
                    progress(end, len(distinct))
        return unit(vectors)[row_of_text]

    def full_scale(self, vectors: Floats) -> Floats:
        return vectors * math.sqrt(self.dimension)

    def word_vectors(self, words: Iterable[str]) -> Floats:
        """Return the mean of each word's pieces in the network's token table. Needs the `train` extra."""
        from onnx import load, numpy_helper

        stored = {tensor.name: tensor for tensor in load(self._network).graph.initializer}
        quantised, zero, scale = (
            numpy_helper.to_array(stored[f"embeddings.word_embeddings.weight_{part}"]).astype(np.float32)
            for part in ("quantized", "zero_point", "scale")
        )
        table = (quantised - zero) * scale
        pieces = (self._tokenizer.encode(word, add_special_tokens=False).ids or [0] for word in words)
        return np.array([table[ids].mean(axis=0) for ids in pieces]).reshape(-1, self.dimension)

    def _sum_of_tokens(self, text: str) -> Floats:
        encoding = self._tokenizer.encode(text)
        if _is_unreadable(encoding.tokens[1:-1]):
            return _unlike_any_other(text, self.dimension)
        first, *tokens, last = encoding.ids
        total = np.zeros(self.dimension, dtype=np.float32)
        pieces = max(1, math.ceil(len(tokens) / (WINDOW - 2)))
        for piece in range(pieces):
            middle = tokens[piece * len(tokens) // pieces : (piece + 1) * len(tokens) // pieces]
            ids = np.array([[first, *middle, last]], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            total += self._session.run(None, inputs)[0][0].sum(axis=0)
        return total


def _is_unreadable(tokens: list[str]) -> bool:
    """Tell whether the vocabulary has none of a text's words, as with emoji or Thai."""
    return "[UNK]" in tokens and not any(token != "[UNK]" and token[-1].isalnum() for token in tokens)


def _unlike_any_other(text: str, dimension: int) -> Floats:
    """Return a direction chosen by the text's hash. To the network, all unreadable texts would be the same text."""
    return np.frombuffer(hashlib.shake_256(text.encode()).digest(dimension), dtype=np.int8).astype(np.float32)


def _allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
