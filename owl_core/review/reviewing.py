"""Reviewing a kept file: which text to ask about next, and when to stop."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from uuid import uuid4

import numpy as np

from owl_core.decision.judge import Judge, Ranking
from owl_core.errors import OwlError
from owl_core.results import Decision, Prediction, Share
from owl_core.review.answers import Answers
from owl_core.review.kept_file import KeptFile, Labels
from owl_core.review.leave_out import as_new
from owl_core.review.suggestions import suggest
from owl_core.utils.threads import lazy
from owl_core.utils.types import Ints
from owl_core.workspace import decisions

_POOL, _SUGGESTED = 3000, 30
_BATCH, _RANDOM_EVERY = 6, 3
_CLAIM_SECONDS = 300
_SETTLING_SECONDS = 3  # Decisions that come quickly are learned together.
_FEWEST_SAMPLED = 10
_Z = 1.96


@dataclass(frozen=True, slots=True)
class Tally:
    rows: int
    checked: int
    sampled: int
    """The checked rows that were drawn at random."""
    right: Share | None
    """Of all rows, with an unsure one counted by its likeliest class. None until enough have been sampled."""

    @property
    def summary(self) -> str:
        checked = f"{self.checked:,} of {self.rows:,} rows are checked."
        if (right := self.right) is None:
            return f"{checked} After {_FEWEST_SAMPLED} random checks, OWL can tell how many rows are right."
        return (
            f"{checked} About {right.estimate:.0%} of all rows have the right class: between {right.low:.0%} and "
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
    """The one that stands, after going back."""


@dataclass(frozen=True, slots=True)
class _Advice:
    answers: Answers
    decided: dict[int, Decision]
    suggested: list[int]
    sampled: int
    right: int


class Review:
    """What the reviewers of one file share. The slow work happens in the background, so that none of them waits."""

    def __init__(self, file: KeptFile) -> None:
        self.file = file
        self.problem: OwlError | None = None
        """Why the work in the background last stopped."""
        self._advice: _Advice | None = None
        self._advising, self._working = threading.Lock(), threading.Lock()

    @classmethod
    def of(cls, file: KeptFile) -> "Review":
        """Return the one that this process has for a file. It lasts as long as the file's object does."""
        review: Review = vars(file).setdefault("review", cls(file))
        return review

    @property
    def is_stale(self) -> bool:
        advice, file = self._advice, self.file
        return file.is_stale or not advice or (advice.answers.basis, advice.decided) != self._grounds()

    def refresh(self) -> None:
        self._advise(self.file.refresh())

    def refresh_soon(self) -> None:
        if self.is_stale and self._working.acquire(blocking=False):
            threading.Thread(target=self._keep_fresh, name=f"refreshing {self.file.id}", daemon=True).start()

    def tally(self, *, fresh: bool = True) -> Tally:
        """Rows that repeat a checked text count as right. The random sample speaks for the others."""
        if fresh:
            self.refresh()
        decided, advice = self.file.decisions, self._advice
        sampled, unchecked = advice.sampled if advice else 0, float(self._is_open(decided).mean())
        right = None if unchecked else Share(1, 1, 1)
        if advice and sampled >= _FEWEST_SAMPLED:
            right = Share(*(1 - unchecked * (1 - share) for share in _wilson(advice.right, sampled)))
        return Tally(len(self.file), len(decided), sampled, right)

    def candidates(self) -> tuple[Iterator[int], Iterator[int]]:
        """Return the open rows in two orders: most worth asking about first, and at random."""
        advice = self._advice or self._advise(self.file.latest_answers())
        is_open = self._is_open(self.file.decisions)
        at_random = self._shuffled[is_open[self._shuffled]]
        pool = at_random[-_POOL:]
        least_sure = pool[np.argsort(advice.answers.ranking.chances[pool, 0], kind="stable")]
        suggested = (row for row in advice.suggested if is_open[row])
        return chain(suggested, map(int, least_sure), map(int, at_random)), map(int, at_random)

    def _grounds(self) -> tuple[object, dict[int, Decision]]:
        return self.file.latest_answers().basis, self.file.decisions

    def _advise(self, answers: Answers) -> _Advice:
        with self._advising:
            file, decided = self.file, self.file.decisions
            if (known := self._advice) and (known.answers.basis, known.decided) == (answers.basis, decided):
                return known
            judge = Judge.of(file.store.snapshot())
            encoder, pool = (
                judge.model.encoder,
                self._shuffled[self._is_open(decided)[self._shuffled]][-_POOL:].tolist(),
            )
            is_current = answers.classes == list(judge.memory.position)
            ranking = Ranking(*(part[pool] for part in answers.ranking)) if is_current else None
            chosen = suggest(judge, file.texts(pool), file.vectors(encoder, pool), _SUGGESTED, ranking)
            # The sample is judged by today's classes, since those have improved since its first rows were checked.
            sample = [row for row, each in decided.items() if each.sampled]
            found = as_new(judge, file.texts(sample), file.vectors(encoder, sample))
            right = sum(map(is_right, found, map(decided.__getitem__, sample)))
            self._advice = _Advice(answers, decided, [pool[at] for at in chosen], len(sample), right)
            return self._advice

    def _keep_fresh(self) -> None:
        try:
            self.problem = None
            while self.is_stale:
                time.sleep(_SETTLING_SECONDS * self.file.has_new_decisions)
                self.refresh()
        except OwlError as error:
            self.problem = error
        finally:
            self._working.release()

    def _is_open(self, decided: Mapping[int, Decision]) -> "np.typing.NDArray[np.bool_]":
        """Mark the rows with a text that nobody has checked, in this row or another."""
        closed = np.zeros(len(self.file), bool)
        closed[self._first_copies[list(decided)]] = True
        return ~closed[self._first_copies] & ~self.file.is_blank

    @lazy
    def _first_copies(self) -> Ints:
        _, first, copies = np.unique(self.file.digests, return_index=True, return_inverse=True)
        return first[copies]

    @lazy
    def _shuffled(self) -> Ints:
        return np.random.default_rng(self.file.id).permutation(len(self.file))


