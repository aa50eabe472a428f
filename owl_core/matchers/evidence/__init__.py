"""The context matcher's features. They are similarities and margins, which mean the same in every domain.

Arrays are `queries × candidates` unless a docstring says otherwise. A query's candidates begin with its shortlist.
Only the shortlist supplies rivals, so that scoring further classes never changes the answer.
"""

from collections.abc import Sequence

from owl_core import kernels
from owl_core.matchers.evidence.compiled import from_kernel
from owl_core.matchers.evidence.definition import by_kind, from_numpy
from owl_core.memory import Memory
from owl_core.utils.types import Floats, Ints

__all__ = ["by_kind", "evidence"]


def evidence(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    """Return `queries × candidates × features`. `background` holds unit vectors of texts that mean nothing."""
    work = from_kernel if kernels.usable("_evidence") else from_numpy
    return work(memory, texts, queries, candidates, k, background)
