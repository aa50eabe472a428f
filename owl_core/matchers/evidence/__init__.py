"""What the context matcher reads: evidence that is relative, so that it means the same in every domain.

Arrays are `queries × candidates` unless a docstring says otherwise. A query's candidates begin with its shortlist.
Only the shortlist supplies rivals, so that scoring further classes never changes the answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from owl_core._arrays import unit
from owl_core._types import Floats, Ints
from owl_core.matchers.evidence._listed import Listed
from owl_core.matchers.evidence._meaning import Meaning, mahalanobis
from owl_core.matchers.evidence._spelling import shared_grams
from owl_core.memory import Memory

# Counts are capped near the largest that meta-training meets, since a network can't be trusted beyond them.
_LARGEST_CLASS = 100
_MOST_CLASSES = 120


def evidence(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    """Return `queries × candidates × features`. `background` holds unit vectors of texts that mean nothing."""
    features = [feature for _, some in by_kind(memory, texts, queries, candidates, k, background) for feature in some]
    stacked = np.empty((len(features), *candidates.shape), dtype=np.float32)
    for layer, feature in zip(stacked, features, strict=True):
        layer[:] = feature
    return stacked.transpose(1, 2, 0)


def by_kind(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the features in groups, each under words that say what it is drawn from."""
    listed, whitened = Listed(candidates), memory.whitened.project(queries)
    white = Meaning(memory.whitened, unit(whitened), listed, k)
    yield from Meaning(memory.plain, queries, listed, k).features()
    for kind, features in white.features():
        yield f"whitened {kind}", features
    yield "whitened centre", mahalanobis(memory.whitened, whitened, candidates)
    yield "whitened vote", white.vote()
    yield from shared_grams(memory, texts, listed)
    yield "setting", list(_setting(memory, candidates))
    yield "gibberish", [(queries @ background.T).max(axis=1, keepdims=True)]


def _setting(memory: Memory, candidates: Ints) -> Iterator[Floats]:
    """Yield what the other evidence should be read against: sizes, and the means over all classes."""
    sizes, plain = np.minimum(memory.sizes, _LARGEST_CLASS).astype(np.float32), memory.plain
    classes = min(len(sizes), _MOST_CLASSES)
    yield from (np.log(sizes[candidates]), 1 / sizes[candidates], plain.named[candidates])
    yield from np.array([np.log(sizes).mean(), np.mean(sizes == 1), np.log(classes), 1 / classes, memory.shrinkage])
    yield from np.array([plain.between_centres, plain.name_fits.sum() / max(1, plain.named.sum())])
    yield from memory.mean_tightness
