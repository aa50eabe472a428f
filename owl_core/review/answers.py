"""OWL's answers for all the rows of a file, held as arrays so that a long file is quick to show and to store."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import safetensors.numpy

from owl_core.decision.frame import expected_unknown_share
from owl_core.decision.judge import Judge, Ranking
from owl_core.results import LEAST_LISTED
from owl_core.tables.writing import result_table
from owl_core.utils.levels import has_levels
from owl_core.utils.types import Floats, Progress
from owl_core.workspace import Snapshot

TOP = 9  # How many classes are stored for each row. The page Review has a number key for each.
_MOST_GIVEN = 100  # The limit in a multi-label workspace, where a row may need more.

Basis = tuple[int, float | None]


def basis_of(state: Snapshot) -> Basis:
    """Return the parts of a workspace's state on which answers depend, to tell when they are out of date.

    The threshold isn't among them, because it is applied when the answers are read.
    """
    return state.contents_revision, expected_unknown_share(state)


def top_of(judge: Judge) -> int:
    """Return how many classes are stored for each row."""
    return max(TOP, min(len(judge.memory.classes), _MOST_GIVEN)) if judge.multi_label else TOP


@dataclass(frozen=True, eq=False)
class Answers:
    """The likeliest classes of each row, before the threshold and people's decisions are applied."""

    classes: list[str]
    ranking: Ranking
    basis: Basis
    multi_label: bool = False

    @classmethod
    def of(cls, state: Snapshot, texts: Sequence[str], vectors: Floats, progress: Progress | None = None) -> Self:
        """Classify texts by the workspace's contents at one moment."""
        judge = Judge.of(state)
        ranking = judge.rank(texts, vectors, top_of(judge), progress)
        return cls(list(state.memory.position), ranking, basis_of(state), judge.multi_label)

    def to_bytes(self) -> bytes:
        about = np.frombuffer(json.dumps([self.classes, self.basis, self.multi_label]).encode(), np.uint8)
        arrays = map(np.ndarray.astype, self.ranking, ["<i4", "<f4", "<f4", "i1", "<f4"])
        return safetensors.numpy.save(dict(zip(Ranking._fields, arrays, strict=True), about=about))

    @classmethod
    def from_bytes(cls, contents: bytes, rows: int) -> Self | None:
        """Read what `to_bytes` wrote. Return None if it is damaged, since the answers can be worked out again."""
        try:
            arrays = safetensors.numpy.load(contents)
            classes, (revision, share), multi_label = json.loads(arrays.pop("about").tobytes())
            ranking = Ranking(**arrays)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
            return None
        top = max(TOP, ranking.candidates.size // rows)
        fits = [each.shape for each in ranking] == [(rows, top)] * 2 + [(rows,)] * 3
        is_whole = fits and ranking.candidates.max() < len(classes)
        return cls(classes, ranking, (revision, share), multi_label) if is_whole else None

    def can_stand_in(self, state: Snapshot) -> bool:
        """Tell whether these answers may be shown until newer ones are ready. They must name no class that is gone."""
        return state.memory.position.keys() >= set(self.classes)

    def likeliest(self, row: int) -> dict[str, float]:
        """Return a row's likeliest classes with their probabilities."""
        pairs = zip(self.ranking.candidates[row].tolist(), self.ranking.chances[row].tolist(), strict=True)
        return {self.classes[at]: chance for at, chance in pairs if at >= 0}

    def given(self, row: int, threshold: float) -> dict[str, float]:
        """Return a row's classes that are above the threshold, with their probabilities."""
        return {name: chance for name, chance in self.likeliest(row).items() if chance > max(threshold, LEAST_LISTED)}

    def chances_of(self, label: str) -> Floats:
        """Return each row's probability of one class."""
        is_it = np.isin(self.ranking.candidates, [at for at, name in enumerate(self.classes) if name == label])
        return np.asarray((self.ranking.chances * is_it).max(axis=1), np.float64)

    def table(self, threshold: float, decided: Mapping[int, Mapping[str, float]]) -> pd.DataFrame:
        """Return the result columns and `checked`.

        `decided` gives the classes of each checked row, with their probabilities. They replace OWL's answer.
        """
        positions, ranking = {name: at for at, name in enumerate(self.classes)}, self.ranking
        room = (0, 0), (0, max(map(len, decided.values()), default=0))
        candidates, chances = np.pad(ranking.candidates, room, constant_values=-1), np.pad(ranking.chances, room)
        unknown, checked, rows = ranking.unknown.copy(), np.zeros(len(chances), bool), list(decided)
        candidates[rows], chances[rows], unknown[rows], checked[rows] = -1, 0, 0, True
        for row, labels in decided.items():
            for rank, (label, chance) in enumerate(labels.items()):
                candidates[row, rank], chances[row, rank] = positions.setdefault(label, len(positions)), chance
        parent_chances = ranking.parent_chances if has_levels(positions) else None
        table = result_table(list(positions), candidates, chances, unknown, parent_chances, threshold, self.multi_label)
        return table.assign(checked=checked)
