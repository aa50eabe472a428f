"""Fit the linear head of the sentiment model: `python -m owl_core.training.sentiment_head FOLDER`.

The pretrained model knows only positive and negative, and is sure of itself on plain facts. The head is a logistic
regression on its vectors that has neutral too. It learns from the model-written clauses in `assets/sentiment`, and
from a sample of the training corpora in FOLDER, which hold no opinions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from safetensors.numpy import save_file
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from owl_core.sentiment.network import CLAUSE_POLARITIES, HEAD, load_network
from owl_core.utils.environment import ASSETS

_NEUTRAL_CORPORA = {"hwu64": 40, "onet_tasks": 20, "onet_titles": 10, "usda_foods": 10}
_COMPONENTS = 32
_INVERSE_PENALTY = 30.0
_NEUTRAL_WEIGHT = 0.5


def fit(folder: Path) -> None:
    tables = [pd.read_csv(ASSETS / "sentiment" / "clauses.csv")]
    for name, count in _NEUTRAL_CORPORA.items():
        tables.append(pd.read_csv(folder / f"{name}.csv").sample(count, random_state=0).assign(polarity="neutral"))
    rows = pd.concat(tables)
    vectors = load_network().encode(rows["text"].tolist())
    pca = PCA(_COMPONENTS, svd_solver="full").fit(vectors)
    regression = LogisticRegression(C=_INVERSE_PENALTY, class_weight={2: _NEUTRAL_WEIGHT}, max_iter=1000)
    regression.fit(vectors - pca.mean_, rows["polarity"].map(CLAUSE_POLARITIES.index))
    head = {
        "mean": pca.mean_,
        "components": pca.components_.T,
        "weights": regression.coef_.T,
        "bias": regression.intercept_,
    }
    save_file({name: np.ascontiguousarray(array, np.float32) for name, array in head.items()}, HEAD)


if __name__ == "__main__":
    typer.run(fit)
