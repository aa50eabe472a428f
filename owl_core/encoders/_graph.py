"""A BERT or MPNet checkpoint as an 8-bit ONNX graph: token ids in, the sum of the tokens' vectors out.

Activations are scaled by ranges that were measured once, not by the batch at hand, so a batch never changes a vector.
A few channels are ten times as wide as the rest. As in SmoothQuant (Xiao et al. 2023), each channel is divided by the
root of its range and its weights are multiplied by the same, which shares that burden between the two.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from owl_core._types import Floats, Tensors

_HEADS = 12
_WEIGHT_LEVELS = 63  # Seven bits: with eight, sums overflow on processors that have AVX2 but not VNNI.
_NARROWEST_RANGE = 0.3  # A channel that was quiet when measured may not stay so.
_LOWEST_GELU = 0.17
_CONTRIB = "com.microsoft"


@dataclass(frozen=True)
class _Family:
    """How a kind of checkpoint names the parts of its attention, and where else it differs."""

    projections: tuple[str, str, str]
    output: str
    norm: str
    epsilon: float
    first_position: int


_BERT = _Family(("self.query", "self.key", "self.value"), "output.dense", "output.LayerNorm", 1e-12, 0)
_MPNET = _Family(("attn.q", "attn.k", "attn.v"), "attn.o", "LayerNorm", 1e-5, 2)
_RELATIVE = "encoder.relative_attention_bias.weight"


def build(weights: Tensors, ranges: Tensors, window: int, *, integer_kernels: bool) -> ModelProto:
    """Texts of one length go in as `ids`. Without `integer_kernels` the same sums are made in floats, for a GPU."""
    graph = _Transformer(weights, ranges, integer_kernels)
    total = graph.op("ReduceSum", graph.tokens("ids", window), [1], keepdims=0)
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])
    sums = helper.make_tensor_value_info(total, TensorProto.FLOAT, None)
    versions = [helper.make_opsetid("", 23), helper.make_opsetid(_CONTRIB, 1)]
    body = helper.make_graph(graph.nodes, "encoder", [ids], [sums], graph.constants)
    return helper.make_model(body, opset_imports=versions, ir_version=10)


class _Transformer:
    """Collects nodes. A string stands for a value in the graph, and anything else for a constant."""

    def __init__(self, weights: Tensors, ranges: Tensors, integer_kernels: bool) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights, self._ranges, self._integer_kernels = weights, ranges, integer_kernels
        self._family = _MPNET if _RELATIVE in weights else _BERT

    def op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"value{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def tokens(self, ids: str, window: int) -> str:
        words, positions = (self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position"))
        segment = self._weights.get("embeddings.token_type_embeddings.weight", [0])[0]
        places = self.op("Range", 0, self.op("Squeeze", self.op("Shape", ids, start=1)), 1)
        hidden = self._norm(
            self.op("Cast", self.op("Gather", words.astype(np.float16), ids), to=TensorProto.FLOAT),
            self.op("Gather", positions[self._family.first_position :] + segment, places),
            "embeddings.LayerNorm",
        )
        bias = [self._distance_bias(places, window)] if self._family is _MPNET else []
        for number in count():
            if f"encoder.layer.{number}.output.dense.weight" not in self._weights:
                break
            hidden = self._layer(hidden, f"encoder.layer.{number}", bias)
        return hidden

    def _layer(self, hidden: str, layer: str, bias: list[str]) -> str:
        family = self._family
        projected = self._linear(hidden, *(f"{layer}.attention.{part}" for part in family.projections))
        attended = self.op("Attention", *projected, *bias, q_num_heads=_HEADS, kv_num_heads=_HEADS)
        [update] = self._linear(attended, f"{layer}.attention.{family.output}")
        hidden = self._norm(hidden, update, f"{layer}.attention.{family.norm}")
        [wide] = self._linear(hidden, f"{layer}.intermediate.dense")
        [update] = self._linear(self.op("Gelu", wide), f"{layer}.output.dense", lowest=_LOWEST_GELU)
        return self._norm(hidden, update, f"{layer}.output.LayerNorm")

    def _linear(self, inputs: str, *layers: str, lowest: float | None = None) -> list[str]:
        """Quantise `inputs` once, and pass them through each of `layers`. `lowest` is how far below zero they go."""
        smoothing = np.sqrt(np.maximum(self._ranges[layers[0]].astype(np.float32), _NARROWEST_RANGE))
        above, below = smoothing.max(), smoothing.max() if lowest is None else lowest / smoothing.min()
        step = np.float32((above + below) / 255)
        zero = np.uint8(np.ceil(below / step))
        quantised = self.op("QuantizeLinear", self.op("Mul", inputs, 1 / smoothing), step, zero)
        return [self._product(quantised, zero, step * smoothing, layer) for layer in layers]

    def _product(self, quantised: str, zero: np.uint8, input_steps: Floats, layer: str) -> str:
        weights, bias = (self._weights[f"{layer}.weight"] * input_steps).T, self._weights[f"{layer}.bias"]
        steps, one = np.abs(weights).max(axis=0) / _WEIGHT_LEVELS, np.float32(1)
        levels = np.round(weights / steps).astype(np.int8)
        if self._integer_kernels:
            return self.op("MatMulIntegerToFloat", quantised, levels, one, steps, zero, "", bias, domain=_CONTRIB)
        centred = self.op("Sub", self.op("Cast", quantised, to=TensorProto.FLOAT), np.float32(zero))
        product = self.op("MatMul", centred, self.op("Cast", levels, to=TensorProto.FLOAT))
        return self.op("Add", self.op("Mul", product, steps), bias)

    def _norm(self, one: str, other: str, layer: str) -> str:
        scale, shift = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return self.op("LayerNormalization", self.op("Add", one, other), scale, shift, epsilon=self._family.epsilon)

    def _distance_bias(self, places: str, window: int) -> str:
        """MPNet's attention bias, `1 × heads × tokens × tokens`. Distances from 8 to 128 share buckets, log-spaced."""
        ahead = np.arange(-window, window)
        distance = np.abs(ahead)
        far = 8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(int)
        buckets = np.where(distance < 8, distance, np.minimum(far, 15)) + 16 * (ahead > 0)
        offsets = self.op("Add", self.op("Sub", places, self.op("Unsqueeze", places, [1])), window)
        return self.op("Gather", self._weights[_RELATIVE][buckets].T[None], offsets, axis=2)

    def _constant(self, value: object) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name
