"""Labelled texts to experiment on."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from owl_core.experiments.splits import FEWEST_EXAMPLES
from owl_core.utils.text import canonical, digests, is_blank


@dataclass(frozen=True)
class Dataset:
    name: str
    texts: Sequence[str]
    labels: Sequence[str]

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        """The classes that are large enough, each with its distinct texts, shuffled by their hashes."""
        found: dict[str, set[str]] = defaultdict(set)
        for text, label in zip(self.texts, self.labels, strict=True):
            if not is_blank(text) and not is_blank(label):
                found[label].add(canonical(text))
        large = {label: list(found[label]) for label in sorted(found) if len(found[label]) >= FEWEST_EXAMPLES}
        return {label: [texts[row] for row in np.argsort(digests(texts))] for label, texts in large.items()}

    @property
    def too_small(self) -> list[str]:
        """The classes that are left out for having too few examples."""
        return sorted(label for label in set(self.labels) - set(self.classes) if not is_blank(label))

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.classes).encode()).hexdigest()

    def rows(self, classes: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the texts and labels of some classes."""
        chosen = [(text, label) for label in classes for text in self.classes[label]]
        return [text for text, _ in chosen], [label for _, label in chosen]
