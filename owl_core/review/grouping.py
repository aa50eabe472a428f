"""Grouping vectors without being told how many groups there are."""

from owl_core._arrays import group_positions
from owl_core._types import Floats, Ints
from owl_core.memory import Memory


def groups(memory: Memory, vectors: Floats, copies: Ints) -> list[Ints]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) < 3:
        return []
    found = group_positions(fcluster(linkage(vectors, "average", "cosine"), 0.75, "distance")).values()
    return sorted((group for group in found if len(group) >= 3), key=len, reverse=True)