class Reviewer:
    """One person's way through a file. Nobody else is given the same texts meanwhile, in this process or another."""

    def __init__(self, file: KeptFile, name: str = "") -> None:
        self.file, self.name, self._id = file, name, uuid4().hex
        self._ahead: list[tuple[int, bool]] = []
        """Each row, and whether it was drawn at random."""
        self._behind: list[tuple[int, bool]] = []
        self._claimed_until = 0.0

    @property
    def can_go_back(self) -> bool:
        return bool(self._behind)

    def question(self) -> Question | None:
        """Return the text to decide, the same until that is done. None means that no text is left."""
        if not self._ahead or time.time() > self._claimed_until:
            self._claim()
        if not self._ahead:
            return None
        file, (row, sampled) = self.file, self._ahead[0]
        [text], [values] = file.texts([row]), file.table([row]).to_numpy()
        cells = {name: cell for name, cell in zip(file.columns, values, strict=True) if name not in file.text_columns}
        likeliest = file.latest_answers().likeliest(row)
        return Question(row, text, cells, likeliest, sampled, file.decisions.get(row))

    def decide(self, question: Question, labels: Labels) -> None:
        """The decision is on disk when this returns."""
        self.file.note([question.row], [labels], by=self.name, sampled=question.sampled)
        self.skip(question)

    def skip(self, question: Question) -> None:
        self._ahead = [each for each in self._ahead if each[0] != question.row]
        self._behind.append((question.row, question.sampled))

    def back(self) -> None:
        if self._behind:
            self._ahead.insert(0, self._behind.pop())

    def _claim(self) -> None:
        file, review = self.file, Review.of(self.file)
        review.candidates()  # The first call is slow, and mustn't keep other writers waiting.
        with file.store.writing() as connection:
            taken = decisions.claimed_by_others(connection, file.id, self._id)
            taken.update(file.digests[[row for row, _ in self._behind]].tolist())

            def free(rows: Iterator[int]) -> Iterator[int]:
                for row in rows:
                    if (digest := int(file.digests[row])) not in taken:
                        taken.add(digest)
                        yield row

            decided = file.decisions
            waiting = {row: sampled for row, sampled in self._ahead if row not in decided}
            ahead = [(row, waiting[row]) for row in free(iter(waiting))]
            on_purpose, at_random = map(free, review.candidates())
            for place in range(len(ahead), _BATCH):
                sampled = place % _RANDOM_EVERY == _RANDOM_EVERY - 1
                ahead += ((row, sampled) for row in islice(at_random if sampled else on_purpose, 1))
            self._ahead, self._claimed_until = ahead, time.time() + _CLAIM_SECONDS
            claimed = file.digests[[row for row, _ in ahead]].tolist()
            decisions.claim(connection, file.id, self._id, claimed, self._claimed_until)


def is_right(answer: Prediction, decision: Decision) -> bool:
    return decision.labels == (() if answer.outcome == "unknown" else (answer.best_label,))


def _wilson(right: int, count: int) -> tuple[float, float, float]:
    """Return a share with its 95% interval."""
    centre, spread = right + _Z**2 / 2, _Z * math.sqrt(right * (count - right) / count + _Z**2 / 4)
    return right / count, (centre - spread) / (count + _Z**2), (centre + spread) / (count + _Z**2)
