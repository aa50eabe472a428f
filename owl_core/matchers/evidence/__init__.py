"""The context matcher's features. They are similarities and margins, which mean the same in every domain.

Arrays are `queries × candidates` unless a docstring says otherwise. A query's candidates begin with its shortlist.
Only the shortlist supplies rivals, so that scoring further classes never changes the answer.
"""

from collections.abc import Sequence

from owl_core import kernels
from owl_core.matchers.evidence.definition import by_kind, from_numpy, gibberish, setting
from owl_core.memory import Memory
from owl_core.memory.ngrams import grams_of
from owl_core.utils.arrays import unit
from owl_core.utils.threads import may_start_a_thread
from owl_core.utils.types import Floats, Ints

__all__ = ["by_kind", "evidence"]


def evidence(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    """Return `queries × candidates × features`. `background` holds unit vectors of texts that mean nothing."""
    work = from_kernel if kernels.usable("_evidence") else from_numpy
    return work(memory, texts, queries, candidates, k, background)


def from_kernel(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    """Compute the features with the C++ kernel, which must give the same values as `from_numpy`."""
    from owl_core.kernels import _evidence

    kernel, settings = memory.cached(
        "kernel", k, lambda: (_evidence.Evidence(memory, memory.whitened.whitening, k), setting(memory))
    )
    if unread := sorted(kernel.unread(candidates)):
        classes, profile = memory.classes, memory.vocabulary.profile
        kernel.read(((at, classes[at], profile(classes[at])) for at in unread), may_start_a_thread())
    whitened, spare = memory.whitened.project(queries), settings.shape[1] + 1
    features = kernel.features(candidates, queries, whitened, unit(whitened), *grams_of(texts), spare)
    features[..., -spare:-1], features[..., -1] = settings[candidates], gibberish(queries, background)
    return features
