"""A preset's network, ready to run. It is converted from the makers' checkpoint once, and kept in the user's cache."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from safetensors.numpy import load_file

from owl_core._atomic import write_whole
from owl_core._types import Progress
from owl_core.encoders._presets import Preset
from owl_core.errors import OwlError

_RECIPE = 1  # Raise this when `_graph` changes what it builds.
_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def open_session(preset: Preset, folder: Path | None, progress: Progress | None) -> Any:
    """Return an onnxruntime session on one thread. Its metadata holds the tokenizer."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
    import onnxruntime

    on_gpu = _GPU in onnxruntime.get_available_providers()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def start(network: Path | bytes) -> Any:
        providers = [_GPU, _CPU] if on_gpu else [_CPU]
        # The fused kernel is five times slower than the two that it replaces.
        return onnxruntime.InferenceSession(network, options, providers, disabled_optimizers=["SkipLayerNormFusion"])

    recipe = f"{_RECIPE} {on_gpu} {preset}".encode() + preset.ranges.read_bytes()
    name = f"{preset.name}-{hashlib.sha256(recipe).hexdigest()[:16]}.onnx"
    cached = user_cache_path("owl-workbench", appauthor=False) / name
    with suppress(Exception):  # It is missing or damaged, and onnxruntime's errors share no narrower base.
        return start(cached)
    network = converted(preset, folder, progress, integer_kernels=not on_gpu)
    with suppress(OSError, OwlError):  # Without a cache, each process converts it again.
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_whole(cached, network)
    return start(network)


def converted(preset: Preset, folder: Path | None, progress: Progress | None, *, integer_kernels: bool) -> bytes:
    from owl_core.encoders._graph import build  # Here, since it loads onnx.

    weights = load_file(preset.weights.locate(folder, progress))
    network = build(weights, load_file(preset.ranges), preset.window, integer_kernels=integer_kernels)
    network.metadata_props.add(key="tokenizer", value=preset.tokenizer.locate(folder).read_text(encoding="utf-8"))
    contents: bytes = network.SerializeToString()
    return contents
