"""Splitting each class into praise and criticism, with intervals from the estimator of the classes' own shares.

Polarities are counted, and their probabilities aren't averaged. Where nearly every text is on one side, the model's
doubts would add up to a share for the other side that no text has.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from owl_core.preparation.masking import is_masked_alike
from owl_core.reporting.census import Census
from owl_core.reporting.matrices import Sparse, indicators, one_if_zero
from owl_core.reporting.quotes import QUOTE_LENGTH, as_quotes
from owl_core.reporting.report import Line, Split
from owl_core.reporting.share_estimator import Checked, Totals
from owl_core.reporting.sources import Base
from owl_core.results import POLARITIES, Z_95, Polarity, Sentiment, Share
from owl_core.sentiment import HeldOut
from owl_core.utils.types import Flags, Floats, Ints

FEWEST_TEXTS = 5  # The split of fewer texts would be mostly chance.
ENOUGH_CHECKS = 30  # Fewer checked sentiments don't show the model's errors.
_LEAST_CHANCE = 0.02  # A class that is less likely adds next to nothing to a regression, so its sentiment isn't asked.
_TRUST = 50  # The model's uncorrected polarities are worth this many checked sentiments.
# The model misreads each class in its own way, which checks of all the classes together can't show. However many texts
# a class has, its split is about as far off as that of a random sample of this many.
_CLASS_WORTH = 30
_EVEN_MENTIONS = 30  # A class's own prior includes this many more mentions, half of them on each side.
_ITERATIONS = 30
_SIDES: tuple[Polarity, ...] = ("positive", "negative")
_CLEAR = 0.6  # A phrase is quoted only if both its class and its polarity are at least this likely together.
_SHORTEST_QUOTE = 20  # In characters. A shorter phrase seldom names its subject.
_CANDIDATES = 12


@dataclass(frozen=True, eq=False)
class SentimentMatrices:
    """What each text says of each class, supposing that it has the class. Matrices are `rows × labels`."""

    found: Sequence[Mapping[str, Sentiment]]
    praised: Sparse
    faulted: Sparse
    mixed: Sparse
    """These three are probabilities. The others are ones and zeros."""
    is_praised: Sparse
    is_faulted: Sparse
    has_polarity: Sparse
    is_checked: Sparse
    is_foreign: Flags
    """Whether each text lacks a sentiment because of its language."""

    @staticmethod
    def wanted(base: Base) -> dict[int, list[str]]:
        """Return the classes whose sentiments a report needs, for each row of the files that is in its base."""
        census = base.census
        classes = np.array(census.labels[: census.labels.index(None)], object)
        is_wanted = (census.answers + census.likely.sign())[:, : len(classes)] >= _LEAST_CHANCE
        return {row: classes[own].tolist() for row, own in zip(base.rows.tolist(), is_wanted.tolil().rows, strict=True)}

    @classmethod
    def of(cls, census: Census, found: Sequence[Mapping[str, Sentiment]]) -> Self:
        column = {label: at for at, label in enumerate(census.labels)}
        cells = [
            (row, column[label], each.checked, POLARITIES.index(each.polarity), *each.probabilities)
            for row, own in enumerate(found)
            for label, each in own.items()
            if each.polarity
        ]
        rows, columns, checked, said, positive, negative, mixed, _ = np.reshape(cells, (-1, 4 + len(POLARITIES))).T
        places = rows.astype(int), columns.astype(int)
        sides = ((said == POLARITIES.index(side)) * 1.0 for side in _SIDES)
        praised, faulted, both, is_praised, is_faulted, has_polarity, is_checked = (
            csr_array((each, places), census.answers.shape)
            for each in (positive, negative, mixed, *sides, np.ones(len(rows)), checked)
        )
        is_foreign = np.array([not all(each.polarity for each in own.values()) for own in found])
        return cls(found, praised, faulted, both, is_praised, is_faulted, has_polarity, is_checked, is_foreign)


@dataclass(frozen=True, eq=False)
class SplitEstimator:
    """Estimates every line's praise and criticism among the texts that most likely have it, in any rows."""

    totals: Totals
    """Has a column for each line's praise, and then one for each line's criticism."""
    members: Sparse
    """`rows × lines`: a one for each text that has the line and a sentiment for it."""
    checks: int
    """The number of checked sentiments by which the errors are corrected."""

    @classmethod
    def of(cls, census: Census, lines: Sequence[Line], mentions: SentimentMatrices, held_out: HeldOut) -> Self:
        """A text that has several of a parent's classes counts for the parent with the mean of their sentiments."""
        classes = ([census.labels.index(label) for label in _classes_of(line, lines)] for line in lines)
        under = indicators(list(classes), len(census.labels)).T
        counted = (census.likely > 0) * mentions.has_polarity
        counts = csr_array(counted @ under)
        per_class = csr_array((1 / counts.data, counts.indices, counts.indptr), counts.shape)
        checked = _checked(held_out, len(lines))
        said = counted * mentions.is_praised, counted * mentions.is_faulted
        if not len(checked.weights):  # Checks would measure the same bias, and it must not be corrected twice.
            said = _with_own_priors(said[0] + said[1], mentions)
        sides = [(side @ under) * per_class for side in said]
        is_open = (counts - (counted * mentions.is_checked) @ under > 0).toarray()
        totals = Totals(
            hstack(sides, format="csr"),
            census.weights,
            np.tile(is_open, len(sides)),
            checked,
            sample=None,
            trust=_TRUST,
            hidden=0,
            exclusive=False,
        )
        return cls(totals, counts.sign(), len(checked.weights))

    def among(self, rows: Ints) -> tuple[Split | None, ...]:
        """Return each line's split, or None where too few of these rows have the line."""
        weights, members = self.totals.weights[rows], self.members[rows]
        total = one_if_zero(weights @ members)
        shares = self.totals.of(rows).reshape(3, len(_SIDES), -1) / total
        shares[0] /= np.maximum(shares[0].sum(axis=0), 1)  # Each side is estimated alone, and both must fit the bar.
        shares[1] = np.minimum(shares[1], shares[0])
        unchecked = weights @ self.totals.is_open[rows, : len(total)] / total
        widened = _widened(shares.clip(0, 1), unchecked * (1 / _CLASS_WORTH + weights**2 @ members / total**2))
        sizes = ((weights > 0) @ members).astype(int).tolist()
        return tuple(
            Split(Share(*praised), Share(*faulted), size) if size >= FEWEST_TEXTS else None
            for (praised, faulted), size in zip(widened.T.tolist(), sizes, strict=True)
        )


