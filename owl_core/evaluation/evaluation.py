"""The result of an evaluation: the answers beside the right labels, and the figures that follow from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from owl_core.decision.explanation import Explanation
from owl_core.errors import OwlError
from owl_core.evaluation.metrics import F1, REJECTED
from owl_core.results import Prediction, unread_in_words, validated_threshold
from owl_core.utils.levels import families, family_of, has_levels
from owl_core.utils.text import counted, folded
from owl_core.utils.types import Flags, Floats, Ints, Labels

_JOINT = re.compile(r"(?<=[^\W_])(?: [-\u2013/] |[-\u2013/.]|[ _]+)(?=[^\W_])")
_POINT_ZERO = re.compile(r"^(-?\d+)\.0+$")
_FINAL_STOP = re.compile(r"(?<=[^\W\d_])[.?!]$")
_BINS = 10
_LABELS_NAMED = 5


@dataclass(frozen=True, slots=True)
class UnknownLabel:
    label: str
    rows: tuple[int, ...]
    """Positions among the evaluated texts, from zero."""
    near: str | None
    """The class whose name differs from this label only in letter case, spacing or punctuation, if any."""


def unknown_labels(labels: Iterable[Iterable[str]], classes: Iterable[str]) -> tuple[UnknownLabel, ...]:
    """List the labels that are no class: misspelled class names first, and then the commonest.

    A label that is equally near to two classes is taken for a misspelling of neither.
    """
    seen, rows, spelled = set(classes), defaultdict[str, list[int]](list), defaultdict[str, list[str]](list)
    for row, some in enumerate(labels):
        for label in some:
            if label not in seen:
                rows[label].append(row)
    for name in seen:
        spelled[_bare(name)].append(name)

    def near(label: str) -> str | None:
        alike = spelled.get(_bare(label), [])
        alike = [name for name in alike if folded(name) == folded(label)] or alike
        return alike[0] if len(alike) == 1 else None

    found = (UnknownLabel(label, tuple(its), near(label)) for label, its in rows.items())
    return tuple(sorted(found, key=lambda each: (each.near is None, -len(each.rows))))


def _bare(label: str) -> str:
    """Reduce a label to a form that ignores letter case, the marks between words, and a whole number's `.0`.

    Other marks still tell labels apart: `C++` and `C#`, `1.1` and `11`, `-1` and `1`.
    """

    def joint(found: re.Match[str]) -> str:
        in_a_number = found.string[found.start() - 1].isdigit() and found.string[found.end()].isdigit()
        return found[0].replace("_", " ") if in_a_number else ""

    return _JOINT.sub(joint, _FINAL_STOP.sub("", _POINT_ZERO.sub(r"\1", folded(label))))


@dataclass(frozen=True, slots=True)
class Mistake:
    text: str
    prediction: Prediction
    labels: tuple[str, ...]
    """Every class that the text should have been given."""

    @property
    def truth(self) -> str | None:
        """The right class, or the first of several. None if the text should have been rejected."""
        return self.labels[0] if self.labels else None

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(label for label in self.labels if label not in self.prediction.labels)

    @property
    def extra(self) -> tuple[str, ...]:
        return tuple(label for label in self.prediction.labels if label not in self.labels)

    @property
    def probability(self) -> float:
        """The probability of the likeliest extra label, or else of the least likely missing one."""
        listed = dict([(self.prediction.best_label, self.prediction.probability), *self.prediction.others])
        return listed[self.extra[0]] if self.extra else min(listed.get(label, 0.0) for label in self.missing)


@dataclass(frozen=True, slots=True)
class _Offers:
    """Every class that some threshold would give a text, as flat arrays. Classes go by their numbers."""

    rows: Ints
    """The position of the text. Its likeliest class comes first."""
    classes: Ints
    chances: Floats
    right: Flags
    """Whether the text really has the class."""
    held: list[tuple[str, ...]]
    """For each text, those of its right labels that are classes."""
    truth: Ints
    """For each text, the first of those, or `REJECTED`."""

    @classmethod
    def of(cls, classes: Sequence[str], labels: Sequence[Labels], predictions: Sequence[Prediction]) -> Self:
        number: dict[str | None, int] = {label: position for position, label in enumerate(classes)}
        held = [tuple(label for label in _listed(each) if label in number) for each in labels]
        offers = [
            (row, number.get(label, REJECTED), chance, label in own)
            for row, (answer, own) in enumerate(zip(predictions, held, strict=True))
            for label, chance in [(answer.best_label, answer.probability), *answer.others]
        ]
        rows, numbers, chances, right = map(np.array, zip(*offers, strict=True))
        return cls(rows, numbers, chances, right, held, np.array([number[own[0]] if own else REJECTED for own in held]))

    @property
    def is_likeliest(self) -> Flags:
        return np.diff(self.rows, prepend=-1) > 0


@dataclass(frozen=True, slots=True)
class ClassFigures:
    """How one class fares. A label of None stands for no class, where the right answer is a rejection."""

    label: str | None
    texts: int
    """How many should get this answer."""
    given: int
    """How many got it."""
    right: int

    @property
    def precision(self) -> float | None:
        return self.right / self.given if self.given else None

    @property
    def recall(self) -> float | None:
        return self.right / self.texts if self.texts else None

    @property
    def f1(self) -> float | None:
        """The class's F1 in percent. A class without texts has none, and is left out of the macro F1."""
        return 200 * self.right / (self.texts + self.given) if self.texts else None


