"""Small array functions that several layers need."""

import math

import numpy as np

from owl_core.utils.types import Floats, Ints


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
    log_odds: Floats = np.log(held / (1 - held))
    return log_odds


def log_sum_exp(logits: Floats) -> Floats:
    """Reduce the last axis."""
    largest = logits.max(axis=-1)
    total: Floats = largest + np.log(np.exp(logits - largest[..., None]).sum(axis=-1))
    return total


def softmax(logits: Floats) -> Floats:
    chances: Floats = np.exp(logits - log_sum_exp(logits)[..., None])
    return chances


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


def even_pieces(length: int, longest: int) -> list[slice]:
    """Cut a sequence into as few pieces as will do, alike in length. An empty one is one piece."""
    count = max(1, math.ceil(length / longest))
    return [slice(piece * length // count, (piece + 1) * length // count) for piece in range(count)]
