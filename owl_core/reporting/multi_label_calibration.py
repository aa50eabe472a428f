"""What a multi-label workspace's answers are worth, learned from its own texts while they are held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from owl_core.decision.judge import Ranking
from owl_core.evaluation.held_out import HeldOut
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.census import FEWEST_IN_A_CLASS, FEWEST_TESTED, PULL
from owl_core.reporting.intervals import Sparse, Tested, with_odds
from owl_core.results import LEAST_LISTED
from owl_core.utils.types import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class OwnOdds:
    """For each of some shares, the factor for its odds by which the held-out probabilities sum to the true count."""

    factors: Floats
    prior: Floats
    tested: Tested


@dataclass(frozen=True, eq=False)
class MultiLabelCalibration:
    """The held-out answers beside the true classes. Tables are `texts × (classes + 1)`, with no class last."""

    answers: Sparse
    holds: Flags
    checked: Flags

    @classmethod
    def of(cls, found: HeldOut) -> Self:
        return cls(answers_in(found.answers, len(found.classes)), found.holds, found.checked)

    def __len__(self) -> int:
        return len(self.holds)

    @property
    def knows_errors(self) -> bool:
        return len(self) >= FEWEST_TESTED and bool(np.median(self.holds[:, :-1].sum(axis=0)) >= FEWEST_IN_A_CLASS)

    @property
    def has_counter_examples(self) -> bool:
        return bool(self.holds[:, -1].sum() >= ENOUGH_COUNTER_EXAMPLES)

    def odds_of_any(self, members: Sparse) -> OwnOdds:
        """`members` is `labels × shares`. Labels beyond the held-out ones are known only from decisions."""
        seen = members[: self.holds.shape[1]]
        return self._odds(any_of(self.answers, seen), self.holds * 1.0 @ seen > 0, ~self.checked * 1.0 @ seen == 0)

    def odds_of_pairs(self, first: Ints, second: Ints, labels: int) -> OwnOdds:
        answers, holds, checked = (
            np.pad(each, [(0, 0), (0, labels - each.shape[1])])
            for each in (self.answers.toarray(), self.holds, self.checked)
        )
        both = csr_array(answers[:, first] * answers[:, second])
        return self._odds(both, holds[:, first] & holds[:, second], checked[:, first] & checked[:, second])

    def _odds(self, answers: Sparse, holds: Flags, checked: Flags) -> OwnOdds:
        # The few texts that were checked for a later class were chosen for having it, so they show nothing.
        evidence = checked & (2 * checked.sum(axis=0) > len(self)) & self.knows_errors
        sizes, factors = (holds & evidence).sum(axis=0), np.ones(holds.shape[1])
        telling = csr_array(answers.multiply(evidence))
        for _ in range(50):
            factors *= (sizes + PULL) / (with_odds(telling, factors).sum(axis=0) + PULL * factors)
        prior = (with_odds(answers, factors).sum(axis=0) + PULL / 2) / (len(self) + PULL)
        return OwnOdds(factors, prior, Tested.of(with_odds(telling, factors), sizes, len(self)))


def answers_in(ranking: Ranking, classes: int) -> Sparse:
    """Return `texts × (classes + 1)`, with the same classes left out as in the held-out answers."""
    chances = np.column_stack([ranking.chances * (ranking.chances > LEAST_LISTED), ranking.unknown]).astype(float)
    columns = np.column_stack([ranking.candidates, np.full(len(chances), classes)])
    rows, places = np.nonzero(chances)
    return csr_array((chances[rows, places].clip(0, 1), (rows, columns[rows, places])), (len(chances), classes + 1))


def any_of(answers: Sparse, members: Sparse) -> Sparse:
    """Return `texts × shares`: the probability of at least one of a share's labels, were they independent."""
    lacking = answers.copy()
    lacking.data = np.log(np.maximum(1 - lacking.data, 1e-300))
    found = csr_array(lacking @ members)
    found.data = 1 - np.exp(found.data)
    return found
