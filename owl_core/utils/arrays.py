"""Array functions that several layers need, and a bidirectional LSTM, so that a trained one runs without torch."""

import math

import numpy as np

from owl_core.utils.types import Floats, Ints, Tensors


def unit(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)
    return scaled


def sigmoid(values: Floats) -> Floats:
    squashed: Floats = 0.5 + 0.5 * np.tanh(0.5 * values)
    return squashed


def logit(chances: Floats) -> Floats:
    """Invert `sigmoid`. A certainty gets large log-odds, not infinite ones."""
    held = np.clip(chances, 1e-12, 1 - 1e-12)
    return np.log(held / (1 - held))


def log_sum_exp(logits: Floats) -> Floats:
    """Return log(sum(exp(logits))) along the last axis, without overflow."""
    largest = logits.max(axis=-1)
    total: Floats = largest + np.log(np.exp(logits - largest[..., None]).sum(axis=-1))
    return total


def softmax(logits: Floats) -> Floats:
    return np.exp(logits - log_sum_exp(logits)[..., None])


def ramp(value: float, low: float, high: float) -> float:
    """Return 0 up to `low` and 1 from `high` on, with a straight line between them."""
    return float(np.interp(value, [low, high], [0, 1]))


def top_values(scores: Floats, k: int) -> Floats:
    """Return the k largest along the last axis, largest first. With fewer than k, the last is repeated."""
    width = scores.shape[-1]
    if width > max(k, 256):  # Below that, sorting is as quick.
        scores = np.partition(scores, -k, axis=-1)[..., -k:]
    return np.sort(scores, axis=-1)[..., ::-1][..., np.minimum(np.arange(k), width - 1)]


def top_indices(scores: Floats, k: int) -> Ints:
    """Return where the k largest along the last axis are, largest first. With fewer than k, return them all."""
    if scores.shape[-1] <= k:
        return np.argsort(-scores, axis=-1, kind="stable")
    chosen = np.sort(np.argpartition(scores, -k, axis=-1)[..., -k:], axis=-1)
    order = np.argsort(-np.take_along_axis(scores, chosen, axis=-1), axis=-1, kind="stable")
    return np.take_along_axis(chosen, order, axis=-1)


def group_positions(keys: Ints) -> dict[int, Ints]:
    """Map each distinct key to the positions that hold it, counted through the flattened array."""
    order = np.argsort(keys, axis=None, kind="stable")
    distinct, starts = np.unique(keys.ravel()[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def first_positions(keys: Ints) -> Ints:
    """Return where each distinct key first occurs, in ascending order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def even_pieces(length: int, longest: int) -> list[slice]:
    """Cut a sequence into the fewest slices of at most `longest`, of about equal length. An empty one gives one."""
    count = max(1, math.ceil(length / longest))
    return [slice(piece * length // count, (piece + 1) * length // count) for piece in range(count)]


def bilstm(weights: Tensors, prefix: str, sequences: Floats) -> Floats:
    """Run a bidirectional LSTM on `sequences × steps × inputs`, and return both final states, concatenated.

    The weights are those of two `torch.nn.LSTM`s, under `PREFIX.forwards` and `PREFIX.backwards`.
    """
    forwards = _last_state(weights, f"{prefix}.forwards", sequences)
    return np.concatenate([forwards, _last_state(weights, f"{prefix}.backwards", sequences[:, ::-1])], axis=1)


def _last_state(weights: Tensors, prefix: str, sequences: Floats) -> Floats:
    recurrent = weights[f"{prefix}.weight_hh_l0"]
    bias = weights[f"{prefix}.bias_ih_l0"] + weights[f"{prefix}.bias_hh_l0"]
    count, steps, width = sequences.shape
    inputs = (sequences.reshape(-1, width) @ weights[f"{prefix}.weight_ih_l0"].T + bias).reshape(count, steps, -1)
    state: Floats = np.zeros((count, recurrent.shape[1]), dtype=np.float32)
    cell = state
    for step in range(steps):
        input_gate, forget_gate, candidate, output_gate = np.split(inputs[:, step] + state @ recurrent.T, 4, axis=1)
        cell = sigmoid(forget_gate) * cell + sigmoid(input_gate) * np.tanh(candidate)
        state = sigmoid(output_gate) * np.tanh(cell)
    return state