@dataclass(frozen=True)
class Evaluation:
    """A workspace's answers to texts whose classes are known, and the figures that follow from them.

    Shares run from 0 to 1, and are None where there is nothing to take a share of. F1 is in percent.
    """

    classes: Sequence[str]
    """The workspace's classes. Every other label counts as unknown."""
    texts: Sequence[str]
    labels: Sequence[Labels]
    """The right label of each text. A `MultiLabelEvaluation` has a list for each."""
    predictions: Sequence[Prediction]
    threshold: float
    remarks: tuple[str, ...] = ()
    """Notes from whoever made the evaluation. `notes` adds those that follow from the labels and predictions."""
    explain_as_new: Callable[[str], Explanation] | None = field(default=None, compare=False, repr=False)
    """Explains a text as if it weren't stored. It is set only when the texts are the workspace's own examples."""
    lines: Sequence[int] | None = field(default=None, repr=False)
    """Where each text is in its file, if they came from one."""
    line_unit: str = "row"
    revision: int | None = field(default=None, compare=False)
    """The revision of the workspace that gave the answers."""
    multi_label: ClassVar[bool] = False

    def at(self, threshold: float) -> Self:
        """Return the evaluation at another threshold. No text is classified again."""
        moved = replace(self, threshold=validated_threshold(threshold))
        vars(moved)["_offers"] = self._offers  # No threshold changes them.
        return moved

    def merged(self, labels: Mapping[str, str] | None = None) -> Self:
        """Count each of these labels as its class, by default the `near_misses`. The workspace stays as it is."""
        labels = self.near_misses if labels is None else labels
        if missing := sorted(set(labels.values()).difference(self.classes)):
            raise OwlError(f"There is no class “{missing[0]}” to count a label as. Name one of the evaluated classes.")
        if not labels:
            return self
        remark = f"Counted {_pairs(labels, 'as')}. The workspace is unchanged."
        return replace(self, labels=self._renamed(labels), remarks=(*self.remarks, remark))

    def rolled_up(self) -> Self:
        """Count the classes under one parent as one. A text that is unsure only between them is then accepted."""
        return replace(
            self,
            classes=list(families(self.classes)),
            labels=self._renamed({label: family_of(label) for label in self.classes}),
            predictions=list(map(_rolled_up, self.predictions)),
        )

    def distinct(self) -> Self:
        """Leave out the rows that repeat both the text and the labels of an earlier one."""
        first: dict[tuple[str, ...], int] = {}
        for row, (text, labels) in enumerate(zip(self.texts, self.labels, strict=True)):
            first.setdefault((text, *_listed(labels)), row)
        return replace(
            self,
            texts=[self.texts[row] for row in first.values()],
            labels=[self.labels[row] for row in first.values()],
            predictions=[self.predictions[row] for row in first.values()],
            lines=self.lines and [self.lines[row] for row in first.values()],
        )

    def _renamed(self, names: Mapping[str, str]) -> list[Labels]:
        return [
            names.get(each, each) if isinstance(each, str) else sorted({names.get(label, label) for label in each})
            for each in self.labels
        ]

    @property
    def has_levels(self) -> bool:
        return has_levels(self.classes)

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about anything in the rows that could make the figures misleading."""
        unread = Counter(each.needs_encoder for each in self.predictions if each.needs_encoder)
        notes = [*self.remarks, *(unread_in_words(count, encoder) for encoder, count in unread.items())]
        if near := self.near_misses:
            rows = sum(len(each.rows) for each in self.unknown_labels if each.near)
            notes.append(
                "Counted as unknown, though the label differs from a class only in letter case, spacing, "
                f"punctuation or a “.0”: {counted(rows, 'text')}, with {_pairs(near, 'for')}."
            )
        elif self.unknown == len(self.texts) and not self.is_on_examples:
            notes.append("No label is the name of one of your classes, so every text is unknown. Check the column.")
        if not self.unknown:
            reason = "No class is hidden" if self.is_on_examples else "Every text has one of your classes"
            notes.append(f"{reason}, so nothing here shows how well unknown texts are rejected.")
        return tuple(notes)

    @property
    def is_on_examples(self) -> bool:
        return self.explain_as_new is not None

    @cached_property
    def unknown_labels(self) -> tuple[UnknownLabel, ...]:
        """The given labels that are no class, with their rows. Classes that were hidden on purpose aren't listed."""
        return () if self.is_on_examples else unknown_labels(map(_listed, self.labels), self.classes)

    @property
    def near_misses(self) -> dict[str, str]:
        """The class for each label that differs from it only in letter case, spacing, punctuation or a `.0`."""
        return {each.label: each.near for each in self.unknown_labels if each.near}

    @cached_property
    def by_class(self) -> tuple[ClassFigures, ...]:
        """Every class in the order of `classes`, and last the texts with no class."""
        offers, number = self._offers, {label: at for at, label in enumerate(self.classes)}
        true = np.array([number[label] for held in offers.held for label in held], int)
        given = offers.chances > self.threshold
        answers = true, offers.classes[given], offers.classes[given & offers.right]
        counts = (np.bincount(each, minlength=len(self.classes)).tolist() for each in answers)
        unknown, rejected = offers.truth == REJECTED, self._predicted == REJECTED
        no_class = ClassFigures(None, int(unknown.sum()), int(rejected.sum()), int((unknown & rejected).sum()))
        return *map(ClassFigures, self.classes, *counts), no_class

    @property
    def unknown(self) -> int:
        """The number of texts that should be rejected."""
        return self.by_class[-1].texts

    @property
    def averaged(self) -> tuple[ClassFigures, ...]:
        """The classes that `f1` is a mean of: those that have texts, with rejection as one more."""
        return tuple(each for each in self.by_class if each.texts)

    @property
    def f1(self) -> F1:
        """The weighted and the macro F1."""
        scores, texts = np.array([(each.f1, each.texts) for each in self.averaged] or [(0, 1)]).T
        return F1(float(np.average(scores, weights=texts)), float(scores.mean()))

    @property
    def micro_f1(self) -> float:
        """The F1 in which every label counts equally, whichever class it belongs to."""
        classes = self.by_class[:-1]
        return 200 * sum(each.right for each in classes) / max(1, sum(each.texts + each.given for each in classes))

    @property
    def rejection_precision(self) -> float | None:
        """Of the rejected texts, the share that had no class."""
        return self.by_class[-1].precision

    @property
    def rejection_recall(self) -> float | None:
        """Of the texts that had no class, the share that were rejected."""
        return self.by_class[-1].recall

    @property
    def coverage(self) -> float:
        """The share of all texts that were accepted."""
        return float(np.mean(self._predicted != REJECTED))

    @property
    def errors(self) -> float | None:
        """Of the labels that were given, the share that are wrong."""
        is_wrong = ~self._offers.right[self._offers.chances > self.threshold]
        return float(is_wrong.mean()) if len(is_wrong) else None

    @property
    def mistakes(self) -> list[Mistake]:
        """The wrong answers: first the wrong classes that were given most surely, then the clearest rejections."""
        offers, given = self._offers, self._offers.chances > self.threshold
        is_wrong = np.bincount(offers.rows, given & offers.right) < np.array(list(map(len, offers.held)))
        is_wrong[offers.rows[given & ~offers.right]] = True
        answers = (
            Mistake(self.texts[row], self.predictions[row].at(self.threshold), offers.held[row])
            for row in np.flatnonzero(is_wrong).tolist()
        )
        found = (each for each in answers if each.missing or each.extra)
        return sorted(found, key=lambda each: (not each.extra, -abs(self._chance_of(each) - self.threshold)))

    def _chance_of(self, mistake: Mistake) -> float:
        """Return the probability that was on the wrong side of the threshold."""
        return mistake.prediction.probability

    def confusion(self) -> dict[tuple[str | None, str | None], int]:
        """Count each pair of true and predicted class that occurs. None is unknown, or rejected."""
        counts = Counter(zip(self._offers.truth.tolist(), self._predicted.tolist(), strict=True))
        names: dict[int, str | None] = {REJECTED: None, **dict(enumerate(self.classes))}
        return {(names[true], names[given]): count for (true, given), count in counts.items()}

    def reliability(self) -> pd.DataFrame:
        """For each tenth of probability that has texts: their mean `probability`, the share `right`, and `texts`."""
        rows = pd.DataFrame({"probability": self._offers.chances, "right": self._offers.right, "texts": 1})
        bins = np.minimum(self._offers.chances * _BINS, _BINS - 1).astype(int)
        return rows.groupby(bins).agg({"probability": "mean", "right": "mean", "texts": "sum"}).reset_index(drop=True)

    def trade_off(self) -> pd.DataFrame:
        """Return `coverage` and `errors` at each `threshold` from 0.01 to 0.99 that accepts anything."""
        thresholds, order = np.arange(1, 100) / 100, np.argsort(-self._offers.chances)
        accepted = np.searchsorted(np.sort(-self._offers.chances[self._offers.is_likeliest]), -thresholds)
        given = np.searchsorted(-self._offers.chances[order], -thresholds)
        wrong = np.concatenate([[0], np.cumsum(~self._offers.right[order])])[given]
        table = {
            "threshold": thresholds,
            "coverage": accepted / len(self.texts),
            "errors": wrong / np.maximum(given, 1),
        }
        return pd.DataFrame(table)[accepted > 0]

    @cached_property
    def _offers(self) -> _Offers:
        return _Offers.of(self.classes, self.labels, self.predictions)

    @cached_property
    def _predicted(self) -> Ints:
        """Each text's likeliest class, or `REJECTED`."""
        offers = self._offers
        return np.where(offers.chances > self.threshold, offers.classes, REJECTED)[offers.is_likeliest]


