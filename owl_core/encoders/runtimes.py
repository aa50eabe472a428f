"""Run a quantised network with OWL's own kernel, or as an ONNX graph with ONNX Runtime.

Each runtime caches the network in a file format of its own, together with the tokenizer. Its `token_sums` returns the
sum of each text's token vectors, and works on the calling thread alone.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from owl_core import kernels
from owl_core.utils.arrays import group_positions
from owl_core.utils.types import Floats, Tensors

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_TOKENS_AT_ONCE = 256  # More would leave the processor's cache.


class Kernel:
    """Runs the network with OWL's own kernel, which needs a processor with AVX-512 VNNI."""

    def __init__(self, file: Path | bytes) -> None:
        from owl_core.kernels import _encoder

        tensors = safetensors.numpy.load(file) if isinstance(file, bytes) else safetensors.numpy.load_file(file)
        self.tokenizer = tensors["tokenizer"].tobytes().decode()
        self._network = _encoder.Network(tensors)

    @staticmethod
    def file_of(tensors: Tensors, tokenizer: str) -> bytes:
        return safetensors.numpy.save(tensors | {"tokenizer": np.frombuffer(tokenizer.encode(), np.uint8)})

    def token_sums(self, texts: list[list[int]]) -> Floats:
        return self._network.token_sums(texts)


class Onnx:
    """Runs the network with ONNX Runtime. Texts of the same length share a batch, so nothing is padded."""

    integer_kernels = True

    def __init__(self, file: Path | bytes) -> None:
        onnxruntime = _onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        providers = [provider for provider in (_GPU, _CPU) if provider in onnxruntime.get_available_providers()]
        slower_when_fused = ["SkipLayerNormFusion"]
        self._session = onnxruntime.InferenceSession(file, options, providers, disabled_optimizers=slower_when_fused)
        self.tokenizer: str = self._session.get_modelmeta().custom_metadata_map["tokenizer"]

    @classmethod
    def file_of(cls, tensors: Tensors, tokenizer: str) -> bytes:
        from owl_core.encoders.graph import build  # Importing onnx would slow the start of every command.

        network = build(tensors, integer_kernels=cls.integer_kernels)
        network.metadata_props.add(key="tokenizer", value=tokenizer)
        contents: bytes = network.SerializeToString()
        return contents

    def token_sums(self, texts: list[list[int]]) -> Floats:
        batches = [
            batch
            for length, rows in group_positions(np.array([len(ids) for ids in texts])).items()
            for batch in np.array_split(rows, min(len(rows), 1 + length * len(rows) // _TOKENS_AT_ONCE))
        ]
        sums = [
            self._session.run(None, {"ids": np.array([texts[row] for row in rows], np.int64)})[0] for rows in batches
        ]
        return np.concatenate(sums)[np.concatenate(batches).argsort()]


class OnnxOnGpu(Onnx):
    integer_kernels = False


Runtime = Kernel | Onnx


def fastest_runtime() -> type[Runtime]:
    if _GPU in _onnxruntime().get_available_providers():
        return OnnxOnGpu
    return Kernel if kernels.usable("_encoder") else Onnx


def _onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
    import onnxruntime

    return onnxruntime
