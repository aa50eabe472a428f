"""Splitting each class into praise and criticism, with intervals from the estimator of the classes' own shares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from owl_core.preparation.excerpts import excerpt
from owl_core.reporting.base import Base
from owl_core.reporting.estimator import Totals
from owl_core.reporting.matrices import Sparse, indicators, one_if_zero
from owl_core.reporting.quotes import QUOTE_LENGTH, as_quotes
from owl_core.reporting.rates import Checked
from owl_core.reporting.report import Line, Tone
from owl_core.reporting.shares import Census
from owl_core.results import POLARITIES, Polarity, Sentiment, Share
from owl_core.sentiment import HeldOut
from owl_core.utils.types import Flags, Ints

FEWEST_TEXTS = 5  # The split of fewer texts would be mostly chance.
ENOUGH_CHECKS = 30  # Fewer checked sentiments don't show the model's errors.
_LEAST_CHANCE = 0.02  # A class that is less likely adds next to nothing to a regression, so its sentiment isn't asked.
_TRUST = 50  # Untested probabilities are worth this many checked sentiments, so a share may be about 10 points off.
_SIDES: tuple[Polarity, ...] = ("positive", "negative")
_CLEAR = 0.6  # A phrase is quoted only if both its class and its polarity are at least this likely together.
_SHORTEST_QUOTE = 20  # In characters. A shorter phrase seldom names its subject.
_CANDIDATES = 12


@dataclass(frozen=True, eq=False)
class Mentions:
    """What each text says of each class, supposing that it has the class. Matrices are `rows × labels`."""

    found: Sequence[Mapping[str, Sentiment]]
    praised: Sparse
    faulted: Sparse
    mixed: Sparse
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
            (row, column[label], each.checked, *each.probabilities)
            for row, own in enumerate(found)
            for label, each in own.items()
            if each.polarity
        ]
        rows, columns, checked, positive, negative, mixed, _ = np.reshape(cells, (-1, 3 + len(POLARITIES))).T
        places = rows.astype(int), columns.astype(int)
        praised, faulted, both, has_polarity, is_checked = (
            csr_array((each, places), census.answers.shape)
            for each in (positive, negative, mixed, np.ones(len(rows)), checked)
        )
        is_foreign = np.array([not all(each.polarity for each in own.values()) for own in found])
        return cls(found, praised, faulted, both, has_polarity, is_checked, is_foreign)


@dataclass(frozen=True, eq=False)
class Tones:
    """Estimates every line's praise and criticism among the texts that most likely have it, in any rows."""

    totals: Totals
    """Has a column for each line's praise, and then one for each line's criticism."""
    members: Sparse
    """`rows × lines`: a one for each text that has the line and a sentiment for it."""
    checks: int
    """The number of checked sentiments by which the errors are corrected."""

    @classmethod
    def of(cls, census: Census, lines: Sequence[Line], mentions: Mentions, held_out: HeldOut) -> Self:
        """A text that has several of a parent's classes counts for the parent with the mean of their sentiments."""
        classes = ([census.labels.index(label) for label in _classes_of(line, lines)] for line in lines)
        under = indicators(list(classes), len(census.labels)).T
        counted = (census.likely > 0) * mentions.has_polarity
        counts = csr_array(counted @ under)
        per_class = csr_array((1 / counts.data, counts.indices, counts.indptr), counts.shape)
        sides = [((counted * side) @ under) * per_class for side in (mentions.praised, mentions.faulted)]
        is_open = (counts - (counted * mentions.is_checked) @ under > 0).toarray()
        checked = _checked(held_out, len(lines))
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

    def among(self, rows: Ints) -> tuple[Tone | None, ...]:
        """Return each line's tone, or None where too few of these rows have the line."""
        weights, members = self.totals.weights[rows], self.members[rows]
        shares = self.totals.of(rows).reshape(3, len(_SIDES), -1) / one_if_zero(weights @ members)
        shares[0] /= np.maximum(shares[0].sum(axis=0), 1)  # Each side is estimated alone, and both must fit the bar.
        shares[1] = np.minimum(shares[1], shares[0])
        sizes = ((weights > 0) @ members).astype(int).tolist()
        return tuple(
            Tone(Share(*praised), Share(*faulted), size) if size >= FEWEST_TEXTS else None
            for (praised, faulted), size in zip(shares.clip(0, 1).T.tolist(), sizes, strict=True)
        )


def with_tones(lines: Sequence[Line], tones: Tones, base: Base, mentions: Mentions) -> list[Line]:
    """Give each line its tone, and each class its quotes. No phrase illustrates two classes."""
    printed, toned = set[str](), []
    for line, tone in zip(lines, tones.among(np.arange(len(base.rows))), strict=True):
        if tone and not line.is_parent:
            praise, criticism = (as_quotes(_phrases(line, side, base, mentions), printed) for side in _SIDES)
            tone = replace(tone, praise=praise, criticism=criticism)
            printed.update(tone.quotes)
        toned.append(replace(line, tone=tone))
    return toned


def _classes_of(line: Line, lines: Sequence[Line]) -> list[str | None]:
    return [each.label for each in lines if each.parent == line.label] if line.is_parent else [line.label]


def _checked(held_out: HeldOut, lines: int) -> Checked:
    """Return the checked sentiments that show the model's errors. Few are of any one class, so all serve for each.

    One that was picked for being wrong would make the model seem worse than it is.
    """
    usual = np.flatnonzero(~held_out.picked)
    usual = usual if len(usual) >= ENOUGH_CHECKS else usual[:0]
    columns = np.repeat([POLARITIES.index(side) for side in _SIDES], lines)
    truths = csr_array(held_out.truth[usual, None] == columns, dtype=float)
    return Checked(csr_array(held_out.probabilities[usual][:, columns]), truths, np.ones((len(usual), 1)))


def _phrases(line: Line, side: Polarity, base: Base, mentions: Mentions) -> Iterator[str]:
    """Yield the phrases that most surely praise or fault a class, those of a readable length first."""
    census, label = base.census, str(line.label)
    column = [census.labels.index(line.label)]
    polarities = mentions.praised if side == "positive" else mentions.faulted
    chances = (census.answers[:, column] * polarities[:, column]).toarray().ravel()
    rows = line.rows[np.argsort(-chances[line.rows], kind="stable")]
    phrases = {mentions.found[row][label].phrase: row for row in rows[chances[rows] >= _CLEAR][:_CANDIDATES].tolist()}
    for phrase in sorted(phrases, key=lambda phrase: not _SHORTEST_QUOTE <= len(phrase) <= QUOTE_LENGTH):
        # A detail may be recognised only by the words around it, so a phrase must be masked as its whole text is.
        if excerpt(phrase) in " ".join(excerpt(base.texts[phrases[phrase]]).split()):
            yield phrase
