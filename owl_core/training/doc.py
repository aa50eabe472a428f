"""The baselines of L2AC §4.6: DOC (Shu, Xu and Liu), which trains one-against-rest sigmoids on the seen classes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from owl_core.training.fit import DEVICE, Objective, fit
from owl_core.training.layers import Convolutional, HalfDropout, Lexicon, Recurrent, Sequences
from owl_core.training.run import Run
from owl_core.utils.types import Floats, Ints

Kind = Literal["cnn", "lstm", "encoded"]


def probabilities(
    kind: Kind, lexicon: Lexicon, texts: Sequence[str], encoded: Floats, labels: Ints, width: int, run: Run
) -> Floats:
    """Train DOC on the first `len(labels)` rows, and return its probabilities for all rows, as `rows × classes`.

    DOC-CNN and DOC-LSTM read the `texts`, and DOC-Enc reads their `encoded` vectors. A tenth of the training rows is
    held out for validation.
    """
    torch.manual_seed(run.seed)
    sequences, vectors = Sequences(lexicon, texts), torch.from_numpy(encoded).to(DEVICE)
    words, classes = lexicon.embedding.shape[1], int(labels.max()) + 1
    body = {"cnn": Convolutional(words, width // 4), "lstm": Recurrent(words, width)}.get(kind)
    features = 3 * (width // 4) if kind == "cnn" else width
    sigmoids = nn.Linear(width // 2, classes)
    nn.init.constant_(sigmoids.bias, -np.log(classes))  # Or the first epochs would go on learning that most are "no".
    head = nn.Sequential(HalfDropout(), nn.Linear(features, width // 2), nn.ReLU(), sigmoids)
    targets = nn.functional.one_hot(torch.from_numpy(labels), classes).float().to(DEVICE)

    def logits(rows: Tensor) -> Tensor:
        scores: Tensor = head(body(*sequences[rows]) if body else vectors[rows])
        return scores

    def loss(rows: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(logits(rows), targets[rows]) * classes

    network = nn.ModuleList([body, head] if body else [head]).to(DEVICE)
    fit(network, *Objective(len(labels), loss, sequences.lengths).split(0.1), run)
    by_length = sequences.lengths.argsort(stable=True)
    with torch.no_grad():
        scores = torch.cat([logits(rows) for rows in torch.split(by_length, 128)])
    return scores[by_length.argsort()].sigmoid().cpu().numpy()


def gaussian_thresholds(probabilities: Floats, labels: Ints) -> Floats:
    """Return DOC's threshold for each class: max(0.5, 1 − 2σ).

    σ is that of a Gaussian fitted to the class's training scores and their mirror images about 1.
    """
    shortfalls = 1 - probabilities[np.arange(len(labels)), labels]
    spreads: Floats = np.sqrt(np.bincount(labels, shortfalls**2) / np.bincount(labels))
    return np.maximum(0.5, 1 - 2 * spreads)
