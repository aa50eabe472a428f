"""Training the L2AC paper's model: its encoder (§4.5), its pairs (§3.4 and §4.3) and its meta-classifier (§3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from owl_core import encoders
from owl_core.training.corpus import Corpus
from owl_core.training.fit import DEVICE, Objective, as_numpy, fit
from owl_core.training.layers import BiLSTM, HalfDropout, Lexicon, Recurrent, Sequences
from owl_core.training.run import Run, Variant
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.types import Floats, Ints, Tensors

# The vote's few parameters have to move by whole units. At 1e-4 that takes the 100,000 steps of the paper's data, and
# ours stop after hundreds.
_VOTE_RATES = {"votes": 1e-2, "verdict": 1e-2}


def train_encoder(lexicon: Lexicon, texts: Sequence[str], labels: Ints, width: int, run: Run) -> encoders.BiLSTM:
    """Train the BiLSTM encoder to classify the texts, and return it without its last layer."""
    torch.manual_seed(run.seed)
    sequences, body = Sequences(lexicon, texts), Recurrent(lexicon.embedding.shape[1], width)
    head = nn.Sequential(HalfDropout(), nn.Linear(width, int(labels.max()) + 1))
    targets = torch.from_numpy(labels).to(DEVICE)

    def loss(rows: Tensor) -> Tensor:
        return nn.functional.cross_entropy(head(body(*sequences[rows])), targets[rows])

    fit(nn.ModuleList([body, head]).to(DEVICE), *Objective(len(texts), loss, sequences.lengths).split(0.05), run)
    words = np.frombuffer("\n".join(lexicon.vocabulary.words).encode(), dtype=np.uint8)
    reading = {"embedding": lexicon.embedding, "words": words, "by_sentence": np.ones(1, dtype=np.uint8)}
    return encoders.BiLSTM(as_numpy(body) | reading)


@dataclass(frozen=True)
class Pairs:
    """The paper's training pairs: each example is a query, paired with its nearest examples in several classes.

    They are found once for the largest k and n, and `cut` gives those for smaller values.
    """

    vectors: Floats
    neighbours: Ints
    """`queries × (1 + n) × k` rows of `vectors`: the query's own class first, then the n hardest others, and within
    each the nearest example first. A class with too few repeats its last."""

    @classmethod
    def of(cls, corpus: Corpus, full_scale: Floats, k: int, n: int) -> Self:
        """Pair each example with its `k` nearest neighbours in its own class, and in each of the `n` nearest others.

        `full_scale` holds the corpus's vectors on the scale that the network reads.
        """
        class_vectors = unit(np.stack([full_scale[corpus.rows[label]].mean(axis=0) for label in corpus.rows]))
        nearness = unit(full_scale) @ class_vectors.T
        nearness[np.arange(len(nearness)), corpus.labels] = np.inf
        classes = top_indices(nearness, 1 + n)
        neighbours = np.empty((classes.size, k), dtype=np.int32)
        for label, cells in group_positions(classes).items():
            members, queries = corpus.rows[label], cells // classes.shape[1]
            cosines = corpus.vectors[queries] @ corpus.vectors[members].T
            itself = queries[:, None] == members
            order = top_indices(np.where(itself, -np.inf, cosines), k)
            last = len(members) - 1 - itself.any(axis=1, keepdims=True)
            neighbours[cells] = members[np.take_along_axis(order, np.minimum(np.arange(k), last), axis=1)]
        return cls(full_scale, neighbours.reshape(*classes.shape, k))

    def cut(self, k: int, n: int) -> Self:
        return type(self)(self.vectors, self.neighbours[:, : 1 + n, :k])


class MetaClassifier(nn.Module):
    def __init__(self, dimension: int, width: int, variant: Variant) -> None:
        super().__init__()
        # One layer on |a − b| ⊕ (a + b) is the sum of a layer on each, which spares copying them side by side.
        self.abssub = nn.Linear(dimension, width, bias=False) if variant.abssub else None
        self.sum = nn.Linear(dimension, width, bias=False) if variant.sum else None
        self.bias = nn.Parameter(torch.zeros(width))
        self.typical = torch.zeros(2, dimension, device=DEVICE)
        self.dropout = HalfDropout()
        self.score = nn.Linear(width, 1)
        self.votes = BiLSTM(1, 2) if variant.k > 1 else None
        self.verdict = nn.Linear(2, 1) if variant.k > 1 else None
        if self.votes and self.verdict:
            _start_with_positive_votes(self.votes, self.verdict)

    def forward(self, queries: Tensor, neighbours: Tensor) -> Tensor:
        """Turn `pairs × dimension` and `pairs × k × dimension`, least similar first, into a logit a pair."""
        hidden = self._centred_bias()
        if self.abssub:
            hidden = hidden + self.abssub((neighbours - queries[:, None]).abs_())
        if self.sum:
            hidden = hidden + self.sum(neighbours + queries[:, None])
        logits: Tensor = self.score(self.dropout(hidden.relu_()))
        if self.votes and self.verdict:
            logits = self.verdict(self.votes(logits.sigmoid()))  # Equation 1
        return logits.flatten()

    def centre_on(self, pairs: Pairs) -> None:
        """Centre the inputs |a − b| and a + b on their means. This only shifts the layer's bias.

        The means are far larger than the difference between a match and a miss. Without centring, the loss jumps from
        epoch to epoch, and a network that has a few dozen classes memorises them before it learns anything about
        distance.
        """
        queries, nearest = pairs.vectors[:, None], pairs.vectors[pairs.neighbours[:, :2, 0]]
        typical = np.stack([np.abs(queries - nearest).mean(axis=(0, 1)), (queries + nearest).mean(axis=(0, 1))])
        self.typical = torch.from_numpy(typical).to(DEVICE)

    def weights(self) -> Tensors:
        """Return the weights in the form that `PaperMatcher` reads."""
        return as_numpy(self) | {"bias": self._centred_bias().detach().cpu().numpy()}

    def _centred_bias(self) -> Tensor:
        bias: Tensor = self.bias
        for layer, typical in zip((self.abssub, self.sum), self.typical, strict=True):
            if layer:
                bias = bias - layer(typical)
        return bias


@torch.no_grad()
def _start_with_positive_votes(votes: BiLSTM, verdict: nn.Linear) -> None:
    """Initialise the voting BiLSTM so that higher scores mean yes. The paper gives no initialisation.

    With only one unit in each direction, a random one is unreliable: with some seeds the scores saturate before the
    vote has learned its sign, and the network never learns.
    """
    for name, parameter in votes.named_parameters():  # Rows: input gate, forget gate, candidate, output gate.
        start = {"weight_ih_l0": [0, 0, 2, 0], "bias_ih_l0": [0, 1, -1, 1]}.get(name.split(".")[1], [0, 0, 0, 0])
        parameter.copy_(torch.tensor(start).view_as(parameter))
    verdict.weight.fill_(4)
    verdict.bias.zero_()


def objective(network: MetaClassifier, pairs: Pairs) -> Objective:
    """Return the weighted cross-entropy, in which a query's positive pair counts as much as its n negative ones."""
    vectors = torch.from_numpy(pairs.vectors).to(DEVICE)
    neighbours = torch.from_numpy(pairs.neighbours).flip(-1).to(DEVICE)
    queries, classes, _ = neighbours.shape
    n = torch.tensor(classes - 1.0)

    def loss(rows: Tensor) -> Tensor:
        query, place = rows.to(DEVICE) // classes, rows.to(DEVICE) % classes
        logits = network(vectors[query], nn.functional.embedding(neighbours[query, place], vectors))
        weighted = nn.functional.binary_cross_entropy_with_logits(logits, (place == 0).float(), pos_weight=n)
        return weighted * classes / (2 * n)  # So that losses can be compared whatever n is.

    return Objective(queries * classes, loss)


def train(training: Pairs, validation: Pairs, variant: Variant, width: int, run: Run) -> Tensors:
    """Train the meta-classifier, and return the weights for a `PaperMatcher`.

    Validation uses each query's positive pair and its hardest negative one.
    """
    torch.manual_seed(run.seed)
    network = MetaClassifier(training.vectors.shape[1], width, variant).to(DEVICE)
    network.centre_on(training)
    learn, check = training.cut(variant.k, variant.n), validation.cut(variant.k, 1)
    fit(network, objective(network, learn), objective(network, check), run, _VOTE_RATES)
    return network.weights()
