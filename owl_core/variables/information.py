"""How much one column says about another, in bits, from counts of their values (the paper's §5.1 and §5.4)."""

import numpy as np

from owl_core.utils.types import Floats, Ints

_BINS = 10


def symbols(values: Floats, *, is_category: bool) -> Ints:
    """Number the distinct values from zero, after cutting many numbers into deciles. A gap is a value of its own."""
    known = values[~np.isnan(values)]
    if not is_category and len(np.unique(known)) > _BINS:
        edges = np.quantile(known, np.arange(1, _BINS) / _BINS)
        values = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
    return np.unique(values, return_inverse=True)[1]


def entropy(column: Ints) -> float:
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(shares @ np.log2(1 / shares))


def mutual_information(first: Ints, second: Ints) -> float:
    pairs = first * (second.max() + 1) + second
    return max(0.0, entropy(first) + entropy(second) - entropy(pairs))


def symmetrical_uncertainty(first: Ints, second: Ints) -> float:
    """Return mutual information scaled to lie between 0, for independence, and 1, where each fixes the other."""
    total = entropy(first) + entropy(second)
    return 2 * mutual_information(first, second) / total if total else 0.0
