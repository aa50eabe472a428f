"""Run a quantised network with OWL's own kernel, or as an ONNX graph with ONNX Runtime.

Each runtime caches the network in a file format of its own, together with the tokenizer. Its `token_sums` returns the
sum of each text's token vectors, and works on the calling thread alone.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from owl_core import kernels
from owl_core.utils.arrays import group_positions
from owl_core.utils.types import Floats, Tensors

_HEADS = 12
_CONTRIB = "com.microsoft"


def build(tensors: Tensors, *, integer_kernels: bool) -> ModelProto:
    """Build the ONNX model. Its input `ids` holds the token ids of texts of equal length.

    Without `integer_kernels`, the same arithmetic is done in floats, so that it runs on a GPU.
    """
    graph = _Transformer(tensors, integer_kernels)
    total = graph.op("ReduceSum", graph.tokens("ids"), [1], keepdims=0)
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])
    sums = helper.make_tensor_value_info(total, TensorProto.FLOAT, None)
    versions = [helper.make_opsetid("", 23), helper.make_opsetid(_CONTRIB, 1)]
    body = helper.make_graph(graph.nodes, "encoder", [ids], [sums], graph.constants)
    return helper.make_model(body, opset_imports=versions, ir_version=10)


class _Transformer:
    """Builds the nodes of the graph. Among a node's inputs, a string names a value and anything else is a constant."""

    def __init__(self, tensors: Tensors, integer_kernels: bool) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._tensors, self._integer_kernels = tensors, integer_kernels

    def op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"value{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def tokens(self, ids: str) -> str:
        places = self.op("Range", 0, self.op("Squeeze", self.op("Shape", ids, start=1)), 1)
        words = self.op("Cast", self.op("Gather", self._tensors["words"], ids), to=TensorProto.FLOAT)
        hidden = self.op("Add", words, self.op("Gather", self._tensors["positions"], places))
        bias = [self._distance_bias(places)] if "distance_bias" in self._tensors else []
        for layer in range(sum(name.endswith(".before.scale") for name in self._tensors)):
            hidden = self._layer(hidden, layer, bias)
        return self._norm(hidden, "last")

    def _layer(self, hidden: str, layer: int, bias: list[str]) -> str:
        hidden = self._norm(hidden, f"{layer}.before")
        projected = self._linear(hidden, f"{layer}.project", parts=3)
        attended = self.op("Attention", *projected, *bias, q_num_heads=_HEADS, kv_num_heads=_HEADS)
        hidden = self._norm(self.op("Add", hidden, *self._linear(attended, f"{layer}.merge")), f"{layer}.between")
        wide = self.op("Gelu", *self._linear(hidden, f"{layer}.widen"))
        return self.op("Add", hidden, *self._linear(wide, f"{layer}.narrow"))

    def _linear(self, inputs: str, name: str, parts: int = 1) -> list[str]:
        """Add a quantised linear layer, and return its outputs split into equal `parts`."""
        scales, step, zero = (self._tensors[f"{name}.input_{part}"] for part in ("scales", "step", "zero"))
        quantised = self._quantise(self.op("Mul", inputs, scales), step, zero)
        pieces = (np.split(self._tensors[f"{name}.{part}"], parts) for part in ("levels", "steps", "bias"))
        return [
            self._product(quantised, zero, levels.T, steps, bias) for levels, steps, bias in zip(*pieces, strict=True)
        ]

    def _quantise(self, inputs: str, step: object, zero: object) -> str:
        """Add the nodes that quantise `inputs` to bytes.

        ONNX's own QuantizeLinear won't load in onnxruntime 1.23, the last release for Intel Macs.
        """
        if self._integer_kernels:
            return self.op("QuantizeLinear", inputs, step, zero, domain=_CONTRIB)
        levels = self.op("Add", self.op("Round", self.op("Div", inputs, step)), np.asarray(zero, np.float32))
        return self.op("Clip", levels, np.float32(0), np.float32(255))

    def _product(self, quantised: str, zero: object, levels: object, steps: object, bias: object) -> str:
        if self._integer_kernels:
            one = np.float32(1)
            return self.op("MatMulIntegerToFloat", quantised, levels, one, steps, zero, "", bias, domain=_CONTRIB)
        centred = self.op("Sub", quantised, np.asarray(zero, np.float32))
        product = self.op("MatMul", centred, self.op("Cast", levels, to=TensorProto.FLOAT))
        return self.op("Add", self.op("Mul", product, steps), bias)

    def _norm(self, hidden: str, name: str) -> str:
        scale, shift, epsilon = (self._tensors[key] for key in (f"{name}.scale", f"{name}.shift", "epsilon"))
        return self.op("LayerNormalization", hidden, scale, shift, epsilon=epsilon.item())

    def _distance_bias(self, places: str) -> str:
        """Add MPNet's relative position bias, of the shape `1 × heads × queries × keys`."""
        table = self._tensors["distance_bias"]
        offsets = self.op("Add", self.op("Sub", places, self.op("Unsqueeze", places, [1])), table.shape[1] // 2)
        return self.op("Gather", table[None], offsets, axis=2)

    def _constant(self, value: object) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name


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
