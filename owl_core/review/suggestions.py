"""Which texts are most worth a person's time."""

from collections.abc import Sequence

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.utils.types import Floats


def suggest(judge: Judge, texts: Sequence[str], vectors: Floats, count: int, known: Ranking | None = None) -> list[int]:
    """Return positions, most worth labelling first. `known` saves classifying the texts."""
    chances = (known or judge.rank(texts, vectors, 2)).chances
    return list(np.argsort(chances[:, 0] - chances[:, 1], kind="stable")[:count].tolist())
