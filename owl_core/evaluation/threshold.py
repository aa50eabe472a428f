"""Choosing a threshold by how often the accepted texts should be right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.held_out import HeldOut, hold_out
from owl_core.results import LEAST_LISTED
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Floats, Progress

NEXT_TO_NOTHING = 0.9999  # As a threshold, it lets little but the stored examples pass.
_RISK = 0.2  # The accepted risk that no threshold is as precise as promised.
ENOUGH_COUNTER_EXAMPLES = 20  # With fewer, nothing shows what the texts of no class are given.
_FEWEST_ACCEPTED, _ENOUGH_TESTED = 20, 5000
_FEWEST_TO_NAME = 10  # A class's precision on fewer accepted texts is mostly chance.
_MOST_NAMED = 3


class RecentRows(NamedTuple):
    """A random sample of a kept file's rows, which shows what the texts to come are like."""

    file: str
    texts: Sequence[str]
    vectors: Floats


@dataclass(frozen=True, slots=True)
class ClassPrecision:
    """How many of the tested texts a threshold accepts as one class, and how many of those really have it."""

    label: str
    accepted: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / self.accepted

    @property
    def in_words(self) -> str:
        return f"{self.precision:.0%} ({self.right:,} of {self.accepted:,})"


@dataclass(frozen=True, slots=True)
class Target:
    """The lowest threshold at which a given share of the accepted texts should be right."""

    precision: float
    threshold: float
    coverage: float
    """The share of new texts that the threshold should accept, if they are like those of `file` or the examples."""
    supported: bool
    """False if the examples show no such threshold. `threshold` then accepts next to nothing."""
    tested: int
    counter_examples: int
    """Those among the tested texts."""
    multi_label: bool = False
    """If true, the precision counts each given label, and not each accepted text."""
    by_class: tuple[ClassPrecision, ...] = ()
    """The classes that the threshold gives to tested texts, least precise first. Those with few texts come last."""
    file: str | None = None
    """The kept file on which the coverage was measured, if any."""

    @property
    def summary(self) -> str:
        wanted = f"{100 * self.precision:g}% right"
        if not self.supported:
            return (
                f"Your examples can't support a promise of {wanted}: no threshold was surely that good on the "
                f"{counted(self.tested, 'text')} that could be tested. Ask for less, or add and correct examples."
            )
        is_tried = self.counter_examples >= ENOUGH_COUNTER_EXAMPLES
        strays = "" if is_tried else " Texts of no class would lower that: add some as counter-examples."
        like = "your examples" if self.file is None else f"those in “{self.file}”"
        return (
            f"At a threshold of {self.threshold:.1%}, about {self.coverage:.0%} of texts like {like} are accepted, and "
            f"{'their labels' if self.multi_label else 'those'} should be at least {wanted}.{self._shortfall}{strays}"
        )

    @property
    def _shortfall(self) -> str:
        tried = (each for each in self.by_class if each.accepted >= _FEWEST_TO_NAME)
        if not (short := [each for each in tried if round(each.precision, 2) < self.precision]):
            return ""
        named = ", ".join(f"“{each.label}” has {each.precision:.0%}" for each in short[:_MOST_NAMED])
        if more := len(short[_MOST_NAMED:]):
            named += f", and {more:,} more {'class falls' if more == 1 else 'classes fall'} short"
        return f" That is over all classes together. Alone, {named}."


@dataclass(frozen=True)
class PrecisionCurve:
    """The answers that the stored texts get when held out, surest first. They give the precision at any threshold.

    Texts that were picked for labelling, such as corrections, teach the judge but aren't among the answers.
    """

    probabilities: Floats
    right: Floats
    counter_examples: int
    likeliest: Floats | None = None
    """In a multi-label workspace, each text's highest probability. The arrays above then have a row for each label."""
    labels: Sequence[str] = field(default=(), repr=False)
    """The class of each answer."""
    file: str | None = None
    in_file: Floats | None = None
    """The highest probability of each sampled row of that kept file."""

    @classmethod
    def of(cls, judge: Judge, progress: Progress | None = None, recent: RecentRows | None = None) -> Self:
        judge.require_classes()
        tested = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress)
        found = tested.representative
        candidates, chances, offered = found.answers.candidates, found.answers.chances, found.offered()
        right = np.take_along_axis(found.holds, candidates, axis=1)[offered].astype(float)
        order = np.argsort(-chances[offered], kind="stable")
        return cls(
            chances[offered][order],
            right[order],
            found.counter_examples,
            (chances * offered).max(axis=1) if found.multi_label else None,
            [found.classes[at] for at in candidates[offered][order].tolist()],
            recent.file if recent else None,
            _likeliest_as_new(judge, recent, tested) if recent else None,
        )

    def target(self, precision: float) -> Target:
        from scipy.special import betaincinv

        if not isinstance(precision, Real) or not 0 < precision < 1:
            raise OwlError(f"The precision must be a number between 0 and 1, such as 0.9. It can't be {precision!r}.")
        multi_label = self.likeliest is not None
        of_texts = self.probabilities if self.likeliest is None else self.likeliest
        floor = max(0.001, LEAST_LISTED * multi_label) if self.counter_examples >= ENOUGH_COUNTER_EXAMPLES else 0.5
        tested, thresholds = len(of_texts), np.arange(round(1000 * floor), 1000) / 1000
        accepted = np.searchsorted(-self.probabilities, -thresholds)
        right = np.append(0, np.cumsum(self.right))[accepted]
        surely, probably = (betaincinv(1 + right, 1 + accepted - right, level) >= precision for level in (_RISK, 0.5))
        if not (surely & (accepted >= _FEWEST_ACCEPTED)).any():
            return Target(precision, NEXT_TO_NOTHING, 0, False, tested, self.counter_examples, multi_label)
        # No further margin is needed: a held-out text is judged by fewer examples than a new one, and repeats none.
        lowest = probably.argmax()
        threshold, to_come = float(thresholds[lowest]), of_texts if self.in_file is None else self.in_file
        figures = float(np.mean(to_come > threshold)), True, tested, self.counter_examples, multi_label
        return Target(precision, threshold, *figures, self._by_class(int(accepted[lowest])), self.file)

    def _by_class(self, accepted: int) -> tuple[ClassPrecision, ...]:
        """Return each class's precision among so many of the surest answers."""
        labels = self.labels[:accepted]
        right = Counter(compress(labels, self.right))
        found = (ClassPrecision(label, count, right[label]) for label, count in Counter(labels).items())
        return tuple(sorted(found, key=lambda each: (each.accepted < _FEWEST_TO_NAME, each.precision, each.label)))


def _likeliest_as_new(judge: Judge, rows: RecentRows, tested: HeldOut) -> Floats:
    """Return the highest probability that each row would get as a new text.

    A row that has been labelled is certain only for that reason, so it gets its held-out answer. A text that the file
    repeats will come again, and stays certain.
    """
    likeliest, hashes = judge.rank(rows.texts, rows.vectors, 1).chances[:, 0], digests(rows.texts)
    _, copy_of, copies = np.unique(hashes, return_inverse=True, return_counts=True)
    labelled = np.flatnonzero(judge.is_checked(hashes) & (copies[copy_of] == 1))
    _, _, answered = np.intersect1d(hashes[labelled], digests(tested.texts), return_indices=True)
    if len(answered):  # A large workspace is tested on a sample, which stands for the labelled rows outside it.
        likeliest[labelled] = np.resize(tested.answers.chances[answered, 0], len(labelled))
    return likeliest
