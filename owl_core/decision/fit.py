"""Everything that a workspace works out from its own examples, once for each state of its contents."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import safetensors.numpy

from owl_core.decision import floods
from owl_core.decision.correction import Blend, Correction
from owl_core.decision.fitting import correction_for
from owl_core.decision.ridges import VectorRidge, WordRidge
from owl_core.matchers import ContextMatcher, Matcher
from owl_core.memory import Memory, Pile
from owl_core.utils.types import Ints, Tensors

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
    def of(cls, memory: Memory, counter_examples: Pile, matcher: Matcher) -> Self:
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
