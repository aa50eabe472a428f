"""Any other sentence-transformers model, by name or folder.

Files that people pass around name such a model only by a fingerprint of its weights. Where it lies is noted on this
machine when its user names it, so a stranger's file can never make OWL read a path or fetch a model.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from owl_core.encoders.base import Pretrained
from owl_core.errors import OwlError
from owl_core.utils import environment
from owl_core.utils.arrays import even_pieces
from owl_core.utils.environment import home
from owl_core.utils.files import write_whole
from owl_core.utils.types import Floats

_NAME = re.compile(r"st-[0-9a-f]{16}")
_LONGEST_WINDOW = 512


class SentenceEncoder(Pretrained):
    def __init__(self, source: str) -> None:
        environment.require("encoders", f"The encoder “{source}” is no preset (fast, accurate, multilingual), so it")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from sentence_transformers import SentenceTransformer

        try:
            self._model = SentenceTransformer(source, trust_remote_code=False, model_kwargs={"use_safetensors": True})
        except Exception as error:  # Loading passes through three libraries, each with errors of its own.
            raise OwlError(
                f"The encoder “{source}” can't be loaded ({type(error).__name__}). Name a preset (fast, accurate, "
                "multilingual), or a sentence-transformers model with safetensors weights, by its name or its folder."
            ) from error
        self.dimension = self._directions(["a text"]).shape[1]
        weights = hashlib.sha256()
        for _, tensor in sorted(self._model.state_dict().items()):
            weights.update(tensor.float().cpu().numpy().tobytes())
        self.name = f"st-{weights.hexdigest()[:16]}"
        with suppress(OSError):
            _note(self.name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_note(self.name), source.encode())

    def _directions(self, texts: list[str]) -> Floats:
        split = [self._pieces(text) for text in texts]
        counts = np.array([len(pieces) for pieces in split])
        vectors = self._model.encode([piece for pieces in split for piece in pieces], normalize_embeddings=True)
        sums: Floats = np.add.reduceat(np.asarray(vectors, dtype=np.float32), np.cumsum(counts) - counts)
        return sums

    def _pieces(self, text: str) -> list[str]:
        spans = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts = [0, *(start for start, _ in spans["offset_mapping"][1:]), len(text)]
        window = min(self._model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW)
        # A word that is cut in two may become more tokens, so a few are left spare.
        return [text[starts[piece.start] : starts[piece.stop]] for piece in even_pieces(len(starts) - 1, window - 8)]


def is_other(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def source_of(name: str) -> str:
    """Return the name or folder under which this machine's user gave the encoder with this fingerprint."""
    try:
        return _note(name).read_text(encoding="utf-8")
    except OSError:
        raise OwlError(
            "This model was trained on a sentence-transformers encoder that this machine hasn't met. "
            "Name it once, with `owl use FILE.owl MODEL --encoder NAME_OR_FOLDER` or `Classifier.open(path, encoder)`."
        ) from None


def _note(name: str) -> Path:
    return home() / "encoders" / name