class MultiLabelEvaluation(Evaluation):
    """The evaluation of a workspace in which a text may have several classes. Each label is right or wrong alone."""

    multi_label = True

    @property
    def averaged(self) -> tuple[ClassFigures, ...]:
        """Rejection is no class here, since a text that should have been rejected counts against its labels."""
        return tuple(each for each in super().averaged if each.label is not None)

    def _chance_of(self, mistake: Mistake) -> float:
        return mistake.probability

    def confusion(self) -> dict[tuple[str | None, str | None], int]:
        raise OwlError("Texts with several classes have no confusion matrix. See `by_class` and `mistakes`.")


def _rolled_up(answer: Prediction) -> Prediction:
    """Turn an answer into one among the top-level classes. A further parent is as likely as its likeliest class."""
    top, others = answer.rolled_up(), dict[str, float]()
    for label, chance in answer.others:
        if family_of(label) != top.best_label:
            others.setdefault(family_of(label), chance)
    return replace(top, others=tuple(others.items()))


def _pairs(labels: Mapping[str, str], word: str) -> str:
    named = ", ".join(f"“{label}” {word} “{name}”" for label, name in list(labels.items())[:_LABELS_NAMED])
    return named + (f" and {len(labels) - _LABELS_NAMED:,} more" if len(labels) > _LABELS_NAMED else "")


def _listed(labels: Labels) -> Sequence[str]:
    return [labels] if isinstance(labels, str) else labels
