"""What a workspace works out from its own examples, once for each state of its contents, and scoring with that."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import safetensors.numpy

from owl_core.decision import multi_label, near_copies
from owl_core.decision.multi_label import MultiLabelFit, multi_label_fit
from owl_core.decision.ridges import VectorRidge, WordRidge
from owl_core.decision.single_label import Blend, Correction, correction_for
from owl_core.errors import OwlError
from owl_core.matchers import ContextMatcher, Matcher, Scores, prior_shift
from owl_core.memory import Checks, Memory, StoredTexts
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
    correction: Correction | MultiLabelFit | None

    @classmethod
    def of(cls, memory: Memory, counter_examples: StoredTexts, matcher: Matcher, checks: Checks | None) -> Self:
        """The paper's matcher is left as the paper has it."""
        none = np.empty((0, 2), np.int64)
        if not isinstance(matcher, ContextMatcher) or not 0 < len(memory.classes) <= MOST_CLASSES:
            return cls(none, None)
        if checks:
            return cls(none, multi_label_fit(memory, counter_examples, checks))
        surplus = near_copies.surplus(memory)
        return cls(surplus, correction_for(near_copies.thinned(memory, surplus), counter_examples, matcher))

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
        if "holds" in tensors:
            return cls(surplus, MultiLabelFit(**tensors))
        parts: dict[str, Any] = {name: kind(**take(f"{name}.")) for name, kind in _PARTS.items()}
        parts.update(tensors)
        return cls(surplus, Correction(**parts))


def _seal(contents: bytes) -> bytes:
    return hashlib.sha256(_METHOD + contents).digest()[:_SEAL_BYTES]


# Nothing in a value refers to its key, so an entry goes when its memory does.
_fits: WeakKeyDictionary[Memory, dict[object, tuple[Fit, Memory | None]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scorer:
    memory: Memory
    """Without floods. Its classes have the positions that they have in the workspace's."""
    counter_examples: StoredTexts
    matcher: Matcher
    fit: Fit
    multi_label: bool

    @classmethod
    def of(
        cls,
        memory: Memory,
        counter_examples: StoredTexts,
        matcher: Matcher,
        checks: Checks | None,
        stored: bytes | None,
    ) -> Self:
        key = counter_examples, matcher, checks
        if not (found := _fits.get(memory, {}).get(key)):
            fit = Fit.from_bytes(stored or b"") or Fit.of(memory, counter_examples, matcher, checks)
            found = fit, near_copies.thinned(memory, fit.surplus) if len(fit.surplus) else None
            _fits[memory] = {key: found}
        return cls(found[1] or memory, counter_examples, matcher, found[0], checks is not None)

    @property
    def overlap(self) -> float:
        return float(self.fit.correction.overlap) if self.fit.correction else 0

    @property
    def reads_clauses(self) -> bool:
        """The matcher looks for one subject in a text. So does a fit, unless its examples have shown it otherwise."""
        fit = self.fit.correction
        return self.multi_label and not (isinstance(fit, MultiLabelFit) and fit.knows_mixtures)

    def score(self, texts: Sequence[str], queries: Floats, also: Sequence[int] = ()) -> Scores:
        """Score prepared texts, likeliest class first."""
        correction, classes = self.fit.correction, len(self.memory.classes)
        scores = self.matcher.score(self.memory, texts, queries, () if correction else also)
        if isinstance(correction, Correction):
            scores = correction.apply(scores, classes, texts, queries)
        elif self.multi_label and isinstance(self.matcher, ContextMatcher):  # The paper's judges each class alone.
            logits = multi_label.matcher_logits(scores, classes)
            scores = multi_label.as_scores(*correction.logits(logits, texts, queries) if correction else (logits, 1))
        if np.isnan(scores.log_odds).any():  # Damage can leave statistics that look whole and make no sense.
            raise OwlError("This workspace is damaged: its probabilities are not numbers. Restore it from a copy.")
        return scores.ranked()

    def shift(self, unknown_share: float | None) -> float:
        """Return what a stated share adds to the log-odds. A fit to overlapping classes expects few unknown texts."""
        if unknown_share is None:
            return 0
        alone, fitted = self.matcher.shift(self.memory, unknown_share), prior_shift(FEW_UNKNOWN, unknown_share)
        return alone + self.overlap * (fitted - alone)
