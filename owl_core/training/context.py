"""Meta-training of the context matcher."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from owl_core.matchers import ContextMatcher
from owl_core.matchers.evidence import evidence
from owl_core.memory import SHORTLIST
from owl_core.training.episodes import Episode
from owl_core.training.fit import Objective, fit
from owl_core.training.run import Run, Schedule
from owl_core.utils.types import Floats

_HIDDEN = (64, 32)
# In standard deviations. A query's candidates all get the same noise, as they would in another domain, so the network
# learns to trust the differences between them more than their levels.
_JITTER = 0.3
SCHEDULE = Schedule(learning_rate=2e-3, batch=256, epochs=20, patience=2)


@dataclass(frozen=True)
class Cases:
    """The context matcher's training data: the features and the right answers of queries from many episodes."""

    k: int
    background: Floats
    features: Tensor
    """The features of each candidate class, as `queries × shortlist × features`."""
    present: Tensor
    """A mask of `queries × shortlist`, which is false where there are too few classes to fill the shortlist."""
    targets: Tensor
    """Each query's place on its shortlist, or one past the end if its class isn't there."""

    @classmethod
    def of(cls, episodes: Iterable[Episode], k: int, background: Floats) -> Self:
        parts = []
        for episode in episodes:
            candidates = episode.memory.search.shortlist(episode.queries)
            features = evidence(episode.memory, episode.texts, episode.queries, candidates, k, background)
            padding = [(0, 0), (0, SHORTLIST - candidates.shape[1])]
            right = candidates == episode.answers[:, None]
            targets = np.where(right.any(axis=1), right.argmax(axis=1), SHORTLIST)
            parts.append((np.pad(features, [*padding, (0, 0)]), np.pad(np.ones_like(right), padding), targets))
        return cls(k, background, *(torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True)))


class ContextNetwork(nn.Module):
    """Several MLPs side by side, each trained on its own loss."""

    def __init__(self, cases: Cases, networks: int) -> None:
        super().__init__()
        sample = cases.features[:50_000][cases.present[:50_000]]
        self.k, self.background = cases.k, cases.background
        self.mean, self.spread = sample.mean(dim=0), sample.std(dim=0).clamp(min=0.01)
        shapes = list(itertools.pairwise([sample.shape[1], *_HIDDEN, 1]))
        self.weights = nn.ParameterList(torch.randn(networks, *shape) / shape[0] ** 0.5 for shape in shapes)
        self.biases = nn.ParameterList(torch.zeros(networks, 1, outputs) for _, outputs in shapes)

    def forward(self, features: Tensor) -> Tensor:
        """Turn `queries × shortlist × features` into logits, `networks × queries × shortlist`."""
        scaled = (features - self.mean) / self.spread
        if self.training:
            scaled += _JITTER * torch.randn(len(scaled), 1, scaled.shape[2])
        hidden = scaled.flatten(0, 1).expand(len(self.weights[0]), -1, -1)
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(biases, hidden.relu() if layer else hidden, weights)
        return hidden.reshape(-1, *features.shape[:2])

    def loss(self, cases: Cases, rows: Tensor, n: int = SHORTLIST) -> Tensor:
        """Return the cross-entropy over each query's own class, its n hardest negative classes, and "none"."""
        targets = cases.targets[rows]
        own = torch.arange(SHORTLIST) == targets[:, None]
        competing = cases.present[rows] & (own | ((~own).cumsum(dim=1) <= n))
        logits = nn.functional.pad(self(cases.features[rows]).masked_fill(~competing, -torch.inf), (0, 1))
        return nn.functional.cross_entropy(logits.flatten(0, 1), targets.repeat(len(logits)))

    @torch.no_grad()
    def matcher(self) -> ContextMatcher:
        """Convert the network to a numpy matcher, with the scaling of the inputs folded into the first layer."""
        weights, biases = [each.clone() for each in self.weights], [each.clone() for each in self.biases]
        weights[0] /= self.spread[:, None]
        biases[0] -= self.mean[None] @ weights[0]
        layers = tuple((w.numpy(), b.numpy()) for w, b in zip(weights, biases, strict=True))
        return ContextMatcher(self.k, self.background, layers)


def train(training: Cases, validation: Cases, n: int, run: Run) -> ContextMatcher:
    """Train a context matcher with `n` negative classes for each query, and validate it on the whole shortlist.

    It runs on the CPU, where a network this small is quickest.
    """
    torch.manual_seed(run.seed)
    network = ContextNetwork(training, networks=2)
    learn = Objective(len(training.targets), partial(network.loss, training, n=n))
    fit(network, learn, Objective(len(validation.targets), partial(network.loss, validation)), run)
    return network.matcher()
