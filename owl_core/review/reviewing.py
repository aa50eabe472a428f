"""Reviewing a kept file: which text to ask about next, and when to stop."""

import math
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import astuple, dataclass
from itertools import chain, islice
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.decision.near_copies import copy_keys
from owl_core.errors import OwlError
from owl_core.evaluation.held_out import as_new
from owl_core.results import Decision, Prediction, Share
from owl_core.review.answers import Answers, Basis
from owl_core.review.stored_file import StoredFile
from owl_core.review.suggestions import POOL, suggest, sureness
from owl_core.utils.threads import as_problem, lazy, leaving_a_core_free
from owl_core.utils.types import Flags, Floats, Ints, Labels
from owl_core.workspace import decisions

_SUGGESTED = 30
_BATCH, _RANDOM_EVERY = 6, 3
_CLAIM_SECONDS = 300
_SETTLING_SECONDS = 3  # Decisions that come quickly share one fit.
_DECIDING_SECONDS = 30  # For this long after a decision, another is expected.
_FEWEST_SAMPLED = 10


@dataclass(frozen=True, slots=True)
class Tally:
    """How far the review of a file has come."""

    rows: int
    """The rows that haven't been erased."""
    checked: int
    sampled: int
    """The checked rows that were drawn at random."""
    right: Share | None
    """The share of all rows whose likeliest class is right. None until enough rows have been checked at random."""
    multi_label: bool = False
    """Whether a row may have several classes. If so, it is right only if it has exactly its true classes."""

    @property
    def summary(self) -> str:
        checked = f"{self.checked:,} of {self.rows:,} rows are checked."
        if (right := self.right) is None:
            if self.sampled >= _FEWEST_SAMPLED:
                return f"{checked} OWL is working out how many rows are right."
            so_far = f"It has {self.sampled} so far."
            return f"{checked} After {_FEWEST_SAMPLED} random checks, OWL can tell how many rows are right. {so_far}"
        what = "exactly the right classes" if self.multi_label else "the right class"
        return (
            f"{checked} About {right.estimate:.0%} of all rows have {what}: between {right.low:.0%} and "
            f"{right.high:.0%}, going by {self.sampled:,} random checks."
        )


@dataclass(frozen=True, slots=True)
class Question:
    row: int
    text: str
    cells: dict[str, str]
    """The row's other columns."""
    likeliest: dict[str, float]
    sampled: bool
    decision: Decision | None
    """The decision that was already made, if the reviewer has gone back to this row."""
    given: tuple[str, ...] | None = None
    """In a multi-label workspace, the classes to start from: the decision's, or else those above the threshold."""


@dataclass(frozen=True, slots=True)
class _Estimate:
    grounds: tuple[Basis, dict[int, Decision]]
    sampled: int
    right: Share | None
    """The share of the unchecked rows that are right."""


