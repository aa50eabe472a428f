"""The pretrained encoders and the sentiment model, and how their files are found or downloaded."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from owl_core.errors import OwlError
from owl_core.utils.environment import disk_fault, network_fault
from owl_core.utils.types import Progress

FOLDER_VARIABLE = "OWL_MODEL_FOLDER"


@dataclass(frozen=True)
class ModelFile:
    """One file of a model on the Hugging Face Hub, pinned so that stored vectors stay comparable with new ones."""

    repository: str
    revision: str
    path: str
    sha256: str
    model: str = field(default="encoder", repr=False)
    """What an error calls the model."""
    files: str = field(default="tokenizer.json and model.safetensors", repr=False)
    """All the files that the model needs, for the same error."""

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.path}"

    @property
    def is_local(self) -> bool:
        """Whether `locate` would do without a download."""
        return bool(os.environ.get(FOLDER_VARIABLE) or self._in_cache())

    def locate(self, folder: Path | None = None, progress: Progress | None = None) -> Path:
        """Return the file's local path. It is downloaded only if no folder is named and the cache lacks it."""
        named = folder or os.environ.get(FOLDER_VARIABLE)
        found = self._in_folder(Path(named).expanduser()) if named else self._from_hub(progress)
        if fingerprint(found) != self.sha256:
            raise OwlError(f"{found} is damaged or belongs to another model. Replace it with {self.url}")
        return found

    def _in_folder(self, folder: Path) -> Path:
        own = folder / Path(self.repository).name
        # A model's files may lie in the folder itself only if it is the encoder, since the others have the same names.
        for place in (own, folder) if self.model == "encoder" else (own,):
            if (place / self.path).is_file():
                return place / self.path
        raise OwlError(f"The model folder {folder} has no {self.path}. Put this file in {own}: {self.url}")

    def _in_cache(self) -> Path | None:
        cached = _hub().try_to_load_from_cache(self.repository, self.path, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    def _from_hub(self, progress: Progress | None) -> Path:
        hub = _hub()
        try:
            if cached := self._in_cache():
                return cached
            # Asked first, because the download itself waits over six minutes for a server that doesn't answer.
            url = hub.hf_hub_url(self.repository, self.path, revision=self.revision)
            size = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size
            bar = _bar_reporting_to(progress, size) if progress and size else None
            return Path(hub.hf_hub_download(self.repository, self.path, revision=self.revision, tqdm_class=bar))
        except Exception as error:  # The hub's client lets the errors of its several transports through.
            raise OwlError(
                f"The {self.model} is not on this machine yet, and {_cause_and_remedy(error)} Or, on another machine, "
                f"download {self.files} from https://huggingface.co/{self.repository}, copy them into a folder here "
                f"named {Path(self.repository).name}, and set {FOLDER_VARIABLE} to the folder that holds it."
            ) from error


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    return huggingface_hub


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause_and_remedy(error: Exception) -> str:
    from huggingface_hub import constants, errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return "offline mode forbids its download. Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, and start OWL again."
    if fault := disk_fault(error):
        return (
            f"the cache {constants.HF_HUB_CACHE} can't be used: {fault}. "
            "Set HF_HUB_CACHE to a folder that you can write in and that has room."
        )
    return f"its download failed: {network_fault(error)}. Check the connection and try again."


def _bar_reporting_to(progress: Progress, size: int) -> Any:
    """Return a tqdm class that draws nothing, and reports the download's progress to `progress` instead.

    The hub makes two bars, for the bytes received and those written, and winds one back when it has to start again.
    So the highest count so far is reported.
    """
    from tqdm import tqdm

    furthest = 0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=size, initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            furthest = min(max(furthest, int(self.n)), size)
            progress(furthest, size)

    return Bar


@dataclass(frozen=True)
class Preset:
    name: str
    summary: str
    weights: ModelFile
    tokenizer: ModelFile
    dimension: int
    window: int
    """The most tokens that the model reads at once, including its start and end tokens."""

    @property
    def ranges(self) -> Path:
        """The file with the largest value that each input of each linear layer takes."""
        return Path(__file__).parent / "ranges" / f"{self.name}.safetensors"


def _pinned(model: str, revision: str, weights: str, tokenizer: str) -> tuple[ModelFile, ModelFile]:
    repository = f"sentence-transformers/{model}"
    return (
        ModelFile(repository, revision, "model.safetensors", weights),
        ModelFile(repository, revision, "tokenizer.json", tokenizer),
    )


_FAST = _pinned(
    "all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
)
_ACCURATE = _pinned(
    "all-mpnet-base-v2",
    "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
)
_MULTILINGUAL = _pinned(
    "paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
)

PRESETS = {
    preset.name: preset
    for preset in (
        Preset("fast", "English; a 90 MB download", *_FAST, dimension=384, window=256),
        Preset("accurate", "English; several times slower; a 440 MB download", *_ACCURATE, dimension=768, window=384),
        Preset("multilingual", "50 languages, mixed at will; a 480 MB download", *_MULTILINGUAL, 384, window=128),
    )
}


def _of_sentiment_model(path: str, sha256: str) -> ModelFile:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    revision = "714eb0fa89d2f80546fda750413ed43d93601a13"
    return ModelFile(repository, revision, path, sha256, "sentiment model", "vocab.txt and model.safetensors")


SENTIMENT = Preset(
    "sentiment",
    "English; a 270 MB download",
    _of_sentiment_model("model.safetensors", "7c3919835e442510166d267fe7cbe847e0c51cd26d9ba07b89a57b952b49b8aa"),
    _of_sentiment_model("vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
    dimension=768,
    window=128,
)
"""It runs as the encoders do, but its vectors tell praise from criticism, and no workspace classifies with it."""
