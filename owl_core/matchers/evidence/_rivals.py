"""A score, set against the same score of the other classes on the shortlist."""

import numpy as np

from owl_core._types import Floats
from owl_core.memory import SHORTLIST


def against_rivals(scores: Floats) -> list[Floats]:
    """Return a score, and its margins over the two best other classes. A missing rival scores zero."""
    ranked = np.sort(scores[:, :SHORTLIST], axis=1)[:, ::-1]
    first, second, third = (ranked[:, place, None] if place < ranked.shape[1] else 0 for place in range(3))
    listed = np.arange(scores.shape[1]) < SHORTLIST
    best = np.where(listed & (scores >= first), second, first)
    next_best = np.where(listed & (scores >= second), third, second)
    return [scores, scores - best, scores - next_best]
