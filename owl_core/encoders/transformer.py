"""The presets' encoder: a pretrained transformer, converted to 8 bits once and kept in the user's cache."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, Tokenizer

from owl_core.encoders.base import Pretrained
from owl_core.encoders.presets import Preset
from owl_core.encoders.quantise import quantised
from owl_core.encoders.runtimes import Runtime, fastest_runtime
from owl_core.errors import OwlError
from owl_core.utils.arrays import even_pieces
from owl_core.utils.files import write_whole
from owl_core.utils.threads import equal_loads, spread
from owl_core.utils.types import Floats, Progress

_TOKENS_FOR_ONE_CORE = 256  # Fewer are not worth starting threads for.

_RECIPE = 2  # Raise this when a runtime's file changes.


class Transformer(Pretrained):
    def __init__(self, preset: Preset, folder: Path | None = None, progress: Progress | None = None) -> None:
        self.name, self.dimension = preset.name, preset.dimension
        self._preset, self._folder = preset, folder
        self._network = open_network(preset, folder, progress)
        self._tokenizer = Tokenizer.from_str(self._network.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._unknown = self._tokenizer.token_to_id("[UNK]") or self._tokenizer.token_to_id("<unk>")

    def word_vectors(self, words: Iterable[str]) -> Floats:
        """Return a vector for each word: the mean of its tokens' input embeddings."""
        with safe_open(self._preset.weights.locate(self._folder), "numpy") as checkpoint:
            table = checkpoint.get_tensor("embeddings.word_embeddings.weight")
        pieces = (self._tokenizer.encode(word, add_special_tokens=False).ids or [0] for word in words)
        return np.array([table[ids].mean(axis=0) for ids in pieces]).reshape(-1, self.dimension)

    def knows(self, word: str) -> bool:
        return any(self._tokenizer.token_to_id(token) is not None for token in (word, f"▁{word}"))

    def _directions(self, texts: list[str]) -> Floats:
        tokenised = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]
        split = [list(self._pieces(ids)) for ids in tokenised]
        counts = np.array([len(pieces) for pieces in split])
        sums: Floats = np.add.reduceat(self._token_sums(list(chain(*split))), np.cumsum(counts) - counts)
        for row, ids in enumerate(tokenised):
            if self._is_unreadable(ids[1:-1]):
                sums[row] = _hashed_vector(texts[row], self.dimension)
        return sums

    def _pieces(self, ids: list[int]) -> Iterator[list[int]]:
        first, *tokens, last = ids
        return ([first, *tokens[piece], last] for piece in even_pieces(len(tokens), self._preset.window - 2))

    def _token_sums(self, pieces: list[list[int]]) -> Floats:
        lengths = [len(piece) for piece in pieces]
        if sum(lengths) <= _TOKENS_FOR_ONE_CORE:
            return self._network.token_sums(pieces)
        shares = [pieces[rows] for rows in equal_loads(lengths, len(pieces) - 1 or 1)]
        return np.concatenate(list(spread(self._network.token_sums, shares)))

    def _is_unreadable(self, ids: list[int]) -> bool:
        """Tell whether the vocabulary has none of a text's words, as an English one has no emoji and no Thai."""
        known = (str(self._tokenizer.id_to_token(id)) for id in ids if id != self._unknown)
        return self._unknown in ids and not any(token[-1].isalpha() for token in known)


def _hashed_vector(text: str, dimension: int) -> Floats:
    """Return a pseudo-random vector from the text's hash, so that unreadable texts don't all get the same vector."""
    return np.frombuffer(hashlib.shake_256(text.encode()).digest(dimension), dtype=np.int8).astype(np.float32)


def is_downloaded(preset: Preset) -> bool:
    """Tell whether a preset can be loaded without the network."""
    return _converted(preset).is_file() or (preset.weights.is_local and preset.tokenizer.is_local)


def open_network(preset: Preset, folder: Path | None, progress: Progress | None) -> Runtime:
    runtime, cached = fastest_runtime(), _converted(preset)
    with suppress(Exception):  # It is missing or damaged, and the runtimes' errors share no narrower base.
        return runtime(cached)
    tensors = quantised(load_file(preset.weights.locate(folder, progress)), load_file(preset.ranges), preset.window)
    contents = runtime.file_of(tensors, _tokenizer_as_json(preset.tokenizer.locate(folder)))
    with suppress(OSError, OwlError):  # Without a cache, each process converts it again.
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_whole(cached, contents)
    return runtime(contents)


def _converted(preset: Preset) -> Path:
    """Return where the cache keeps a preset in the format of this machine's runtime."""
    recipe = hashlib.sha256(f"{_RECIPE} {preset}".encode() + preset.ranges.read_bytes()).hexdigest()[:16]
    name = f"{preset.name}-{recipe}.{fastest_runtime().__name__.lower()}"
    return user_cache_path("owl-workbench", appauthor=False) / name


def _tokenizer_as_json(file: Path) -> str:
    """Read a tokenizer.json, or the vocab.txt that an older, uncased BERT has instead."""
    return str(BertWordPieceTokenizer(str(file)).to_str()) if file.suffix == ".txt" else file.read_text("utf-8")
