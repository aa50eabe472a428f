"""Examples and inbox items on a plane, with similar texts close together."""

import numpy as np
import pandas as pd

from owl_core.decision.judge import Judge
from owl_core.discovery.inbox import Inbox
from owl_core.utils.arrays import unit
from owl_core.utils.types import Floats

_MOST_ITEMS, _MOST_EXAMPLES = 1500, 1000  # More take t-SNE too long, and only crowd the picture.
_FEWEST_FOR_TSNE = 12


def text_map(judge: Judge, inbox: Inbox) -> pd.DataFrame:
    """Return `text, label, x, y`. An inbox item's label is missing. Large classes and inboxes are sampled."""
    items, item_vectors = inbox.texts, inbox.vectors
    chosen = np.random.default_rng(0).permutation(len(items))[:_MOST_ITEMS]
    classes = judge.memory.classes
    each = max(1, _MOST_EXAMPLES // max(1, len(classes)))
    rows = [(items[row], None) for row in chosen] + [
        (text, seen.name) for seen in classes for text in seen.texts[:each]
    ]
    vectors = np.concatenate([item_vectors[chosen], *(seen.vectors[:each] for seen in classes)])
    x, y = _on_a_plane(unit(judge.memory.whitened.project(vectors)) if classes else vectors).T
    return pd.DataFrame(rows, columns=["text", "label"]).assign(x=x, y=y)


def _on_a_plane(vectors: Floats) -> Floats:
    from sklearn.manifold import TSNE

    if len(vectors) == 0:
        return np.empty((0, 2))
    left, spreads, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    reduced = np.pad((left * spreads)[:, :50], [(0, 0), (0, 2)])
    if len(vectors) < _FEWEST_FOR_TSNE or spreads[0] < 1e-4:
        return reduced[:, :2]
    tsne = TSNE(perplexity=min(20, len(vectors) / 4), max_iter=400, random_state=0)
    return np.asarray(tsne.fit_transform(reduced))
