"""Text → unit vector."""

from pathlib import Path

from owl_core._types import Progress
from owl_core.encoders._base import Encoder
from owl_core.encoders._bilstm import BiLSTM
from owl_core.encoders._given import checked_vectors
from owl_core.encoders._minilm import MiniLM
from owl_core.encoders._names import encode_names
from owl_core.errors import OwlError

__all__ = ["PRESETS", "BiLSTM", "Encoder", "MiniLM", "checked_vectors", "encode_names", "load_encoder"]

PRESETS = {"fast": MiniLM}

_loaded: dict[str | Path, Encoder] = {}


def load_encoder(source: str | Path = "fast", progress: Progress | None = None) -> Encoder:
    """Return a preset, or the `fast` model read from a folder. Each is loaded once a process, and shared.

    A preset that isn't on this machine is downloaded, with a bar on standard error or calls to `progress`.
    """
    if source not in _loaded:
        if isinstance(source, str) and source in PRESETS:
            _loaded[source] = PRESETS[source](progress=progress)
        elif (folder := Path(source).expanduser()).is_dir():
            _loaded[source] = MiniLM(folder)
        else:
            raise OwlError(
                f"There is no encoder called {str(source)!r}. "
                f"Name a preset ({', '.join(PRESETS)}) or a folder that holds the model's files."
            )
    return _loaded[source]
