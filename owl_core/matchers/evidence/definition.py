"""The features and their order, in numpy. The C++ kernel must give the same."""

from collections.abc import Iterator, Sequence

import numpy as np

from owl_core.matchers.evidence.candidates import Listed
from owl_core.matchers.evidence.meaning import Meaning, mahalanobis
from owl_core.matchers.evidence.ngrams import shared_grams
from owl_core.memory import Memory
from owl_core.utils.arrays import unit
from owl_core.utils.types import Floats, Ints

# Counts are capped near the largest that meta-training meets, since a network can't be trusted beyond them.
_LARGEST_CLASS = 100
_MOST_CLASSES = 120


def from_numpy(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Floats:
    features = [feature for _, some in by_kind(memory, texts, queries, candidates, k, background) for feature in some]
    stacked = np.empty((len(features), *candidates.shape), dtype=np.float32)
    for layer, feature in zip(stacked, features, strict=True):
        layer[:] = feature
    return stacked.transpose(1, 2, 0)


def by_kind(
    memory: Memory, texts: Sequence[str], queries: Floats, candidates: Ints, k: int, background: Floats
) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the features in groups, each with the name of its kind of evidence, by which an ablation selects it."""
    listed, whitened = Listed(candidates), memory.whitened.project(queries)
    white = Meaning(memory.whitened, unit(whitened), listed, k)
    yield from Meaning(memory.unwhitened, queries, listed, k).features()
    for kind, features in white.features():
        yield f"whitened {kind}", features
    yield "whitened centre", mahalanobis(memory.whitened, whitened, candidates)
    yield "whitened vote", white.vote()
    yield from shared_grams(memory, texts, listed)
    yield "setting", list(setting(memory).T[:, candidates])
    yield "gibberish", [gibberish(queries, background)]


def setting(memory: Memory) -> Floats:
    """Return the features that depend on no query, such as class sizes, as `classes × features`."""
    sizes, unwhitened = np.minimum(memory.sizes, _LARGEST_CLASS).astype(np.float32), memory.unwhitened
    classes = min(len(sizes), _MOST_CLASSES)
    of_sizes = [np.log(sizes).mean(), np.mean(sizes == 1), np.log(classes), 1 / classes, memory.shrinkage]
    of_meaning = [
        unwhitened.between_centres,
        unwhitened.name_fits.sum() / max(1, unwhitened.named.sum()),
        *memory.mean_tightness,
    ]
    features = np.broadcast_arrays(np.log(sizes), 1 / sizes, unwhitened.named, *of_sizes, *of_meaning)
    return np.stack(features, axis=1, dtype=np.float32)


def gibberish(queries: Floats, background: Floats) -> Floats:
    nearest: Floats = (queries @ background.T).max(axis=1, keepdims=True)
    return nearest