def with_sentiments(
    lines: Sequence[Line], estimator: SplitEstimator, base: Base, mentions: SentimentMatrices
) -> list[Line]:
    """Give each line its split, and each class its quotes. No phrase illustrates two classes."""
    printed, found = set[str](), []
    for line, split in zip(lines, estimator.among(np.arange(len(base.rows))), strict=True):
        if split and not line.is_parent:
            praise, criticism = (as_quotes(_phrases(line, side, base, mentions), printed) for side in _SIDES)
            split = replace(split, praise=praise, criticism=criticism)
            printed.update(split.quotes)
        found.append(replace(line, sentiment=split))
    return found


def _with_own_priors(sided: Sparse, mentions: SentimentMatrices) -> tuple[Sparse, Sparse]:
    """Divide the `sided` mentions into praise and criticism again, allowing for how common each is in their class.

    The model expects both equally often, so its mistakes inflate whichever is rarer. Each class's prior is found by
    expectation-maximisation (Saerens et al. 2002).
    """
    if not sided.count_nonzero():
        return sided, sided
    cells, classes = sided.nonzero(), sided.shape[1]
    praise, criticism, columns = mentions.praised[cells], mentions.faulted[cells], cells[1]
    priors, sizes = np.full(classes, 0.5), np.bincount(columns, minlength=classes)
    for _ in range(_ITERATIONS):
        faulted = priors[columns] * criticism
        faulted /= faulted + (1 - priors[columns]) * praise
        priors = (np.bincount(columns, faulted, classes) + _EVEN_MENTIONS / 2) / (sizes + _EVEN_MENTIONS)
    is_faulted = csr_array(((faulted > 0.5) * 1.0, cells), sided.shape)
    return sided - is_faulted, is_faulted


def _widened(shares: Floats, sampling: Floats) -> Floats:
    """Add an independent error to the intervals. It is that of a sample of `1 / sampling` texts.

    On the arcsine scale, such an error has the same variance for any share. It also stands for the texts that were
    given the class wrongly or not at all, which matter more the fewer texts a class has.
    """
    angles = np.arcsin(np.sqrt(shares))
    down, up = np.sqrt((angles[1:] - angles[0]) ** 2 + Z_95**2 * sampling / 4)
    low, high = np.sin(np.clip([angles[0] - down, angles[0] + up], 0, np.pi / 2)) ** 2
    return np.array([shares[0], np.minimum(low, shares[0]), np.maximum(high, shares[0])])


def _classes_of(line: Line, lines: Sequence[Line]) -> list[str | None]:
    return [each.label for each in lines if each.parent == line.label] if line.is_parent else [line.label]


def _checked(held_out: HeldOut, lines: int) -> Checked:
    """Return the checked sentiments that show the model's errors. Few are of any one class, so all serve for each.

    One that was picked for being wrong would make the model seem worse than it is.
    """
    usual = np.flatnonzero(~held_out.picked)
    usual = usual if len(usual) >= ENOUGH_CHECKS else usual[:0]
    columns = np.repeat([POLARITIES.index(side) for side in _SIDES], lines)
    answers, truths = (
        csr_array(each[usual, None] == columns, dtype=float)
        for each in (held_out.probabilities.argmax(axis=1), held_out.truth)
    )
    return Checked(answers, truths, np.ones((len(usual), 1)))


def _phrases(line: Line, side: Polarity, base: Base, mentions: SentimentMatrices) -> Iterator[str]:
    """Yield the phrases that most surely praise or fault a class, those of a readable length first."""
    census, label = base.census, str(line.label)
    column = [census.labels.index(line.label)]
    polarities = mentions.praised if side == "positive" else mentions.faulted
    chances = (census.answers[:, column] * polarities[:, column]).toarray().ravel()
    rows = line.rows[np.argsort(-chances[line.rows], kind="stable")]
    phrases = {mentions.found[row][label].phrase: row for row in rows[chances[rows] >= _CLEAR][:_CANDIDATES].tolist()}
    for phrase in sorted(phrases, key=lambda phrase: not _SHORTEST_QUOTE <= len(phrase) <= QUOTE_LENGTH):
        if is_masked_alike(phrase, base.texts[phrases[phrase]]):
            yield phrase
