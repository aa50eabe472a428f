"""How much of each class some texts hold. Counting answers is biased, since the hard classes lose their rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array

from owl_core.decision.judge import Judge, Ranking
from owl_core.errors import OwlError
from owl_core.reports.calibration import FEWEST_IN_A_CLASS, FEWEST_TESTED, Calibration, Sparse, posterior
from owl_core.reports.quantifying import FIRM, LOOSE, adapted, intervals
from owl_core.results import Decision, Share
from owl_core.review.answers import TOP
from owl_core.review.kept_file import KeptFile
from owl_core.utils.text import digests
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints, Progress

Groups = Mapping[str, Sequence[str]]
"""Parents, each with the classes that it stands for."""

_OPEN = -1


@dataclass(frozen=True, eq=False)
class Census:
    """Classified texts, of which any part can be counted. `rows` are positions or a mask, and None is all of them."""

    labels: list[str | None]
    """The seen classes, None, and any classes that only decisions name."""
    calibration: Calibration
    likelihoods: Sparse
    """`rows × (seen classes + 1)`"""
    certain: Ints
    """Each row's position in `labels` if that is known, and else −1."""
    digests: Ints

    @classmethod
    def of(
        cls,
        judge: Judge,
        texts: Sequence[str],
        vectors: Floats | None,
        decisions: Mapping[int, Decision] = {},
        ranking: Ranking | None = None,
        *,
        progress: Progress | None = None,
    ) -> Self:
        """`ranking` is the judge's answers, if they are at hand. No `vectors` are needed then."""
        if ranking is None:
            vectors = judge.model.encoder.encode(texts, progress) if vectors is None else vectors
            ranking = judge.rank(texts, vectors, TOP, progress)
        return cls.of_answers(judge, digests(texts), ranking, decisions, progress)

    @classmethod
    def of_answers(
        cls,
        judge: Judge,
        hashes: Ints,
        ranking: Ranking,
        decisions: Mapping[int, Decision],
        progress: Progress | None = None,
    ) -> Self:
        labels: list[str | None] = [*judge.memory.position, None]
        position, none = {label: at for at, label in enumerate(labels)}, len(labels) - 1
        has_none = (ranking.candidates[:, 0] < 0) | np.isin(hashes, judge.counter_examples.digests)
        certain = np.where(has_none, none, _OPEN)
        for row, holders in judge.memory.holders(hashes).items():
            if len(holders) == 1:
                certain[row] = holders[0]
        _positions(list(decisions), len(hashes))
        for row, each in decisions.items():
            certain[row] = position.setdefault(each.labels[0] if each.labels else None, len(position))
        calibration, decided = Calibration.of(judge, progress), np.flatnonzero(certain != _OPEN)
        likelihoods = diags_array((certain == _OPEN).astype(float)) @ calibration.likelihoods(ranking)
        # To the seen classes, a row of a class that is yet to be learned is a row of none.
        likelihoods += csr_array((np.ones(len(decided)), (decided, certain[decided].clip(max=none))), likelihoods.shape)
        return cls(list(position), calibration, likelihoods, certain, hashes)

    def __len__(self) -> int:
        return len(self.certain)

    def part(self, rows: Ints) -> Self:
        """Return the census that these rows would have alone, in this order."""
        return replace(self, likelihoods=self.likelihoods[rows], certain=self.certain[rows], digests=self.digests[rows])

    @property
    def is_corrected(self) -> bool:
        """Whether there are enough examples to know the errors, and so to allow for them."""
        return self.calibration.knows_errors

    @property
    def note(self) -> str:
        """How far the shares can be trusted, for a reader who doesn't know OWL."""
        if self.is_corrected:
            return (
                "Shares are corrected for the mistakes that the automatic sorting made on "
                f"{self.calibration.tested.sum():,.0f} texts that people had labelled."
            )
        return (
            "There are too few labelled examples to know what mistakes the automatic sorting makes, so the shares "
            f"are rough. Correcting them takes {FEWEST_TESTED} examples, with {FEWEST_IN_A_CLASS} in most classes."
        )

    def shares(self, rows: ArrayLike | None = None, groups: Groups | None = None) -> dict[str | None, Share]:
        """Return each class's share of the rows, and last that of no class. Parents take their classes' place."""
        names, members = self._members(groups)
        at = _positions(rows, len(self))
        if not len(at):
            return dict.fromkeys(names, Share(0.0, 0.0, 0.0))
        fitted, certain, seen = self.calibration, self.certain[at], members[: len(self.calibration.prior)]
        # A part is drawn toward the whole, so that a small one doesn't differ from it for want of evidence.
        likelihoods, prior = self.likelihoods[at], fitted.prior if len(at) == len(self) else self._mix
        firm, loose = (self._chances(at, self._adapted(likelihoods, prior, pull)) @ members for pull in (FIRM, LOOSE))
        found = intervals(
            firm,
            loose.sum(axis=0),
            np.bincount(certain[certain != _OPEN], minlength=len(self.labels)) @ members,
            int((certain == _OPEN).sum()),
            fitted.held_out @ seen if self.is_corrected else csr_array((1, len(names))),
            fitted.tested @ seen,
            fitted.tested.sum(),
        )
        return {name: Share(*each) for name, each in zip(names, found.tolist(), strict=True)}

    def scores(self, groups: Groups | None = None) -> Sparse:
        """Return each row's probabilities, with a column for each key of `shares`."""
        return self._all_chances @ self._members(groups)[1]

    def rows_of(self, label: str | Iterable[str] | None, rows: ArrayLike | None = None) -> Ints:
        """Return the rows whose likeliest class is this one, or one of these, surest first."""
        asked = [label] if label is None or isinstance(label, str) else list(label)
        at, (best, chances) = _positions(rows, len(self)), self._likeliest
        at = at[np.isin(best[at], [self._position(each) for each in asked])]
        return at[np.lexsort((self.digests[at], -chances[at]))]

    def typical(self, label: str | Iterable[str] | None, rows: ArrayLike | None = None, count: int = 3) -> Ints:
        """Return the first few of `rows_of`, without repeated or empty texts."""
        at = self.rows_of(label, rows)
        at = at[self.digests[at] != digests([""])]
        return np.asarray(at[np.sort(np.unique(self.digests[at], return_index=True)[1])[:count]])

    @lazy
    def _mix(self) -> Floats:
        """The shares by which all rows' probabilities are weighed."""
        return self._adapted(self.likelihoods, self.calibration.prior)

    @lazy
    def _all_chances(self) -> Sparse:
        return self._chances(np.arange(len(self)), self._mix)

    @lazy
    def _likeliest(self) -> tuple[Ints, Floats]:
        chances = self._all_chances
        order = np.lexsort((-chances.data, np.repeat(np.arange(len(self)), np.diff(chances.indptr))))
        firsts = order[chances.indptr[:-1]]
        return chances.indices[firsts], chances.data[firsts]

    def _adapted(self, likelihoods: Sparse, prior: Floats, strength: float = FIRM) -> Floats:
        if not (self.is_corrected and len(self)):
            return prior
        guessed = [] if self.calibration.has_counter_examples else [len(prior) - 1]
        return adapted(likelihoods, prior, self.calibration.tested.sum(), strength, guessed)

    def _chances(self, at: Ints, mix: Floats) -> Sparse:
        """Return `rows × labels`."""
        chances, certain = posterior(self.likelihoods[at], mix), self.certain[at]
        chances.resize(len(at), len(self.labels))
        decided = np.flatnonzero(certain != _OPEN)
        known = csr_array((np.ones(len(decided)), (decided, certain[decided])), chances.shape)
        return diags_array((certain == _OPEN).astype(float)) @ chances + known

    def _members(self, groups: Groups | None) -> tuple[list[str | None], Sparse]:
        """Return the names to report, and `labels × names`, which has a one where a label counts for a name."""
        members = {parent: {self._position(each) for each in classes} for parent, classes in (groups or {}).items()}
        grouped = set[int]().union(*members.values())
        for at, label in enumerate(self.labels):
            if label is not None and at not in grouped:
                members.setdefault(label, set()).add(at)
        names = sorted(members)
        columns = [*(members[name] for name in names), {self._position(None)}]
        cells = np.array([(at, column) for column, each in enumerate(columns) for at in each]).T
        return [*names, None], csr_array((np.ones(cells.shape[1]), tuple(cells)), (len(self.labels), len(columns)))

    def _position(self, label: str | None) -> int:
        if label not in self.labels:
            raise OwlError(f"There is no class “{label}” in these shares. Name one of the workspace's classes.")
        return self.labels.index(label)


def census_of(file: KeptFile, fresh: bool = True, *, progress: Progress | None = None) -> Census:
    """Count a kept file from its stored answers. Unless `fresh`, they may lag behind the examples."""
    answers = file.current_answers(progress) if fresh else file.latest_answers()
    while answers.classes != list((judge := Judge.of(file.store.snapshot())).memory.position):
        answers = file.current_answers(progress)
    return Census.of_answers(judge, file.digests, answers.ranking, file.decisions, progress)


def _positions(rows: ArrayLike | None, count: int) -> Ints:
    asked = np.arange(count) if rows is None else np.asarray(rows)
    if asked.dtype == bool and asked.shape == (count,):
        return np.flatnonzero(asked)
    if asked.size and (asked.dtype.kind not in "iu" or asked.min() < 0 or asked.max() >= count):
        raise OwlError(
            f"Rows must be positions among the {count:,} texts, counted from 0, or a mask with one for each."
        )
    return asked.astype(np.int64) if rows is None else np.unique(asked).astype(np.int64)
