"""A vote among a query's nearest examples, in which neighbours that say the same thing share one voice.

The weights are those of kernel ridge regression on just these few, so nothing is trained.
"""

from collections.abc import Callable, Sequence

import numpy as np

from owl_core.matchers.evidence.listed import Listed, Nearest, Points
from owl_core.matchers.evidence.rivals import against_rivals
from owl_core.memory import SHORTLIST
from owl_core.utils.types import Floats

VOTERS = 4  # From each class on the shortlist.
_RIDGE = 0.3


def vote(
    listed: Listed, members: Sequence[Points], nearest: Nearest, among: Callable[[Points], Floats]
) -> list[Floats]:
    """`among` turns `queries × voters × width` into the similarities between them, of the kind that `nearest` has."""
    voters = listed.gather(members, nearest.rows[..., :VOTERS])[:, :SHORTLIST]
    queries, classes = voters.shape[:2]
    sizes = np.array([len(points) for points in members])[listed.places[:, :SHORTLIST, None]]
    to_query = (nearest.similarities[:, :SHORTLIST, :VOTERS] * (np.arange(VOTERS) < sizes)).reshape(queries, -1)
    between, present = among(voters.reshape(queries, classes * VOTERS, -1)), to_query > 0
    if not present.all():
        between *= present[:, None] & present[:, :, None]
    between += _RIDGE * np.eye(classes * VOTERS, dtype=np.float32)
    weights = np.linalg.solve(between, to_query[..., None])[..., 0]
    votes = np.zeros(listed.candidates.shape, dtype=np.float32)
    votes[:, :SHORTLIST] = weights.reshape(queries, classes, VOTERS).sum(axis=2)
    return [*against_rivals(votes), np.vecdot(weights, to_query)[:, None]]
