"""From logits to probabilities that are right as often as they say, for a given share of texts with no class."""

import numpy as np

from owl_core._types import Floats
from owl_core.memory import SHORTLIST, Memory

_TRAINED_SHARE = 0.3  # Of an episode's queries, those that have no class.


def probabilities(logits: Floats, memory: Memory, unknown_share: float | None) -> Floats:
    """The shortlisted classes compete in a softmax with "none of these", whose logit is zero."""
    if unknown_share is None:
        unknown_share = _usual_share(len(memory.classes))
    else:
        logits = _without_guesswork(logits, memory.plain.between_centres)
    odds = np.exp(np.clip(logits, -60, 60).astype(np.float64) + prior_shift(_TRAINED_SHARE, unknown_share))
    chances: Floats = odds / (1 + odds[:, :SHORTLIST].sum(axis=1, keepdims=True))
    return chances


def prior_shift(trained_on: float, expected: float) -> float:
    """Return what Bayes' rule adds to each class's log-odds when the share of unknown queries isn't the trained one."""
    expected = min(max(expected, 0.01), 0.99)  # A certainty would overrule all evidence.
    return float(np.log(trained_on / (1 - trained_on) * (1 - expected) / expected))


def _usual_share(classes: int) -> float:
    """Guess the share where the user hasn't said. More classes leave less uncovered."""
    odds = _TRAINED_SHARE / (1 - _TRAINED_SHARE) * (min(max(classes, 5), 150) / 30) ** -0.3
    return float(odds / (1 + odds))


def _without_guesswork(logits: Floats, between_centres: float) -> Floats:
    """Take back the network's own guess at the share: it is bold where classes are alike, and timid where they aren't.

    This is Platt scaling, with both of its terms linear in that likeness. They were fitted on validation rows.
    """
    likeness = min(max(between_centres, 0), 0.45)
    return (1.35 - 1.4 * likeness) * logits + 0.55 - 2 * likeness
