"""Training the L2AC paper's encoder (§4.5)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from owl_core.encoders import BiLSTM
from owl_core.training.fit import DEVICE, Objective, Run, as_numpy, fit
from owl_core.training.layers import HalfDropout, Recurrent
from owl_core.training.lexicon import Lexicon, Sequences
from owl_core.utils.types import Ints


def train_encoder(lexicon: Lexicon, texts: Sequence[str], labels: Ints, width: int, run: Run) -> BiLSTM:
    """Train it to classify its own classes, with 5% of the texts for validation, and keep all but the last layer."""
    torch.manual_seed(run.seed)
    sequences, body = Sequences(lexicon, texts), Recurrent(lexicon.embedding.shape[1], width)
    head = nn.Sequential(HalfDropout(), nn.Linear(width, int(labels.max()) + 1))
    targets = torch.from_numpy(labels).to(DEVICE)

    def loss(rows: Tensor) -> Tensor:
        return nn.functional.cross_entropy(head(body(*sequences[rows])), targets[rows])

    fit(nn.ModuleList([body, head]).to(DEVICE), *Objective(len(texts), loss, sequences.lengths).split(0.05), run)
    words = np.frombuffer("\n".join(lexicon.vocabulary.words).encode(), dtype=np.uint8)
    return BiLSTM(as_numpy(body) | {"embedding": lexicon.embedding, "words": words})
