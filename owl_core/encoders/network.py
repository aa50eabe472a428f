"""A preset's network, ready to run. It is converted from the makers' checkpoint once, and kept in the user's cache."""

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path
from safetensors.numpy import load_file

from owl_core.encoders.presets import Preset
from owl_core.encoders.quantise import quantised
from owl_core.encoders.runtimes import Runtime, fastest_runtime
from owl_core.errors import OwlError
from owl_core.utils.files import write_whole
from owl_core.utils.types import Progress

_RECIPE = 2  # Raise this when a runtime's file changes.


def open_network(preset: Preset, folder: Path | None, progress: Progress | None) -> Runtime:
    runtime = fastest_runtime()
    recipe = hashlib.sha256(f"{_RECIPE} {preset}".encode() + preset.ranges.read_bytes()).hexdigest()[:16]
    cached = user_cache_path("owl-workbench", appauthor=False) / f"{preset.name}-{recipe}.{runtime.__name__.lower()}"
    with suppress(Exception):  # It is missing or damaged, and the runtimes' errors share no narrower base.
        return runtime(cached)
    tensors = quantised(load_file(preset.weights.locate(folder, progress)), load_file(preset.ranges), preset.window)
    contents = runtime.file_of(tensors, preset.tokenizer.locate(folder).read_text(encoding="utf-8"))
    with suppress(OSError, OwlError):  # Without a cache, each process converts it again.
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_whole(cached, contents)
    return runtime(contents)
