"""What a workspace's held-out examples show about its errors."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from owl_core.reporting.matrices import Sparse, indicators
from owl_core.utils.types import Ints

# With fewer held-out examples in all, or in the median class, the errors are hardly known.
FEWEST_TESTED, FEWEST_IN_A_CLASS = 50, 5
# If this share of the examples is unchecked, the checked ones no longer show the errors of the whole.
_MANY_GUESSES = 0.25
# A text seems to have no class if its probability of that is above this quantile of the examples' probabilities.
# The cut-off stays within the range, in case the examples are all very typical or all very odd.
_CUTOFF_QUANTILE, _CUTOFF_RANGE = 0.95, (0.5, 0.9)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out answers beside the truth. The matrices are `texts × (classes + 1)`, with no class last."""

    digests: Ints
    answers: Sparse
    """The probabilities of checked texts, each from a fit that lacked it."""
    holds: Sparse
    """A one for each true label."""
    unchecked: Sparse
    """A one for each cell whose truth is unknown, or was not checked at random."""
    multi_label: bool
    trust: float
    """How many checked texts the uncorrected probabilities are worth."""
    hidden: float
    """The share of texts that may have no class and yet look like the others."""
    spurious: float
    """The share of the texts that seem to have no class and may yet have one, because its name is unlike them."""
    picked: int
    """How many labelled texts are left out because somebody chose them, as they do corrections."""
    guessed: float
    """The share of the examples that are unchecked guesses from proposed classes."""
    assisted: float
    """The share of the examples that are the assistant's guesses, times their weight."""
    answered: float
    """The share of the rows whose answer is the assistant's own guess, times its weight."""

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def has_many_guesses(self) -> bool:
        return self.guessed >= _MANY_GUESSES

    @property
    def rests_on_assistant(self) -> bool:
        return self.assisted >= _MANY_GUESSES

    @property
    def is_enough(self) -> bool:
        """Whether enough examples are checked to know the errors."""
        if self.has_many_guesses or len(self) < FEWEST_TESTED:
            return False
        return bool(np.median(self.holds.sum(axis=0)[:-1]) >= FEWEST_IN_A_CLASS)

    def sharpened(self, answers: Sparse) -> Sparse:
        """Round the probabilities of no class to 0 or 1, where too few such texts were shown to calibrate them.

        If a text has one class, the probabilities of the classes are then rescaled to make up the rest.
        """
        if not self.hidden:
            return answers
        none_column = indicators([[self.holds.shape[1] - 1]], answers.shape[1])
        of_none, of_examples = (answers @ none_column.T).toarray(), self.answers[:, [-1]].toarray()
        is_none = of_none > np.clip(np.quantile(of_examples, _CUTOFF_QUANTILE) if len(self) else 0, *_CUTOFF_RANGE)
        classes = answers - csr_array(of_none) @ none_column
        if not self.multi_label:
            scales = np.where(is_none, 0, 1 / (1 - np.minimum(of_none, max(_CUTOFF_RANGE))))
            classes = diags_array(scales.ravel()) @ classes
        return csr_array(classes + csr_array(is_none, dtype=float) @ none_column)
