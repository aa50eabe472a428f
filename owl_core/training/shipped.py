"""Rebuild the shipped matcher: `python -m owl_core.training.shipped FOLDER`.

FOLDER holds the training corpora that docs/how-it-works.md lists, as CSV files with the columns text and label.
"""

from itertools import islice
from pathlib import Path

import torch
import typer
from tqdm import tqdm

from owl_core.encoders import load_encoder
from owl_core.matchers import SHIPPED_WEIGHTS
from owl_core.tables import read_table
from owl_core.training.context import Cases, ContextNetwork, epochs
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
K, EPISODES, EPOCHS, NETWORKS, SEED = 5, 2500, 4, 2, 0


def rebuild(folder: Path, preset: str = "fast") -> None:
    """Meta-train a preset's matcher on the corpora in FOLDER, and replace its weights."""
    encoder = load_encoder(preset)
    tables = [read_table(folder / f"{name}.csv") for name in CORPORA]
    corpora = [Corpus.encoded(encoder, table["text"], list(table["label"])) for table in tqdm(tables, "Encoding")]
    episodes = Episodes(encoder, corpora, list(CORPORA.values()), SEED)
    cases = Cases.of(tqdm(islice(episodes, EPISODES), "Episodes", EPISODES), K, episodes.background)
    torch.manual_seed(SEED)
    network = ContextNetwork(cases, NETWORKS)
    for loss in epochs(network, cases, EPOCHS):
        typer.echo(f"loss {loss:.4f}", err=True)
    (SHIPPED_WEIGHTS / f"{preset}.safetensors").write_bytes(network.matcher().to_bytes())


if __name__ == "__main__":
    typer.run(rebuild)
