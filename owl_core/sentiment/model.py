"""The cheap stage: the sentiment of each class of a text, from its clauses and a workspace."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder
from owl_core.errors import OwlError
from owl_core.memory import Memory
from owl_core.model import model_of
from owl_core.results import POLARITIES, Polarity, Sentiment
from owl_core.sentiment.adjustment import Adjustment
from owl_core.sentiment.clauses import Clauses
from owl_core.sentiment.mentions import Mentions, class_directions
from owl_core.utils.arrays import even_pieces
from owl_core.utils.text import as_label_lists, counted, digests
from owl_core.utils.threads import lazy
from owl_core.utils.types import Flags, Floats, Ints, Labels
from owl_core.workspace import Snapshot

_MENTIONS_AT_ONCE = 2048
_MOST_LABELS = 2000  # The fit is cubic in these. Further labels still hold for their own texts.


class HeldOut(NamedTuple):
    """The checked mentions, each with what the model says when the labels of its text are left out."""

    texts: list[str]
    labels: list[str]
    truth: Ints
    """Positions in `POLARITIES`."""
    probabilities: Floats
    """`mentions × POLARITIES`"""
    picked: Flags
    """Whether somebody chose to give the label, usually because the model was wrong. Those are no fair sample."""


@dataclass(frozen=True, eq=False)
class SentimentModel:
    """Gives sentiments with one state of a workspace."""

    memory: Memory
    encoder: Encoder
    checked: Mapping[tuple[str, str], Polarity]
    """The polarities that people gave, by text and class."""
    picked: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, state: Snapshot) -> "SentimentModel":
        """Return the model of a snapshot. It is fitted again only if the classes or the checked sentiments differ."""
        return cls(state.memory, model_of(state).encoder, {})

    def validated_labels(self, labels: Iterable[Labels], texts: int) -> list[list[str]]:
        """Return a list of classes for each text, or raise an error if the labels don't fit. None means no class."""
        if isinstance(labels, Iterable) and not isinstance(labels, str | bytes | set | frozenset):
            labels = [() if each is None else each for each in labels]
        lists = as_label_lists(labels, multi_label=True)
        if len(lists) != texts:
            raise OwlError(
                f"There are labels for {counted(len(lists), 'text')}, not {texts:,}. Give a class or a list for each."
            )
        in_order = [given if isinstance(given, list | tuple) else own for given, own in zip(labels, lists, strict=True)]
        return [[self.memory[str(label)].name for label in dict.fromkeys(own) if label != ""] for own in in_order]

    def sentiments(self, clauses: Clauses, labels: Sequence[Sequence[str]]) -> list[dict[str, Sentiment]]:
        """Return the sentiment of each of the classes in `labels`, for each of the texts of `clauses`."""
        found = [dict.fromkeys(own, Sentiment(None)) for own in labels]
        hashes = digests(clauses.texts).tolist()
        given = {
            (row, label): self._given[hashes[row], label]
            for row, own in enumerate(labels)
            for label in own
            if (hashes[row], label) in self._given
        }
        for (row, label), polarity in given.items():  # They hold even for a text that the model can't read.
            found[row][label] = Sentiment(POLARITIES[polarity], 1.0, "", True, tuple(_CERTAIN[polarity].tolist()))
        readable = [(row, label) for row in np.flatnonzero(clauses.counts).tolist() for label in labels[row]]
        for piece in even_pieces(len(readable), _MENTIONS_AT_ONCE) if readable else ():
            some = readable[piece]
            mentions = self._mentions(clauses, some)
            chances = self._adjustment.apply(mentions) if self._adjustment else mentions.probabilities
            truth = np.array([given.get(mention, -1) for mention in some])
            chances[truth >= 0] = _CERTAIN[truth[truth >= 0]]
            best = chances.argmax(axis=1)
            for (row, label), at, own, phrase in zip(some, best, chances.tolist(), mentions.phrases(best), strict=True):
                found[row][label] = Sentiment(POLARITIES[at], own[at], phrase, (row, label) in given, tuple(own))
        return found

    def held_out(self) -> HeldOut:
        """Return the checked mentions that the model learns from, with their cross-validated probabilities."""
        pairs = self._taught[0]
        truth = np.array([POLARITIES.index(self.checked[pair]) for pair in pairs], np.intp)
        chances = self._adjustment.held_out if self._adjustment else np.empty((0, len(POLARITIES)))
        picked = np.array([pair in self.picked for pair in pairs], bool)
        return HeldOut([text for text, _ in pairs], [label for _, label in pairs], truth, chances, picked)

    def _mentions(self, clauses: Clauses, pairs: Sequence[tuple[int, str]]) -> Mentions:
        classes = np.array([self.memory.position[label] for _, label in pairs])
        return Mentions.of(clauses.take([row for row, _ in pairs]), classes, self._directions)

    @lazy
    def _directions(self) -> Floats:
        return class_directions(self.memory)

    @lazy
    def _given(self) -> dict[tuple[int, str], int]:
        """The position of each checked polarity, by its text's digest and its class."""
        hashes, labels = digests(text for text, _ in self.checked).tolist(), [label for _, label in self.checked]
        return dict(zip(zip(hashes, labels, strict=True), map(POLARITIES.index, self.checked.values()), strict=True))

    @lazy
    def _taught(self) -> tuple[list[tuple[str, str]], Clauses]:
        """The checked mentions that teach, and their clauses. Sorted by digest, the first of them are a fair sample."""
        pairs = [pair for _, pair in sorted(zip(self._given, self.checked, strict=True))][:_MOST_LABELS]
        parts = {pair: part for pair in pairs if (part := _clauses_of(pair[0], self.encoder)).counts[0]}
        return list(parts), Clauses.joined(list(parts.values()) or [Clauses.of([], self.encoder)])

    @lazy
    def _adjustment(self) -> Adjustment | None:
        pairs, clauses = self._taught
        if not pairs:
            return None
        mentions = self._mentions(clauses, [(row, label) for row, (_, label) in enumerate(pairs)])
        return Adjustment.fit(mentions, np.array([POLARITIES.index(self.checked[pair]) for pair in pairs]))


_CERTAIN = np.eye(len(POLARITIES))


@lru_cache(2 * _MOST_LABELS)
def _clauses_of(text: str, encoder: Encoder) -> Clauses:
    """Read a checked text once, so that one more label doesn't run the networks on all the others again."""
    return Clauses.of([text], encoder)
