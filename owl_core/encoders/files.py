"""Finding a model's files: in a folder that the user names, in the local cache, or by one download."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from owl_core.errors import OwlError
from owl_core.utils.downloads import disk_fault, network_fault
from owl_core.utils.types import Progress

FOLDER_VARIABLE = "OWL_MODEL_FOLDER"


@dataclass(frozen=True)
class ModelFile:
    """One file of a model on the Hugging Face Hub, pinned so that stored vectors stay comparable with new ones."""

    repository: str
    revision: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.path}"

    def locate(self, folder: Path | None = None, progress: Progress | None = None) -> Path:
        """Return the file's local path. It is downloaded only if no folder is named and the cache lacks it."""
        named = folder or os.environ.get(FOLDER_VARIABLE)
        found = self._in_folder(Path(named).expanduser()) if named else self._from_hub(progress)
        if fingerprint(found) != self.sha256:
            raise OwlError(f"{found} is damaged or belongs to another model. Replace it with {self.url}")
        return found

    def _in_folder(self, folder: Path) -> Path:
        own = folder / Path(self.repository).name
        for candidate in (own / self.path, folder / self.path):
            if candidate.is_file():
                return candidate
        raise OwlError(f"The model folder {folder} has no {self.path}. Put this file in {own}: {self.url}")

    def _from_hub(self, progress: Progress | None) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import huggingface_hub as hub

        try:
            cached = hub.try_to_load_from_cache(self.repository, self.path, revision=self.revision)
            if isinstance(cached, str):
                return Path(cached)
            # Asked first, because the download itself waits over six minutes for a server that doesn't answer.
            url = hub.hf_hub_url(self.repository, self.path, revision=self.revision)
            size = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size
            bar = _bar_reporting_to(progress, size) if progress and size else None
            return Path(hub.hf_hub_download(self.repository, self.path, revision=self.revision, tqdm_class=bar))
        except Exception as error:  # The hub's client lets the errors of its several transports through.
            raise OwlError(
                f"The encoder is not on this machine yet, and {_cause_and_remedy(error)} Or, on another machine, "
                f"download tokenizer.json and model.safetensors from https://huggingface.co/{self.repository}, "
                f"copy them into a folder here, and set {FOLDER_VARIABLE} to that folder."
            ) from error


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
