"""Fit the linear head of the sentiment model: `python -m owl_core.training.sentiment_head FOLDER`.

The pretrained model knows only positive and negative, and is sure of itself on plain facts. The head is two logistic
regressions on its mean token vector: whether an opinion is praise, and whether a clause holds an opinion at all. They
learn from the model-written clauses in `assets/sentiment`, and from a sample of the training corpora in FOLDER, which
hold no opinions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from safetensors.numpy import save_file
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from owl_core.sentiment.network import HEAD, load_network
from owl_core.utils.environment import ASSETS

_NEUTRAL_CORPORA = {"hwu64": 40, "onet_tasks": 20, "onet_titles": 10, "usda_foods": 10}
_COMPONENTS = 32
_INVERSE_PENALTIES = 15.0, 30.0
# Real criticism is milder than the written clauses, and a clause about a class is more often an opinion.
_OFFSETS = -0.5, 0.7


def fit(folder: Path) -> None:
    tables = [pd.read_csv(ASSETS / "sentiment" / "clauses.csv")]
    for name, count in _NEUTRAL_CORPORA.items():
        tables.append(pd.read_csv(folder / f"{name}.csv").sample(count, random_state=0).assign(polarity="neutral"))
    rows = pd.concat(tables)
    vectors = load_network().encode(rows["text"].tolist())
    pca = PCA(_COMPONENTS, svd_solver="full").fit(vectors)
    centred, polarity = vectors - pca.mean_, rows["polarity"].to_numpy()
    is_opinion = polarity != "neutral"
    praise, opinion = (LogisticRegression(C=inverse, max_iter=1000) for inverse in _INVERSE_PENALTIES)
    praise.fit(centred[is_opinion], polarity[is_opinion] == "positive")
    opinion.fit(centred, is_opinion)
    head = {
        "mean": pca.mean_,
        "components": pca.components_.T,
        "weights": np.concatenate([praise.coef_, opinion.coef_]).T,
        "bias": np.concatenate([praise.intercept_, opinion.intercept_]) + _OFFSETS,
    }
    save_file({name: np.ascontiguousarray(array, np.float32) for name, array in head.items()}, HEAD)


if __name__ == "__main__":
    typer.run(fit)
