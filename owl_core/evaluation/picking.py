"""Telling which labelled texts were picked for being hard, and so are no fair sample of the texts to come.

The workspace knows that of some. Corrections that a program or a file brings are recognised by their held-out answers,
which are wrong far more often than those of the earlier examples. Only estimates use this, and no answer depends on it.
"""

from collections.abc import Sequence

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.results import DEFAULT_THRESHOLD, Example
from owl_core.utils.arrays import group_positions
from owl_core.utils.types import Flags, Ints

FEWEST_UNSELECTED = 50  # With fewer, chance would mislead more than the picked texts do.
_FEWEST_IN_A_CLASS = 5  # A class with fewer earlier examples is new, and nothing shows how hard it is.
_FEWEST_IN_A_BATCH = 10  # Smaller batches can't be told from chance, so they are tested together.
# A fair batch may be harder than the earlier examples, by up to this factor in the odds of a miss. The binomial test
# takes such a batch for corrections with this risk.
_FAIR_ODDS, _RISK = 2, 0.01

_Examples = Sequence[tuple[Example, ...]]


def are_picked(
    judge: Judge, hashes: Ints, examples: _Examples, answers: Ranking, holds: Flags, checked: Flags
) -> Flags:
    """Mark the picked ones among some held-out texts. The arguments are as in `HeldOut`."""
    is_picked, classes = _are_known_as_picked(judge, hashes, examples), holds.argmax(axis=1)
    is_missed = _are_missed(answers, holds, checked)
    rows = np.flatnonzero(~is_picked & holds.any(axis=1))
    fair, small, large = list[int](), list[int](), list[list[int]]()
    for _, positions in sorted(group_positions(_batch_numbers(judge, hashes, examples)[rows]).items()):
        batch = rows[positions].tolist()
        if len(fair) < FEWEST_UNSELECTED:
            fair += batch
        elif len(batch) < _FEWEST_IN_A_BATCH:
            small += batch
        else:
            large.append(batch)
    for batch in filter(None, [*large, small]):
        is_picked[_too_hard(np.array(batch), np.array(fair), classes, is_missed)] = True
        fair += [row for row in batch if not is_picked[row]]
    return is_picked


def _are_known_as_picked(judge: Judge, hashes: Ints, examples: _Examples) -> Flags:
    """Mark the texts that have only picked labels. One with a label from a file came with that file."""
    ids: list[list[int | None]] = [[judge.memory[each.label].id for each in own] or [None] for own in examples]
    pairs = zip(ids, hashes.tolist(), strict=True)
    return np.array([all((id, digest) in judge.picked for id in some) for some, digest in pairs], bool)


def _are_missed(answers: Ranking, holds: Flags, checked: Flags) -> Flags:
    """Mark the texts that somebody would correct, because they lack a class of theirs or are given another.

    The workspace's own threshold isn't used, since it would make a forecast depend on the last one.
    """
    given = np.zeros_like(holds)
    np.put_along_axis(given, answers.candidates, answers.chances > DEFAULT_THRESHOLD, axis=1)
    return np.asarray(((given != holds) & checked)[:, :-1].any(axis=1))


def _batch_numbers(judge: Judge, hashes: Ints, examples: _Examples) -> Ints:
    """Return the number of the batch that first labelled each text."""

    def numbers(batches: Sequence[tuple[int, int]], ids: list[int]) -> Ints:
        first_ids, number = np.array([(0, 0), *batches]).T
        return np.asarray(number[np.searchsorted(first_ids, ids, side="right") - 1])

    of_no_class = dict(zip(judge.counter_examples.digests.tolist(), judge.counter_examples.ids.tolist(), strict=True))
    return np.maximum(
        numbers(judge.batches.of_examples, [min((each.id for each in own), default=0) for own in examples]),
        numbers(judge.batches.of_counter_examples, [of_no_class.get(digest, 0) for digest in hashes.tolist()]),
    )


def _too_hard(batch: Ints, fair: Ints, classes: Ints, is_missed: Flags) -> Ints:
    """Return a batch's rows if they are missed far more often than the `fair` rows of the same classes, or else none.

    Rows of a new class are neither counted nor returned.
    """
    from scipy.special import bdtrc

    sizes, misses = (np.bincount(classes[fair], each, classes.max() + 1) for each in (None, is_missed[fair]))
    rows = batch[sizes[classes[batch]] >= _FEWEST_IN_A_CLASS]
    if not len(rows):
        return rows
    usual = np.mean(((misses + 1) / (sizes + 2))[classes[rows]])  # This is Laplace's rule of succession.
    at_most = _FAIR_ODDS * usual / (_FAIR_ODDS * usual + 1 - usual)
    return rows if bdtrc(is_missed[rows].sum() - 1, len(rows), at_most) < _RISK else rows[:0]
