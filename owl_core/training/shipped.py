"""Rebuild the shipped matcher: `python -m owl_core.training.shipped FOLDER`.

FOLDER holds the training corpora that docs/how-it-works.md lists, as CSV files with the columns text and label.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
import typer
from safetensors.numpy import save_file
from tqdm import tqdm

from owl_core.encoders import load_encoder
from owl_core.matchers import SHIPPED_WEIGHTS
from owl_core.tables import read_table
from owl_core.training.context import Cases, ContextNetwork
from owl_core.training.corpus import Corpus
from owl_core.training.episodes import Episodes

# How often each corpus is drawn. The first is the only one of requests in people's own words, as most users' are.
CORPORA = {
    "hwu64": 0.35,
    "onet_titles": 0.15,
    "onet_tasks": 0.15,
    "hs_chapters": 0.13,
    "usda_foods": 0.11,
    "cuad_clauses": 0.11,
}
K, EPISODES, EPOCHS, BATCH, NETWORKS, SEED = 5, 2500, 4, 512, 2, 0


def rebuild(folder: Path, preset: str = "fast") -> None:
    """Meta-train a preset's matcher on the corpora in FOLDER, and replace its weights."""
    encoder = load_encoder(preset)
    tables = [read_table(folder / f"{name}.csv") for name in CORPORA]
    corpora = [Corpus.encoded(encoder, table["text"], list(table["label"])) for table in tqdm(tables, "Encoding")]
    episodes = Episodes(encoder, corpora, list(CORPORA.values()), SEED)
    cases = Cases.of(tqdm(islice(episodes, EPISODES), "Episodes", EPISODES), K, episodes.background)
    torch.manual_seed(SEED)
    network = ContextNetwork(cases, NETWORKS)
    for loss in _epochs(network, cases, EPOCHS):
        typer.echo(f"loss {loss:.4f}", err=True)
    save_file(network.matcher().tensors(), SHIPPED_WEIGHTS / f"{preset}.safetensors")


def _epochs(network: ContextNetwork, cases: Cases, count: int) -> Iterator[float]:
    """Yield each epoch's loss. With cases to spare there is nothing to stop early for, so the rate anneals instead."""
    steps = count * -(-len(cases.targets) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=4e-3, total_steps=steps)
    for _ in range(count):
        total = 0.0
        for rows in torch.split(torch.randperm(len(cases.targets)), BATCH):
            loss = network.loss(cases, rows)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            total += loss.item() * len(rows)
        yield total / len(cases.targets)


if __name__ == "__main__":
    typer.run(rebuild)
