"""Use any sentence-transformers model as the encoder, by name or folder.

Workspace and model files identify such a model only by a fingerprint. Its name or folder is recorded on this machine
when the user first gives it, so a stranger's file can never make OWL read a path or fetch a model.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from owl_core.encoders.base import Pretrained
from owl_core.errors import OwlError
from owl_core.utils import environment
from owl_core.utils.arrays import even_pieces
from owl_core.utils.files import read_whole, write_whole
from owl_core.utils.types import Floats

_NAME = re.compile(r"st-[0-9a-f]{16}")
_LONGEST_WINDOW = 512
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}


class SentenceEncoder(Pretrained):
    """A sentence-transformers model.

    Its `name` is a fingerprint of the weights, the pooling and the prompt. Files of earlier releases hold
    `weights_name`, a fingerprint of the weights alone.
    """

    def __init__(self, source: str) -> None:
        environment.require("encoders", f"The encoder “{source}” is no preset (fast, accurate, multilingual), so it")
        self.source = source
        try:
            self._model = _open(source)
            self._window = self._find_window()
            self.dimension = self._directions(["a text"]).shape[1]
        except Exception as error:  # Loading passes through three libraries, each with errors of its own.
            raise OwlError(
                f"The encoder “{source}” can't be loaded ({type(error).__name__}). Name a preset (fast, accurate, "
                "multilingual), or a sentence-transformers model with safetensors weights, by its name or its folder."
            ) from error
        fingerprint = hashlib.sha256()
        for _, tensor in sorted(self._model.state_dict().items()):
            fingerprint.update(tensor.float().cpu().numpy().tobytes())
        self.weights_name = f"st-{fingerprint.hexdigest()[:16]}"
        fingerprint.update(json.dumps(self._settings()).encode())
        self.name = f"st-{fingerprint.hexdigest()[:16]}"
        for name in (self.name, self.weights_name):
            _remember(name, source)

    def _find_window(self) -> int | None:
        if isinstance(self._model.tokenizer, Tokenizer):  # Static embeddings, which read any length.
            self._model.tokenizer.no_truncation()
            return None
        return min(self._model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW)

    def _settings(self) -> list[object]:
        """Return the settings that affect a vector, in a form that no release of the library changes."""
        configs = [module.get_config_dict() for module in self._model if type(module).__name__ == "Pooling"]
        prompt = self._model.prompts.get(self._model.default_prompt_name) or ""
        pooling = [(_pooling_modes(config), not prompt or config.get("include_prompt", True)) for config in configs]
        return [pooling, prompt, self._window, self.dimension]

    def _directions(self, texts: list[str]) -> Floats:
        split = [self._pieces(text) for text in texts]
        counts = np.array([len(pieces) for pieces in split])
        vectors = self._model.encode([piece for pieces in split for piece in pieces], normalize_embeddings=True)
        sums: Floats = np.add.reduceat(np.asarray(vectors, dtype=np.float32), np.cumsum(counts) - counts)
        sums[~sums.any(axis=1)] = 1  # Static embeddings give a text with no known token no direction.
        return sums

    def _pieces(self, text: str) -> list[str]:
        if self._window is None:
            return [text]
        spans = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts = [0, *(start for start, _ in spans["offset_mapping"][1:]), len(text)]
        # A word that is cut in two may become more tokens, so a few are left spare.
        pieces = even_pieces(len(starts) - 1, self._window - 8)
        return [text[starts[piece.start] : starts[piece.stop]] for piece in pieces]


def is_fingerprint(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def sources_of(name: str) -> list[str]:
    """Return the names and folders from which the user has loaded the encoder with this fingerprint, oldest first."""
    try:
        return read_whole(_note(name)).decode().splitlines()
    except OSError:
        return []


def takes_only_the_mean(folder: Path) -> bool:
    """Tell whether a model's folder asks only for the mean of its tokens, with no prompt, as the presets do."""

    def read(path: str, default: Any) -> Any:
        return json.loads((folder / path).read_bytes()) if (folder / path).is_file() else default

    try:
        modules = {module["type"].rpartition(".")[2] for module in read("modules.json", [])}
        about = read("config_sentence_transformers.json", {})
        return (
            modules <= {"Transformer", "Pooling", "Normalize"}
            and _pooling_modes(read("1_Pooling/config.json", {})) in ([], ["mean"])
            and not about.get("prompts", {}).get(about.get("default_prompt_name"))
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _pooling_modes(config: dict[str, Any]) -> list[str]:
    """Return the pooling modes that a model's configuration asks for.

    Older configurations have a flag for each mode, and newer ones name the modes.
    """
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged
    return [modes] if isinstance(modes, str) else list(modes)


def _open(source: str) -> Any:
    """Load a model. The network is used only if the model isn't complete on this machine."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from sentence_transformers import SentenceTransformer

    def load(*, local: bool) -> Any:
        weights = {"use_safetensors": True}
        return SentenceTransformer(source, trust_remote_code=False, local_files_only=local, model_kwargs=weights)

    if Path(source).is_dir():
        return load(local=True)
    if _was_fetched(source):
        with suppress(Exception):  # Its download may have been cut short.
            return load(local=True)
    return load(local=False)


def _was_fetched(name: str) -> bool:
    """Tell whether sentence-transformers has downloaded this model before.

    A copy that the transformers library downloaded lacks the pooling settings, and would give different vectors.
    """
    from huggingface_hub import try_to_load_from_cache

    cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    repositories = [name] if "/" in name else [name, f"sentence-transformers/{name}"]
    return any(try_to_load_from_cache(each, "modules.json", cache) is not None for each in repositories)


def _remember(name: str, source: str) -> None:
    if source not in (known := sources_of(name)):
        with suppress(OSError):
            _note(name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_note(name), "\n".join([*known, source]).encode())


def _note(name: str) -> Path:
    return environment.home() / "encoders" / name
