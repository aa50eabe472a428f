"""What the other evidence should be read against: sizes, the means over all classes, and gibberish."""

import numpy as np

from owl_core.memory import Memory
from owl_core.utils.types import Floats

# Counts are capped near the largest that meta-training meets, since a network can't be trusted beyond them.
_LARGEST_CLASS = 100
_MOST_CLASSES = 120


def setting(memory: Memory) -> Floats:
    """Return `classes × features`."""
    sizes, plain = np.minimum(memory.sizes, _LARGEST_CLASS).astype(np.float32), memory.plain
    classes = min(len(sizes), _MOST_CLASSES)
    of_sizes = [np.log(sizes).mean(), np.mean(sizes == 1), np.log(classes), 1 / classes, memory.shrinkage]
    of_meaning = [plain.between_centres, plain.name_fits.sum() / max(1, plain.named.sum()), *memory.mean_tightness]
    features = np.broadcast_arrays(np.log(sizes), 1 / sizes, plain.named, *of_sizes, *of_meaning)
    return np.stack(features, axis=1, dtype=np.float32)


def gibberish(queries: Floats, background: Floats) -> Floats:
    nearest: Floats = (queries @ background.T).max(axis=1, keepdims=True)
    return nearest
