"""The cheap stage: the sentiment of each class of a text, from its clauses and a workspace."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.memory import Memory
from owl_core.model import model_of
from owl_core.results import POLARITIES, Sentiment
from owl_core.sentiment.clauses import Clauses
from owl_core.sentiment.mentions import Adjustment, Mentions, class_directions
from owl_core.utils.arrays import even_pieces
from owl_core.utils.text import as_label_lists, counted, digests
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints, Labels, Progress
from owl_core.workspace import Snapshot
from owl_core.workspace.rows import CheckedSentiments

_MENTIONS_AT_ONCE = 2048
_MOST_TEXTS = 500  # Each process reads the texts that teach once. Further labels still hold for their own texts.
_CERTAIN = np.eye(len(POLARITIES))


class HeldOut(NamedTuple):
    """The checked mentions, each with what the model says when the labels of its text are left out."""

    texts: list[str]
    labels: list[str]
    truth: Ints
    """Positions in `POLARITIES`."""
    probabilities: Floats
    """`mentions × POLARITIES`"""
    picked: Flags
    """Whether the label was given only because the model was wrong. Those are no fair sample."""


class _Fit(NamedTuple):
    checked: CheckedSentiments
    directions: Floats
    adjustment: Adjustment | None
    held_out: HeldOut


# A value must never refer to its key, or the entry would outlive it.
_fits: WeakKeyDictionary[Memory, _Fit] = WeakKeyDictionary()
_last_taught: WeakKeyDictionary[Encoder, Clauses] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class SentimentModel:
    """Gives sentiments with one state of a workspace. It is fitted again only if the classes or the labels change."""

    memory: Memory
    encoder: Encoder
    checked: CheckedSentiments

    @classmethod
    def of(cls, state: Snapshot) -> Self:
        return cls(state.memory, model_of(state).encoder, state.sentiments)

    def read(
        self, texts: Sequence[str], labels: Iterable[Labels | None], progress: Progress | None = None
    ) -> list[dict[str, Sentiment]]:
        """Run both stages, and return the sentiment of each of the texts' `labels`. A text with none isn't read."""
        classes = self.validated_labels(labels, len(texts))
        wanted = [text if own else "" for text, own in zip(texts, classes, strict=True)]
        return self.sentiments(Clauses.of(wanted, self.encoder, progress), classes)

    def validated_labels(self, labels: Iterable[Labels | None], texts: int) -> list[list[str]]:
        """Return a list of classes for each text, or raise an error if the labels don't fit. None means no class."""
        if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable):
            raise OwlError(f"The labels must be a list, not one {type(labels).__name__}. Give one entry for each text.")
        given = [() if each is None else each for each in labels]
        if len(given) != texts:
            raise OwlError(
                f"There are labels for {counted(len(given), 'text')}, not {texts:,}. Give one entry for each."
            )
        lists = zip(given, as_label_lists(given, multi_label=True), strict=True)
        in_order = (dict.fromkeys(each) if isinstance(each, list | tuple) else own for each, own in lists)
        return [[self.memory[label].name for label in own if label] for own in in_order]

    def sentiments(self, clauses: Clauses, labels: Sequence[Sequence[str]]) -> list[dict[str, Sentiment]]:
        """Return the sentiment of each of the classes in `labels`, for each of the texts of `clauses`."""
        found = [dict.fromkeys(own, Sentiment(None)) for own in labels]
        given = self._given(clauses.texts, labels)
        for (row, label), at in given.items():  # They hold even for a text that the model can't read.
            found[row][label] = Sentiment(POLARITIES[at], 1.0, "", True, tuple(_CERTAIN[at].tolist()))
        readable = [(row, label) for row in np.flatnonzero(clauses.counts).tolist() for label in labels[row]]
        for piece in even_pieces(len(readable), _MENTIONS_AT_ONCE) if readable else ():
            some, fit = readable[piece], self._fit
            mentions = self._mentions(clauses, some, fit.directions)
            chances = fit.adjustment.apply(mentions) if fit.adjustment else mentions.probabilities
            truth = np.array([given.get(mention, -1) for mention in some])
            chances[truth >= 0] = _CERTAIN[truth[truth >= 0]]
            best = chances.argmax(axis=1)
            for (row, label), at, own, phrase in zip(some, best, chances.tolist(), mentions.phrases(best), strict=True):
                found[row][label] = Sentiment(POLARITIES[at], own[at], phrase, (row, label) in given, tuple(own))
        return found

    def held_out(self) -> HeldOut:
        """Return the checked mentions that the model learns from, with their cross-validated probabilities."""
        return self._fit.held_out

    def _given(self, texts: Sequence[str], labels: Sequence[Sequence[str]]) -> dict[tuple[int, str], int]:
        """Return the position in `POLARITIES` of each checked mention among these, by its row and class."""
        return {
            (row, label): POLARITIES.index(polarity)
            for row, digest in enumerate(digests(texts).tolist() if self.checked else ())
            if digest in self.checked
            for label, polarity in self.checked[digest].polarities.items()
            if label in labels[row]
        }

    def _mentions(self, clauses: Clauses, pairs: Sequence[tuple[int, str]], directions: Floats) -> Mentions:
        classes = np.array([self.memory.position[label] for _, label in pairs])
        return Mentions.of(clauses.take([row for row, _ in pairs]), classes, directions)

    @lazy
    def _fit(self) -> _Fit:
        fit = _fits.get(self.memory)
        if fit is None or fit.checked != self.checked:
            fit = _fits[self.memory] = self._new_fit(fit.directions if fit else class_directions(self.memory))
        return fit

    def _new_fit(self, directions: Floats) -> _Fit:
        taught = list(self.checked.values())[:_MOST_TEXTS]  # In the order of their digests, these are a fair sample.
        clauses = _read_once([each.text for each in taught], self.encoder)
        pairs = [(row, label) for row in np.flatnonzero(clauses.counts).tolist() for label in taught[row].polarities]
        truth = np.array([POLARITIES.index(taught[row].polarities[label]) for row, label in pairs], np.intp)
        adjustment = Adjustment.fit(self._mentions(clauses, pairs, directions), truth) if pairs else None
        held_out = HeldOut(
            texts=[taught[row].text for row, _ in pairs],
            labels=[label for _, label in pairs],
            truth=truth,
            probabilities=adjustment.held_out if adjustment else _CERTAIN[:0],
            picked=np.array([label in taught[row].picked for row, label in pairs], bool),
        )
        return _Fit(self.checked, directions, adjustment, held_out)


def clear_caches() -> None:
    """Drop the checked texts and their vectors that this process remembers, since one of them may have been erased."""
    _fits.clear()
    _last_taught.clear()


def _read_once(texts: list[str], encoder: Encoder) -> Clauses:
    """Return the clauses of the checked texts. One more label doesn't run the networks on all the others again."""
    if not texts:
        return Clauses.of([], encoder)
    known = _last_taught.get(encoder) or Clauses.of([], encoder)
    both = Clauses.joined([known, Clauses.of(sorted(set(texts).difference(known.texts)), encoder)])
    rows = {text: row for row, text in enumerate(both.texts)}
    clauses = _last_taught[encoder] = both.take([rows[text] for text in texts])
    return clauses
