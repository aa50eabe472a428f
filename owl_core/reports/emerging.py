"""Finding the subjects in a period's texts that earlier texts lack."""

from collections.abc import Sequence

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.review.discovery import Proposal, proposals_for
from owl_core.utils.types import Floats


def emerging(
    judge: Judge, texts: Sequence[str], vectors: Floats, earlier: Sequence[str], earlier_vectors: Floats
) -> list[Proposal]:
    """Propose the subjects among `texts` that `earlier` lacks, surest first."""
    if not texts or not earlier:
        return []
    nearest = np.argsort(-vectors[:1000] @ np.vstack([vectors, earlier_vectors]).T, axis=1)[:, :20]
    new = nearest < len(texts)
    best = int(new.sum(axis=1).argmax())
    if len(texts) * (len(texts) / (len(texts) + len(earlier))) ** new[best].sum() > 0.01 or not new[best].all():
        return []
    return proposals_for(judge, texts, vectors, [nearest[best].tolist()])
