"""Rebuild the shipped matcher: `python -m owl_core.training.shipped FOLDER`.

FOLDER holds the training corpora that docs/research/method.md lists, as CSV files with the columns text and label.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.numpy import save_file
from tqdm import tqdm

from owl_core.encoders import Encoder, load_encoder
from owl_core.matchers import SHIPPED_WEIGHTS, ContextMatcher
from owl_core.tables import read_table
from owl_core.training.context import Cases, ContextNetwork
from owl_core.training.corpus import Corpus
from owl_core.training.episodes import Episodes, mistyped

# How often each corpus is drawn. The first is the only one of requests in people's own words, as most users' are.
CORPORA = {
    "hwu64": 0.35,
    "onet_titles": 0.15,
    "onet_tasks": 0.15,
    "hs_chapters": 0.13,
    "usda_foods": 0.11,
    "cuad_clauses": 0.11,
}
_CHAT = "hwu64"
K, EPISODES, EPOCHS, BATCH, NETWORKS, SEED = 5, 3000, 4, 512, 3, 0


def rebuild(folder: Path, preset: str = "fast") -> None:
    """Meta-train a preset's matcher on the corpora in FOLDER, and replace its weights."""
    drawn = episodes(load_encoder(preset), folder, list(CORPORA))
    cases = Cases.of(tqdm(islice(drawn, EPISODES), "Episodes", EPISODES), K, drawn.background)
    save_file(learn(cases, NETWORKS, EPOCHS).tensors(), SHIPPED_WEIGHTS / f"{preset}.safetensors")


def episodes(encoder: Encoder, folder: Path, names: Sequence[str]) -> Episodes:
    """Return episodes drawn from the corpora, half of the time from copies without their doubtful labels.

    The corpora's labels are noisier than most users' are.
    """
    corpora = [_corpus(encoder, folder, name) for name in tqdm(names, "Encoding")]
    weights = [CORPORA[name] for name in names]
    return Episodes(encoder, [*corpora, *(corpus.cleaned() for corpus in corpora)], weights * 2, SEED)


def learn(cases: Cases, networks: int, epochs: int) -> ContextMatcher:
    """Train a matcher. So many cases don't overfit, so the learning rate is annealed and there is no early stopping."""
    torch.manual_seed(SEED)
    network = ContextNetwork(cases, networks)
    steps = epochs * -(-len(cases.targets) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=4e-3, total_steps=steps)
    for _ in range(epochs):
        total = 0.0
        for rows in torch.split(torch.randperm(len(cases.targets)), BATCH):
            loss = network.loss(cases, rows)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            total += loss.item() * len(rows)
        typer.echo(f"loss {total / len(cases.targets):.4f}", err=True)
    return network.matcher()


def _corpus(encoder: Encoder, folder: Path, name: str) -> Corpus:
    table, random = read_table(folder / f"{name}.csv"), np.random.default_rng(SEED)
    corpus = Corpus.encoded(encoder, table["text"], list(table["label"]))
    if name != _CHAT:
        return corpus
    texts = [mistyped(random, text) for text in corpus.texts]
    return replace(corpus, mistyped=replace(corpus, texts=texts, vectors=encoder.encode(texts)))


if __name__ == "__main__":
    typer.run(rebuild)
