"""The ranker's first step: the few classes that a query could belong to."""

import numpy as np

from owl_core._arrays import top_indices, top_values, unit
from owl_core._types import Floats, Ints
from owl_core.memory._memory import Memory

SHORTLIST = 8


def shortlist(memory: Memory, queries: Floats, size: int = SHORTLIST) -> Ints:
    """Return each query's likeliest classes, best first: those with near centres, and that of the nearest outpost."""
    white = memory.whitened
    nearness = queries @ memory.plain.named_centres.T + unit(white.project(queries)) @ white.named_centres.T
    if len(memory.classes) > size:
        outposts, owners = memory.outposts
        rows, owner = np.arange(len(queries)), owners[(queries @ outposts.T).argmax(axis=1)]
        last_two = top_values(nearness, size)[:, -2:]
        nearness[rows, owner] = np.maximum(nearness[rows, owner], last_two.mean(axis=1))
    return top_indices(nearness, size)
