"""How many of a file's unchecked rows are right, going by a random sample of checked ones."""

import math
from typing import NamedTuple

import numpy as np

from owl_core.results import Share
from owl_core.utils.types import Floats, Ints

_LEVELS = 3  # Of probability.
_Z = 1.96


class Traits(NamedTuple):
    """What tells easy rows from hard ones without checking them."""

    probability: Floats
    copies: Ints
    """How many rows of the file have the same text."""


def share_right(right: Floats, sample: Traits, unchecked: Traits) -> Share:
    """Post-stratify the sample, where `right` is 1 or 0, and give Wilson's interval for its effective size.

    Since it was drawn, hard rows have been checked on purpose, and each check has settled all copies of its text. So
    each kind of row counts by its share of the rows that are unchecked now, not by its share of the sample.
    """
    edges = np.quantile(sample.probability, np.arange(1, _LEVELS) / _LEVELS)

    def by_kind(rows: Traits, values: Floats | None = None) -> Floats:
        kinds = np.where(rows.copies > 1, _LEVELS, np.searchsorted(edges, rows.probability))
        return np.bincount(kinds, values, _LEVELS + 1).astype(np.float64)

    met = by_kind(sample) > 0
    sizes, hits, left = by_kind(sample)[met], by_kind(sample, right)[met], by_kind(unchecked)[met]
    weights = left / left.sum() if left.any() else sizes / sizes.sum()
    smoothed = (hits + 0.5) / (sizes + 1)  # A few rows that are all right don't show that their kind never errs.
    variance = weights**2 @ (smoothed * (1 - smoothed) / sizes)
    effective = min(len(right), weights @ smoothed * (1 - weights @ smoothed) / variance)
    # The unchecked rows are no part of the sample, so where few are left their own luck counts too.
    size = 1 / (1 / effective + 1 / left.sum()) if left.any() else effective
    return _wilson(min(1, float(weights @ (hits / sizes))), float(size))


def _wilson(share: float, size: float) -> Share:
    centre, spread = share * size + _Z**2 / 2, _Z * math.sqrt(size * share * (1 - share) + _Z**2 / 4)
    return Share(share, max(0, (centre - spread) / (size + _Z**2)), min(1, (centre + spread) / (size + _Z**2)))
