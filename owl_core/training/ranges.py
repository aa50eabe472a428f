"""Measure the ranges by which a preset's activations are quantised: `python -m owl_core.training.ranges FOLDER`.

FOLDER holds the training corpora. New ranges change a preset's vectors slightly, so stored workspaces depend on these.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.numpy import save_file

from owl_core.encoders.presets import PRESETS, SENTIMENT
from owl_core.tables import read_table
from owl_core.training.episodes import gibberish
from owl_core.utils.environment import ASSETS
from owl_core.utils.types import Tensors

_TEXTS_PER_CORPUS = 60
_REPEATED_INPUTS = ("key", "value", "k", "v", "k_lin", "v_lin")  # They read what the query's layer reads.


def measure(folder: Path, preset: str = "fast") -> None:
    from sentence_transformers import SentenceTransformer

    files = [*sorted(folder.glob("*.csv")), ASSETS / "multilingual" / "calibration.csv"]
    chosen = SENTIMENT if preset == SENTIMENT.name else PRESETS[preset]
    if chosen is SENTIMENT:
        files.append(ASSETS / "sentiment" / "clauses.csv")
    texts = [text for file in files for text in read_table(file)["text"].sample(_TEXTS_PER_CORPUS, random_state=0)]
    texts += gibberish(np.random.default_rng(0), 35)
    model = SentenceTransformer(chosen.weights.repository, revision=chosen.weights.revision, device="cpu")
    model.max_seq_length = chosen.window
    ranges: Tensors = {}

    def widen(name: str, _: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        largest = inputs[0].abs().amax(dim=(0, 1)).numpy().astype(np.float16)
        ranges[name] = np.maximum(largest, ranges.get(name, largest))

    for name, layer in model.get_submodule("0.auto_model").named_modules():
        if isinstance(layer, torch.nn.Linear) and ".layer." in name and name.rpartition(".")[2] not in _REPEATED_INPUTS:
            layer.register_forward_pre_hook(partial(widen, name))
    model.encode(texts, batch_size=4)
    save_file(ranges, chosen.ranges)


if __name__ == "__main__":
    typer.run(measure)
