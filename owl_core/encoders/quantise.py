"""Quantise a BERT, DistilBERT or MPNet checkpoint to eight bits, as plain tensors that any runtime can use.

Activations are scaled by ranges that were measured once, not by the batch at hand, so a batch never changes a vector. A
few channels are ten times as wide as the rest. As in SmoothQuant (Xiao et al. 2023), each channel is divided by the
root of its range and its weights are multiplied by the same, which shares that burden between the two.

Layer `n` is the norm `n.before`, the products `n.project` (queries, keys, values) and `n.merge` around attention, the
norm `n.between`, and `n.widen` and `n.narrow` around a GELU. The norm `last` follows them all.
"""

from dataclasses import dataclass

import numpy as np

from owl_core.utils.types import Floats, Tensors

_WEIGHT_LEVELS = 63  # Seven bits: with eight, sums overflow on processors that have AVX2 but not VNNI.
_NARROWEST_RANGE = 0.3  # A channel that was quiet when measured may not stay so.
_LOWEST_GELU = 0.17


@dataclass(frozen=True)
class _Family:
    """How a kind of checkpoint names the parts of a layer, and where else it differs. The defaults are BERT's."""

    projections: tuple[str, str, str] = ("self.query", "self.key", "self.value")
    output: str = "output.dense"
    norm: str = "attention.output.LayerNorm"
    epsilon: float = 1e-12
    first_position: int = 0
    layers: str = "encoder.layer"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    last_norm: str = "output.LayerNorm"


_BERT = _Family()
_MPNET = _Family(("attn.q", "attn.k", "attn.v"), "attn.o", "attention.LayerNorm", epsilon=1e-5, first_position=2)
_DISTILBERT = _Family(
    ("q_lin", "k_lin", "v_lin"),
    "out_lin",
    "sa_layer_norm",
    layers="transformer.layer",
    widen="ffn.lin1",
    narrow="ffn.lin2",
    last_norm="output_layer_norm",
)
_RELATIVE = "encoder.relative_attention_bias.weight"


def quantised(weights: Tensors, ranges: Tensors, window: int) -> Tensors:
    weights = {name.removeprefix("distilbert."): tensor for name, tensor in weights.items()}
    family = next(each for each in (_BERT, _MPNET, _DISTILBERT) if f"{each.layers}.0.{each.norm}.weight" in weights)
    positions = weights["embeddings.position_embeddings.weight"][family.first_position :][:window]
    tensors: Tensors = {
        "words": weights["embeddings.word_embeddings.weight"].astype(np.float16),
        "positions": positions + weights.get("embeddings.token_type_embeddings.weight", [0])[0],
        "epsilon": np.array(family.epsilon, np.float32),
    }
    if family is _MPNET:
        tensors["distance_bias"] = _distance_bias(weights[_RELATIVE], window)

    def norm(layer: str) -> Tensors:
        return {"scale": weights[f"{layer}.weight"], "shift": weights[f"{layer}.bias"]}

    def linear(*layers: str, lowest: float | None = None) -> Tensors:
        matrix, bias = (np.concatenate([weights[f"{one}.{part}"] for one in layers]) for part in ("weight", "bias"))
        return _linear(matrix, bias, ranges[layers[0]], lowest)

    steps: dict[str, Tensors] = {}
    previous_norm = "embeddings.LayerNorm"
    for number in range(sum(name.endswith(f"{family.widen}.weight") for name in weights)):
        layer = f"{family.layers}.{number}"
        steps |= {
            f"{number}.before": norm(previous_norm),
            f"{number}.project": linear(*(f"{layer}.attention.{part}" for part in family.projections)),
            f"{number}.merge": linear(f"{layer}.attention.{family.output}"),
            f"{number}.between": norm(f"{layer}.{family.norm}"),
            f"{number}.widen": linear(f"{layer}.{family.widen}"),
            f"{number}.narrow": linear(f"{layer}.{family.narrow}", lowest=_LOWEST_GELU),
        }
        previous_norm = f"{layer}.{family.last_norm}"
    steps["last"] = norm(previous_norm)
    return tensors | {f"{step}.{part}": tensor for step, parts in steps.items() for part, tensor in parts.items()}


def _linear(matrix: Floats, bias: Floats, ranges: Floats, lowest: float | None) -> Tensors:
    """Quantise one linear layer, whose `matrix` is `outputs × inputs`.

    `lowest` is how far below zero the inputs can go, if their range isn't symmetric. An input becomes the byte `input ×
    input_scale / input_step + input_zero`. Multiplying a sum of integer products by `steps` gives the output.
    """
    smoothing = np.sqrt(np.maximum(ranges.astype(np.float32), _NARROWEST_RANGE))
    above, below = smoothing.max(), smoothing.max() if lowest is None else lowest / smoothing.min()
    input_step = np.float32((above + below) / 255)
    scaled = matrix * (input_step * smoothing)
    steps = np.abs(scaled).max(axis=1) / _WEIGHT_LEVELS
    return {
        "input_scales": 1 / smoothing,
        "input_step": np.array(input_step),
        "input_zero": np.array(np.ceil(below / input_step), np.uint8),
        "levels": np.round(scaled / steps[:, None]).astype(np.int8),
        "steps": steps,
        "bias": bias,
    }


def _distance_bias(by_bucket: Floats, window: int) -> Floats:
    """Return MPNet's relative position bias as `heads × distances`, for distances from −window to window."""
    ahead = np.arange(-window, window + 1)
    distance = np.abs(ahead)
    far = 8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(int)
    buckets = np.where(distance < 8, distance, np.minimum(far, 15)) + 16 * (ahead > 0)
    return np.ascontiguousarray(by_bucket[buckets].T)
