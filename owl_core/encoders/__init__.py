"""Encoders, which turn each text into a unit vector."""

import threading
from copy import copy
from pathlib import Path

from owl_core.encoders.base import Encoder, encode_names, validated_vectors
from owl_core.encoders.bilstm import BiLSTM
from owl_core.encoders.presets import PRESETS, fingerprint
from owl_core.encoders.sentence_encoder import SentenceEncoder, is_fingerprint, sources_of, takes_only_the_mean
from owl_core.encoders.transformer import Transformer
from owl_core.errors import OwlError
from owl_core.utils.types import Progress

__all__ = [
    "PRESETS",
    "BiLSTM",
    "Encoder",
    "SentenceEncoder",
    "Transformer",
    "encode_names",
    "find",
    "goes_by",
    "load_encoder",
    "validated_vectors",
]

_loaded: dict[str | Path, Encoder] = {}
_loading = threading.RLock()


def load_encoder(source: str | Path = "fast", progress: Progress | None = None) -> Encoder:
    """Load a preset, or a sentence-transformers model by name or folder. Each is loaded only once.

    A preset that isn't on this machine is downloaded, with a bar on standard error or calls to `progress`.
    """
    if source not in _loaded:
        with _loading:
            if source not in _loaded:
                encoder = _load(source, progress)
                _loaded[source] = _loaded.setdefault(encoder.name, encoder)
    return _loaded[source]


def find(name: str) -> Encoder | None:
    """Return the pretrained encoder that a workspace or model file names, or None if the name is of another kind.

    The name is never treated as a path, since the file may come from a stranger.
    """
    if name in PRESETS:
        return load_encoder(name)
    if not is_fingerprint(name):
        return None
    if name not in _loaded:
        _loaded[name] = _load_by_fingerprint(name)
    return _loaded[name]


def goes_by(encoder: Encoder, name: str) -> bool:
    """Tell whether a name that is stored in a workspace or model file refers to this encoder."""
    return name == encoder.name or (isinstance(encoder, SentenceEncoder) and name == encoder.weights_name)


def _load_by_fingerprint(name: str) -> Encoder:
    """Load the sentence-transformers model with this fingerprint, from where the user has loaded it before."""
    problem = OwlError(
        "This model was trained on a sentence-transformers encoder that this machine hasn't met. "
        "Name it once, with `owl use FILE.owl MODEL --encoder NAME_OR_FOLDER` or `Classifier.open(path, encoder)`."
    )
    for source in sources_of(name):
        try:
            encoder = load_encoder(source)
        except OwlError as error:
            problem = error
            continue
        if goes_by(encoder, name):
            encoder = copy(encoder)
            encoder.name = name
            return encoder
        problem = OwlError(
            f"The encoder “{source}” has changed since this model was trained. Restore it, or train again."
        )
    raise problem


def _load(source: str | Path, progress: Progress | None) -> Encoder:
    if isinstance(source, str) and source in PRESETS:
        return Transformer(PRESETS[source], progress=progress)
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return SentenceEncoder(str(source))
    if (weights := folder / "model.safetensors").is_file() and takes_only_the_mean(folder):
        found = fingerprint(weights)
        for preset in PRESETS.values():
            if preset.weights.sha256 == found:
                return Transformer(preset, folder)
    return SentenceEncoder(str(folder.resolve()))
