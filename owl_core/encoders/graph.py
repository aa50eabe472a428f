"""Describe a quantised network as an ONNX graph. This is needed only once, since the result is cached."""

from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from owl_core.utils.types import Tensors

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
