"""What a workspace works out from its own examples, once for each state of its contents, and scoring with that."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import safetensors.numpy

from owl_core.decision import floods
from owl_core.decision.correction import Blend, Correction
from owl_core.decision.fitting import correction_for
from owl_core.decision.floods import thinned
from owl_core.decision.ridges import VectorRidge, WordRidge
from owl_core.errors import OwlError
from owl_core.matchers import ContextMatcher, Matcher, Scores, prior_shift
from owl_core.memory import Memory, Unlabelled
from owl_core.results import FEW_UNKNOWN
from owl_core.utils.types import Floats, Ints, Tensors

MOST_CLASSES = 300  # With more, each class would have too few examples in the fit for it to gain anything.
_METHOD = b"fit 1"  # Change it with the method, and let a migration delete the stored fits, which are then ignored.
_SEAL_BYTES = 16
_PARTS = {"by_vectors": VectorRidge, "by_words": WordRidge, "blend": Blend}


@dataclass(frozen=True, eq=False)
class Fit:
    surplus: Ints
    """The near copies that the matcher doesn't see."""
    correction: Correction | None

    @classmethod
    def of(cls, memory: Memory, counter_examples: Unlabelled, matcher: Matcher) -> Self:
        """The paper's matcher is left as the paper has it."""
        if not isinstance(matcher, ContextMatcher) or not 0 < len(memory.classes) <= MOST_CLASSES:
            return cls(np.empty((0, 2), np.int64), None)
        surplus = floods.surplus(memory)
        return cls(surplus, correction_for(floods.thinned(memory, surplus), counter_examples, matcher))

    def to_bytes(self) -> bytes:
        tensors: Tensors = {"surplus": self.surplus}
        for name, part in vars(self.correction).items() if self.correction else ():
            tensors |= {f"{name}.{key}": each for key, each in vars(part).items()} if name in _PARTS else {name: part}
        contents = safetensors.numpy.save({name: np.require(array, None, "C") for name, array in tensors.items()})
        return _seal(contents) + contents

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self | None:
        """Return None for one that is damaged, or was made by another method."""
        if stored[:_SEAL_BYTES] != _seal(contents := stored[_SEAL_BYTES:]):
            return None
        tensors = safetensors.numpy.load(contents)

        def take(prefix: str) -> Tensors:
            return {name.removeprefix(prefix): tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}

        surplus = tensors.pop("surplus")
        if not tensors:
            return cls(surplus, None)
        parts: dict[str, Any] = {name: kind(**take(f"{name}.")) for name, kind in _PARTS.items()}
        parts.update(tensors)
        return cls(surplus, Correction(**parts))


def _seal(contents: bytes) -> bytes:
    return hashlib.sha256(_METHOD + contents).digest()[:_SEAL_BYTES]


# Nothing in a value refers to its key, so an entry goes when its memory does.
_fits: WeakKeyDictionary[Memory, dict[tuple[Unlabelled, Matcher], tuple[Fit, Memory | None]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scorer:
    memory: Memory
    """Without floods. Its classes have the positions that they have in the workspace's."""
    counter_examples: Unlabelled
    matcher: Matcher
    fit: Fit

    @classmethod
    def of(cls, memory: Memory, counter_examples: Unlabelled, matcher: Matcher, stored_fit: bytes | None) -> "Scorer":
        key = counter_examples, matcher
        if not (found := _fits.get(memory, {}).get(key)):
            fit = Fit.from_bytes(stored_fit or b"") or Fit.of(memory, counter_examples, matcher)
            found = fit, thinned(memory, fit.surplus) if len(fit.surplus) else None
            _fits[memory] = {key: found}
        return cls(found[1] or memory, counter_examples, matcher, found[0])

    @property
    def overlap(self) -> float:
        return float(self.fit.correction.overlap) if self.fit.correction else 0

    def score(self, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score prepared texts, likeliest class first."""
        if correction := self.fit.correction:
            matched = self.matcher.score(self.memory, texts, queries)
            scores = correction.apply(matched, len(self.memory.classes), texts, queries)
        else:
            scores = self.matcher.score(self.memory, texts, queries, also)
        if np.isnan(scores.log_odds).any():  # Damage can leave statistics that look whole and make no sense.
            raise OwlError("This workspace is damaged: its probabilities are not numbers. Restore it from a copy.")
        return scores.ranked()

    def shift(self, unknown_share: float | None) -> float:
        """Return what a stated share adds to the log-odds. A fit to overlapping classes expects few unknown texts."""
        if unknown_share is None:
            return 0
        alone, fitted = self.matcher.shift(self.memory, unknown_share), prior_shift(FEW_UNKNOWN, unknown_share)
        return alone + self.overlap * (fitted - alone)
