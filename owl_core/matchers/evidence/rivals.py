"""Scores, set against the same scores of the other classes on the shortlist."""

import numpy as np

from owl_core.memory import SHORTLIST
from owl_core.utils.types import Floats


def against_rivals(*kinds: Floats) -> list[Floats]:
    """Return each kind of score, then its margins over the two best other classes. A missing rival scores zero."""
    scores = np.array(kinds)
    ranked = np.sort(scores[..., :SHORTLIST])[..., ::-1]
    first, second, third = (ranked[..., place, None] if place < ranked.shape[2] else 0 for place in range(3))
    listed = np.arange(scores.shape[2]) < SHORTLIST
    over_best = scores - np.where(listed & (scores >= first), second, first)
    over_next = scores - np.where(listed & (scores >= second), third, second)
    return [feature for three in zip(scores, over_best, over_next, strict=True) for feature in three]