class Review:
    """The suggestions and the accuracy estimate that all reviewers of a file share. A thread keeps them fresh."""

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self.problem: OwlError | None = None
        """Why the work in the background last stopped."""
        self.last_decided = -math.inf
        """When a reviewer last decided a row, by the monotonic clock."""
        self._suggested: list[int] | None = None
        self._estimate: _Estimate | None = None
        self._refreshing, self._working = threading.Lock(), threading.Lock()

    @property
    def is_stale(self) -> bool:
        estimate, file = self._estimate, self.file
        return file.is_stale or not estimate or estimate.grounds != (file.latest_answers().basis, file.decisions)

    def refresh(self) -> None:
        with self._refreshing:
            answers, decided = self.file.refresh(), self.file.decisions
            if not self._estimate or self._estimate.grounds != (answers.basis, decided):
                self._suggested = self._suggest(answers, decided)
                self._estimate = self._estimated(answers, decided)

    def refresh_soon(self) -> None:
        if not self._working.locked() and self.is_stale and self._working.acquire(blocking=False):
            threading.Thread(target=self._keep_fresh, name=f"refreshing {self.file.id}", daemon=True).start()

    def tally(self, *, fresh: bool = True) -> Tally:
        """Count the checked rows, and estimate the share that is right. A near copy of a checked row is right."""
        if fresh:
            self.refresh()
        with self.file.store.reading():  # One transaction is quicker than several, above all beside a refresh.
            decided, estimate, multi_label = self.file.decisions, self._estimate, self.file.multi_label
            rows = int(np.count_nonzero(~self.file.is_erased))
            unchecked = np.count_nonzero(self._is_open(decided)) / max(rows, 1)
        right = None if unchecked else Share(1, 1, 1)
        sampled = sum(each.sampled for each in decided.values())
        if estimate and estimate.right:
            sampled = estimate.sampled
            right = Share(*(float(1 - unchecked * (1 - share)) for share in astuple(estimate.right)))
        return Tally(rows, len(decided), sampled, right, multi_label)

    def random_checks(self, count: int) -> list[int]:
        """Return the first `count` rows that are checked at random: those that have been, and then those to come."""
        decided = self.file.decisions
        to_come = self._in_random_order(self._is_open(decided))[:count].tolist()
        return [*(row for row, each in decided.items() if each.sampled), *to_come][:count]

    def candidates(self) -> tuple[Iterator[int], Iterator[int]]:
        """Return the unchecked rows in two orders: most worth asking about first, and at random."""
        answers, decided = self.file.latest_answers(), self.file.decisions
        if self._suggested is None:
            self._suggested = self._suggest(answers, decided)
        is_open = self._is_open(decided)
        at_random = self._in_random_order(is_open)
        pool = at_random[-POOL:]
        least_sure = pool[np.argsort(self._sureness(answers.ranking.chances[pool]), kind="stable")]
        suggested = (row for row in self._suggested if is_open[row])
        return chain(suggested, map(int, least_sure), map(int, at_random)), map(int, at_random)

    def _suggest(self, answers: Answers, decided: Mapping[int, Decision]) -> list[int]:
        """Choose the next rows to ask about. That uses the cached answers, so it doesn't wait for a fit."""
        file, judge = self.file, Judge.of(self.file.store.snapshot())
        pool = self._in_random_order(self._is_open(decided))[-POOL:].tolist()
        known = Ranking(*(part[pool] for part in answers.ranking))
        chosen = suggest(judge, file.texts(pool), file.vectors(judge.model.encoder, pool), _SUGGESTED, known)
        return [pool[at] for at in chosen]

    def _estimated(self, answers: Answers, decided: dict[int, Decision]) -> _Estimate:
        """Estimate the share that is right, by classifying the random checks again while each is held out."""
        file, judge = self.file, Judge.of(self.file.store.snapshot())
        sample, share = [row for row, each in decided.items() if each.sampled], None
        if len(sample) >= _FEWEST_SAMPLED:
            found = as_new(judge, file.texts(sample), file.vectors(judge.model.encoder, sample))
            pairs, later = zip(found, sample, strict=True), file.later_classes()
            right = [is_right(each, decided[row], file.multi_label, later.get(row, ())) for each, row in pairs]
            chances = np.zeros((len(found), 1 + max(len(each.others) for each in found)))
            for cells, each in zip(chances, found, strict=True):
                cells[: 1 + len(each.others)] = each.probability, *(chance for _, chance in each.others)
            copies = np.bincount(self._first_copies)[self._first_copies]
            # A stored text is certain only because it is stored, which says nothing about how hard it is.
            rest = np.flatnonzero(self._is_open(decided) & ~judge.is_checked(file.digests))
            share = share_right(
                np.array(right, float),
                Traits(self._sureness(chances), copies[sample]),
                Traits(self._sureness(answers.ranking.chances[rest]), copies[rest]),
            )
        return _Estimate((answers.basis, decided), len(sample), share)

    def _sureness(self, chances: Floats) -> Floats:
        """Return how sure each answer is, from its probabilities as `rows × classes`, likeliest first."""
        settings = self.file.store.snapshot().settings
        return sureness(chances, settings.threshold) if settings.multi_label else chances[:, 0]

    def _keep_fresh(self) -> None:
        try:
            self.problem = None
            while self.is_stale:
                time.sleep(max(0, self.last_decided + _SETTLING_SECONDS - time.monotonic()))
                is_deciding = time.monotonic() < self.last_decided + _DECIDING_SECONDS
                with leaving_a_core_free() if is_deciding else nullcontext():
                    self.refresh()
        except Exception as error:  # The pages wait for either fresh answers or a problem.
            self.problem = as_problem(error)
        finally:
            self._working.release()

    def _is_open(self, decided: Mapping[int, Decision]) -> Flags:
        """Tell which rows have a text that nobody has checked, in that row or in a near copy."""
        closed = np.zeros(len(self.file), bool)
        closed[self._first_copies[list(decided)]] = True
        return ~closed[self._first_copies] & ~self.file.is_blank

    def _in_random_order(self, is_chosen: Flags) -> Ints:
        """Return the chosen rows in the file's one random order, from which the random checks are drawn."""
        return self._shuffled[is_chosen[self._shuffled]]

    @lazy
    def keys(self) -> Ints:
        """Each row's key, which it shares with its near copies. Only one row with a key is asked about."""
        return copy_keys(self.file.texts())

    @lazy
    def _first_copies(self) -> Ints:
        _, first, copies = np.unique(self.keys, return_index=True, return_inverse=True)
        return first[copies]

    @lazy
    def _shuffled(self) -> Ints:
        return np.random.default_rng(self.file.id).permutation(len(self.file))


