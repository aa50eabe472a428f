"""A bidirectional LSTM in numpy, so that what torch has trained runs without it."""

import numpy as np

from owl_core.utils.arrays import sigmoid
from owl_core.utils.types import Floats, Tensors


def bilstm(weights: Tensors, prefix: str, sequences: Floats) -> Floats:
    """Turn `sequences × steps × inputs` into the last state of each direction, side by side.

    The weights are those of two `torch.nn.LSTM`s, under `PREFIX.forwards` and `PREFIX.backwards`.
    """
    forwards = _last_state(weights, f"{prefix}.forwards", sequences)
    return np.concatenate([forwards, _last_state(weights, f"{prefix}.backwards", sequences[:, ::-1])], axis=1)


def _last_state(weights: Tensors, prefix: str, sequences: Floats) -> Floats:
    recurrent, bias = (
        weights[f"{prefix}.weight_hh_l0"],
        weights[f"{prefix}.bias_ih_l0"] + weights[f"{prefix}.bias_hh_l0"],
    )
    count, steps, width = sequences.shape
    inputs = (sequences.reshape(-1, width) @ weights[f"{prefix}.weight_ih_l0"].T + bias).reshape(count, steps, -1)
    state: Floats = np.zeros((count, recurrent.shape[1]), dtype=np.float32)
    cell = state
    for step in range(steps):
        keep_new, keep_old, candidate, show = np.split(inputs[:, step] + state @ recurrent.T, 4, axis=1)
        cell = sigmoid(keep_old) * cell + sigmoid(keep_new) * np.tanh(candidate)
        state = sigmoid(show) * np.tanh(cell)
    return state
