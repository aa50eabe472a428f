"""Estimating how many rows may be on a subject that the examples lack, although they were given a class.

No single answer gives such a row away, so the rows are compared with the held-out examples as two samples. A missing
subject leaves two signs. Each also has a harmless cause, so only the smaller of the two estimates counts.

- Its rows lie nearer to each other than to the examples. So do the rows of a file that is merely worded differently.
- Its rows get less confident answers. So do the rows of a file in which a hard class has merely grown.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from owl_core.utils.arrays import top_values
from owl_core.utils.types import Flags, Floats, Ints

_MOST_ROWS = 1500  # More distinct texts are tested on a sample.
_FEWEST = 30  # With fewer rows or examples, the standard error is itself too uncertain.
_NEAREST_EXAMPLES = 5
_FAMILIAR = 0.9  # A text with this cosine to an example is on its subject, as is a notice with another date.
_QUANTILES = 0.5, 0.7, 0.9  # Each of these quantiles of the examples' crowds is tried as the limit of a large one.
_STANDARD_ERRORS = 2.5, 3.3  # Over this range, an excess of large crowds goes from chance to proof.
_TIMES_THE_BOUND = 2  # Many rows of a missing subject do lie near some examples, so the true share is higher.
_MISSING_AUC = 0.575  # A text on a missing subject is answered less confidently than an example at least this often.


class Likeliest(NamedTuple):
    """The likeliest class of each of some texts, and its probability. A text that is left out has the class -1."""

    classes: Ints
    confidences: Floats

    def only(self, rows: Ints | Flags) -> Self:
        return self._replace(classes=self.classes[rows], confidences=self.confidences[rows])


def unfamiliar(
    hashes: Ints, rows: Likeliest, vectors_of: Callable[[Ints], Floats], examples: Likeliest, example_vectors: Floats
) -> Floats:
    """Return a number for each row, whose mean over any rows is the share of them that may be on a missing subject."""
    found, tested = np.zeros(len(hashes)), np.flatnonzero((rows.classes >= 0) & np.isin(rows.classes, examples.classes))
    _, first, copy_of = np.unique(hashes[tested], return_index=True, return_inverse=True)
    sample = tested[first[:_MOST_ROWS]]
    is_compared = np.isin(examples.classes, rows.classes[sample])
    rows, examples = rows.only(sample), examples.only(is_compared)
    if min(len(sample), is_compared.sum()) < _FEWEST or (most := _share_by_confidence(rows, examples)) <= 0:
        return found
    share, is_crowded = _share_by_crowds(rows, examples, *_crowds(vectors_of(sample), example_vectors[is_compared]))
    if share > 0:  # It is spread over the crowded rows. A row outside the sample gets an average part.
        parts = np.append(is_crowded / is_crowded.mean(), 1)
        found[tested] = min(share, most) * parts[np.minimum(copy_of, len(sample))]
    return found


def _share_by_confidence(rows: Likeliest, examples: Likeliest) -> float:
    """Estimate the share from the AUC of examples against rows, which rises from a half in proportion to it."""
    auc = (np.sign(examples.confidences[:, None] - rows.confidences).mean() + 1) / 2
    return float((auc - 0.5) / (_MISSING_AUC - 0.5))


def _share_by_crowds(rows: Likeliest, examples: Likeliest, of_rows: Floats, of_examples: Floats) -> tuple[float, Flags]:
    """Estimate the share from the crowds of the rows and of the examples, and mark the rows whose crowds are large.

    The rows' excess of large crowds is a lower bound on the share, as in best bin estimation (Garg et al. 2021). The
    examples are weighted to the rows' mix of classes, so that a class that has merely grown shows no excess.
    """
    weights = np.bincount(rows.classes)[examples.classes] / np.bincount(examples.classes)[examples.classes]
    weights /= weights.sum()
    limits = np.quantile(of_examples, _QUANTILES, weights=weights, method="inverted_cdf")
    is_large, expected = of_rows[:, None] > limits, weights @ (of_examples[:, None] > limits)
    excess, one_example = is_large.mean(axis=0) - expected, weights @ weights
    errors = np.sqrt(np.maximum(expected * (1 - expected), one_example) * (one_example + 1 / len(of_rows)))
    bounds = np.interp(excess / errors, _STANDARD_ERRORS, (0, 1)) * excess / (1 - expected)
    return _TIMES_THE_BOUND * float(bounds.max()), is_large[:, bounds.argmax()]


def _crowds(rows: Floats, examples: Floats) -> list[Floats]:
    """Return the crowds of the rows, and those of the examples.

    A text's *crowd* is the number of rows that are nearer to it than an example is, averaged over its nearest examples.
    """
    points = np.vstack([rows, examples])
    cosines = points @ points.T
    np.fill_diagonal(cosines, -1)
    to_rows, to_examples = np.split(cosines, [len(rows)], axis=1)
    nearest = top_values(to_examples, _NEAREST_EXAMPLES)
    crowds = np.mean([np.count_nonzero(to_rows > each[:, None], axis=1) for each in nearest.T], axis=0)
    return np.split(crowds * (nearest.max(axis=1) < _FAMILIAR), [len(rows)])