class Reviewer:
    """One person's queue of rows to check. Its texts are reserved, so no other reviewer in any process gets them."""

    def __init__(self, review: Review, name: str = "") -> None:
        self.review, self.file, self.name, self._id = review, review.file, name, uuid4().hex
        self._ahead: list[tuple[int, bool]] = []
        """Each row, and whether it was drawn at random."""
        self._behind: list[tuple[int, bool]] = []
        self._made: list[tuple[int, Decision]] = []
        self._claimed_until = 0.0

    def question(self) -> Question | None:
        """Return the text to decide, the same until that is done. None means that no text is left."""
        return next(iter(self.questions(1)), None)

    def questions(self, most: int) -> list[Question]:
        """Return the text to decide, and those that follow it."""
        if len(self._ahead) < most or time.time() > self._claimed_until:
            self._claim(most)
        file, ahead = self.file, dict(self._ahead[:most])
        answers, found = file.latest_answers(), []
        with file.store.reading():
            decided, settings = file.decisions, file.store.snapshot().settings
            rows = zip(ahead.items(), file.texts(ahead), file.cells(ahead), strict=True)
            others = {name: at for at, name in enumerate(file.columns) if name not in file.text_columns}
        for (row, sampled), text, values in rows:
            cells, decision, given = {name: values[at] for name, at in others.items()}, decided.get(row), None
            if settings.multi_label:
                given = decision.labels if decision else tuple(answers.given(row, settings.threshold))
            found.append(Question(row, text, cells, answers.likeliest(row), sampled, decision, given))
        return found

    def decide(self, question: Question, labels: Labels | None) -> None:
        """Save a decision, and go on to the next row. The decision is on disk when this returns."""
        self._made += self.file.note([question.row], [labels], by=self.name, sampled=question.sampled).items()
        self.review.last_decided = time.monotonic()
        self.skip(question)

    def skip(self, question: Question) -> None:
        self._ahead = [each for each in self._ahead if each[0] != question.row]
        self._behind.append((question.row, question.sampled))

    def back(self) -> None:
        if not self._behind:
            raise OwlError("There is no earlier text.")
        self._ahead.insert(0, self._behind.pop())

    def ask_skipped_again(self) -> None:
        self._behind.clear()

    def undo(self) -> int:
        """Take back this reviewer's last decision, ask about its row again, and return the row's position.

        A reviewer with a name can go on to the decisions that were saved under it earlier, as before a reload.
        """
        named = [each for each in self.file.decisions.items() if self.name and each[1].person == self.name]
        if not (own := self._made or sorted(named, key=lambda each: each[1].time)):
            raise OwlError("You have made no decision here that could be undone.")
        row, decision = own[-1]
        has_stood = self.file.take_back({row: decision})
        del self._made[-1:]
        if not has_stood:
            raise OwlError(f"Your decision on row {row + 1:,} has already been replaced or undone.")
        self._behind = [each for each in self._behind if each[0] != row]
        self._ahead = [(row, decision.sampled), *(each for each in self._ahead if each[0] != row)]
        return row

    def reserve(self, rows: Iterable[int], most: int) -> list[int]:
        """Reserve the first of these rows that no other reviewer has, in place of the queue, and return them."""
        file, keys = self.file, self.review.keys
        with file.store.writing() as connection:
            taken = decisions.claimed_by_others(connection, file.id, self._id)
            free = list(islice((row for row in rows if keys[row] not in taken), most))
            claimed = set(keys[free].tolist())
            decisions.claim(connection, file.id, self._id, claimed, time.time() + _CLAIM_SECONDS)
        self._claimed_until = 0.0
        return free

    def _claim(self, least: int) -> None:
        file, review = self.file, self.review
        review.candidates()  # The first call is slow, and mustn't keep other writers waiting.
        with file.store.writing() as connection:
            taken = decisions.claimed_by_others(connection, file.id, self._id)
            taken.update(review.keys[[row for row, _ in self._behind]].tolist())

            def free(rows: Iterator[int]) -> Iterator[int]:
                for row in rows:
                    if (key := int(review.keys[row])) not in taken:
                        taken.add(key)
                        yield row

            # While the claim holds, a decided row is ahead because the reviewer has gone back to it.
            lost = file.decisions if time.time() > self._claimed_until else {}
            waiting = {row: sampled for row, sampled in self._ahead if row not in lost}
            ahead = [(row, waiting[row]) for row in free(iter(waiting))]
            on_purpose, at_random = map(free, review.candidates())
            for place in range(_BATCH if len(ahead) < least else 0):
                sampled = place % _RANDOM_EVERY == _RANDOM_EVERY - 1
                ahead += ((row, sampled) for row in islice(at_random if sampled else on_purpose, 1))
            self._ahead, self._claimed_until = ahead, time.time() + _CLAIM_SECONDS
            claimed = review.keys[[row for row, _ in ahead]].tolist()
            decisions.claim(connection, file.id, self._id, claimed, self._claimed_until)


def is_right(answer: Prediction, decision: Decision, multi_label: bool = False, later: Collection[str] = ()) -> bool:
    """Tell whether an answer agrees with a decision, ignoring the classes that were added `later` than it."""
    if multi_label:
        return set(decision.labels) == set(answer.labels).difference(later)
    return decision.labels == (() if answer.outcome == "unknown" else (answer.best_label,))


_LEVELS = 3  # Of probability.


class Traits(NamedTuple):
    """The features by which rows are stratified into easy and hard ones."""

    probability: Floats
    copies: Ints
    """How many rows of the file have the same text, or a near copy."""


def share_right(right: Floats, sample: Traits, unchecked: Traits) -> Share:
    """Estimate the share of unchecked rows that are right, from a random sample in which `right` is 1 or 0.

    Hard rows are also checked on purpose, so the unchecked rows are easier than the sample. The estimate is therefore
    post-stratified to the unchecked rows. The interval is Wilson's, for the effective sample size.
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
    return Share.wilson(min(1, float(weights @ (hits / sizes))), float(size))
