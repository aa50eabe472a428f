"""The meta-classifier's training pairs (L2AC §3.4 and §4.3), as indices into one table of vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.training.corpus import Corpus
from owl_core.utils.arrays import group_positions, top_indices, unit
from owl_core.utils.types import Floats, Ints


@dataclass(frozen=True)
class Pairs:
    """Every example as a query. Found once for the largest k and n, and then cut for each smaller one."""

    vectors: Floats
    neighbours: Ints
    """`queries × (1 + n) × k` rows of `vectors`: the query's own class first, then the n hardest others, and within
    each the nearest example first. A class with too few repeats its last."""

    @classmethod
    def of(cls, corpus: Corpus, full_scale: Floats, k: int, n: int) -> Self:
        """`full_scale` holds the corpus's vectors as the network reads them. The ranker reads the unit ones."""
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
