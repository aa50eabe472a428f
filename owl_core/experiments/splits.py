"""Dividing classes among the encoder, meta-training, validation and the test, so that none is in two (L2AC §4.1)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, count, pairwise

import numpy as np

from owl_core.errors import OwlError
from owl_core.utils.text import counted

_WITH_AN_ENCODER = (200, 200, 51, 100)
_WITHOUT = (0, 3, 1, 1)
_FEWEST_TO_JUDGE_ON = 4
FEWEST_EXAMPLES = 4


@dataclass(frozen=True)
class ClassSplit:
    encoder: tuple[str, ...]
    meta: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]


def split_classes(classes: Iterable[str], *, train_encoder: bool, n: int, seed: int) -> ClassSplit:
    """Divide at random. Meta-training needs a class's n negative classes besides it."""
    names = sorted(classes)
    shares = _WITH_AN_ENCODER if train_encoder else _WITHOUT
    needed = next(total for total in count(1) if _suffices(_sizes(total, shares), n))
    if len(names) < needed:
        raise OwlError(
            f"This needs at least {needed} classes of {FEWEST_EXAMPLES} or more examples, and the data has "
            f"{counted(len(names), 'such class')}. Some are trained on, with {n} negative classes for each, and others "
            "are kept back to judge the result. Use data with more classes, such as the built-in set."
        )
    shuffled = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    bounds = pairwise(accumulate(_sizes(len(names), shares), initial=0))
    return ClassSplit(*(tuple(shuffled[start:end]) for start, end in bounds))


def _sizes(total: int, shares: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    encoder, _, validation, test = (total * share // sum(shares) for share in shares)
    return encoder, total - encoder - validation - test, validation, test


def _suffices(sizes: tuple[int, int, int, int], n: int) -> bool:
    """Meta-training's spare classes from rounding don't count, since a larger total may take them back."""
    encoder, _, validation, test = sizes
    return min(validation, test) >= _FEWEST_TO_JUDGE_ON and (encoder or 3 * test) > n
