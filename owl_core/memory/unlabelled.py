"""Stored texts that have no class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from owl_core.memory.neighbours import Cloud
from owl_core.preparation import prepare
from owl_core.utils.lazy import lazy
from owl_core.utils.types import Floats, Ints

PileName = Literal["inbox", "counter_examples"]


@dataclass(frozen=True, eq=False)
class Pile:
    """The inbox or the counter-examples at one moment, oldest first."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    texts: Sequence[str] = ()
    digests: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    known_prepared: Sequence[str] | None = None

    @lazy
    def prepared(self) -> Sequence[str]:
        """What the encoder read of each text."""
        return list(map(prepare, self.texts)) if self.known_prepared is None else self.known_prepared

    @lazy
    def cloud(self) -> Cloud:
        return Cloud(self.vectors)
