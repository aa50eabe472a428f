"""Making the census of some texts or of a file. The kind of workspace is chosen here, once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import diags_array
from scipy.special import betaincinv

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import hold_out
from owl_core.reporting.intervals import Sparse
from owl_core.reporting.multi_label import MultiLabelCensus
from owl_core.reporting.shares import Census, Members, Pair, positions
from owl_core.reporting.single_label import SingleLabelCensus
from owl_core.results import Decision
from owl_core.review.answers import top_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Flags, Floats, Ints, Progress

_ENOUGH_TESTED = 3000  # More held-out texts would hardly narrow the intervals.
_PRIOR_CHECKS = 25  # Where every example was proposed, the shares are as good as this many random checks.
_MISSED = 0.25  # Proposals miss the rarer subjects, so this further share of the texts may have no class.
_MANY = 0.25
_TAILS = np.array([[0.025], [0.975]])
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class SpotCheckedCensus(Census):
    """The census of a workspace whose examples came from proposals, corrected by a person's random checks.

    Nobody has checked such examples, so they can't show the errors. The shares of `answers` are a beta prior,
    which the random checks update.
    """

    answers: Census
    proposed: float
    """The share of the examples that nobody has checked."""
    is_known: Flags
    is_sampled: Flags
    could_be_sampled: Flags
    """The rows of the files that have random checks."""

    @classmethod
    def of(cls, answers: Census, judge: Judge, decisions: Mapping[int, Decision]) -> Census:
        """Wrap a census if any example is a guess."""
        sizes = [judge.examples_of(seen) for seen in judge.memory.classes]
        if not (count := sum(guesses for _, guesses in sizes)):
            return answers
        hashes, is_sampled = answers.digests, np.zeros(len(answers), bool)
        is_known = hashes == digests([""])
        is_known[list(judge.checked_holders(hashes))] = True
        is_known &= ~np.isin(hashes, [digest for some in judge.guesses.digests.values() for digest in some])
        is_known[list(decisions)] = True
        is_sampled[[row for row, each in decisions.items() if each.sampled]] = True
        share = count / sum(map(sum, sizes))
        return cls(answers.labels, hashes, answers, share, is_known, is_sampled, np.full(len(hashes), is_sampled.any()))

    def part(self, rows: Ints) -> Self:
        of_rows = {
            name: getattr(self, name)[rows] for name in ("digests", "is_known", "is_sampled", "could_be_sampled")
        }
        return replace(self, answers=self.answers.part(rows), **of_rows)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        answers = type(parts[0].answers).joined([part.answers for part in parts])
        flags = np.hstack([[part.is_known, part.is_sampled, part.could_be_sampled] for part in parts])
        return cls(answers.labels, answers.digests, answers, parts[0].proposed, *flags)

    @property
    def is_corrected(self) -> bool:
        return self.answers.is_corrected and self.proposed < _MANY

    @property
    def note(self) -> str:
        if self.proposed < _MANY:
            return self.answers.note
        return (
            f"{self.proposed:.0%} of the examples were grouped automatically and never checked, so they don't show "
            "what mistakes the sorting makes, and the ranges are wide. Checking texts one at a time narrows them. So "
            f"far they rest on {counted(int(self.is_sampled.sum()), 'random check')}."
        )

    def pairs(self, most: int = 10) -> list[Pair]:
        return self.answers.pairs(most)

    def known_labels(self, rows: Ints) -> list[str | None]:
        return self.answers.known_labels(rows)

    @property
    def _tested(self) -> int:
        return self.answers._tested

    def _where_likely(self, labels: list[int]) -> Floats:
        return self.answers._where_likely(labels)

    def _scores(self, members: Members) -> Sparse:
        return self.answers._scores(members) @ diags_array(self._factors(members))

    def _intervals(self, at: Ints, members: Members) -> Floats:
        found, known, unknown, shares = self._split(at, members)
        shares = np.minimum(shares * self._factors(members), 1)
        if self.answers.sums_to_one:
            shares /= shares.sum()
        ends = betaincinv(self._weight * shares + 0.5, self._weight * (1 - shares) + 0.5, _TAILS)
        # With too few checked examples the answers' own intervals span everything, so the prior takes their place.
        own_reach = (found[:, 1:].T - found[:, 0]) * (1 if self.answers.is_corrected else 1 - self.proposed**2)
        reach = np.hypot(unknown * (ends - shares), own_reach)
        reach[1, -1] += unknown * _MISSED * _PRIOR_CHECKS / self._weight  # The last share is that of no class.
        estimate = known + unknown * shares
        return np.asarray(np.clip([estimate, estimate - reach[0], estimate + reach[1]], known, known + unknown).T)

    @property
    def _weight(self) -> float:
        """The effective sample size of the answers and the random checks together."""
        return float(_PRIOR_CHECKS / self.proposed**2 + self.is_sampled.sum())

    def _factors(self, members: Members) -> Floats:
        """Return by how much the random checks raise each share of the unchecked rows."""
        if not (sampled := np.flatnonzero(self.is_sampled)).size:
            return np.ones(len(members))
        *_, shares = self._split(np.flatnonzero(self.could_be_sampled), members)
        hits = self.answers._scores(members)[sampled].sum(axis=0)
        return np.asarray(1 + (hits / shares - len(sampled)) / self._weight)

    def _split(self, at: Ints, members: Members) -> tuple[Floats, Floats, float, Floats]:
        """Return the answers' intervals, each share's known part, the other rows' part, and the shares among those."""
        found, is_known = self.answers._intervals(at, members), self.is_known[at]
        known, unknown = self.answers._scores(members)[at[is_known]].sum(axis=0) / len(at), float(np.mean(~is_known))
        return found, known, unknown, np.clip((found[:, 0] - known) / max(unknown, _TINY), _TINY, 1)


def census_of_texts(
    judge: Judge,
    texts: Sequence[str],
    vectors: Floats,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    positions(list(decisions), len(texts))
    ranking = judge.rank(texts, vectors, top_of(judge), progress)
    return _census(judge, digests(texts), ranking, decisions, progress)


def census_of(file: KeptFile | UnkeptFile, fresh: bool = True, *, progress: Progress | None = None) -> Census:
    """Make a file's census from its stored answers. Unless `fresh`, those may be older than the examples."""
    answers = file.current_answers(progress) if fresh else file.latest_answers()
    while answers.classes != list((judge := Judge.of(file.store.snapshot())).memory.position):
        answers = file.current_answers(progress)
    return _census(judge, file.digests, answers.ranking, file.decisions, progress)


def _census(
    judge: Judge,
    hashes: Ints,
    ranking: Ranking,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    found = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress).independent
    census = (MultiLabelCensus if found.multi_label else SingleLabelCensus).of(judge, hashes, ranking, decisions, found)
    return SpotCheckedCensus.of(census, judge, decisions)
