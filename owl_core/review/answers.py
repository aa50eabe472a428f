"""A whole file's answers as arrays, so that no page loops over its rows. People's decisions are laid over them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import safetensors.numpy

from owl_core.decision.judge import Ranking
from owl_core.results import OUTCOMES, Decision
from owl_core.utils.levels import has_levels, parent_of
from owl_core.workspace import Snapshot

TOP = 9  # classes for each row: one for each number key

Basis = tuple[int, float | None]


def basis_of(state: Snapshot) -> Basis:
    """Return what answers follow from. The threshold isn't part of it, since it is applied when they are read."""
    return state.contents_revision, state.settings.unknown_share


@dataclass(frozen=True, eq=False)
class Answers:
    classes: list[str]
    ranking: Ranking
    basis: Basis

    def to_bytes(self) -> bytes:
        about = np.frombuffer(json.dumps([self.classes, self.basis]).encode(), np.uint8)
        arrays = map(np.ndarray.astype, self.ranking, ["<i4", "<f4", "<f4", "i1", "<f4"])
        return safetensors.numpy.save(dict(zip(Ranking._fields, arrays, strict=True), about=about))

    @classmethod
    def from_bytes(cls, contents: bytes, rows: int) -> Self | None:
        """Return None for any that are damaged. They can be worked out again."""
        try:
            arrays = safetensors.numpy.load(contents)
            classes, (revision, share) = json.loads(arrays.pop("about").tobytes())
            ranking = Ranking(**arrays)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
            return None
        fits = [each.shape for each in ranking] == [(rows, TOP)] * 2 + [(rows,)] * 3
        return cls(classes, ranking, (revision, share)) if fits and ranking.candidates.max() < len(classes) else None

    def likeliest(self, row: int) -> dict[str, float]:
        """Return a row's likeliest classes with their probabilities."""
        pairs = zip(self.ranking.candidates[row].tolist(), self.ranking.chances[row].tolist(), strict=True)
        return {self.classes[at]: chance for at, chance in pairs if at >= 0}

    def table(self, threshold: float, decisions: Mapping[int, Decision]) -> pd.DataFrame:
        """Return the result columns and `checked`. Names are categories."""
        names = {name: at for at, name in enumerate(self.classes)}
        best, chances = self.ranking.candidates[:, 0].copy(), self.ranking.chances[:, 0].astype(np.float64)
        is_unknown, checked = self.ranking.unknown >= 0.5, np.zeros(len(best), bool)
        rows = list(decisions)
        best[rows] = [
            names.setdefault(each.labels[0], len(names)) if each.labels else -1 for each in decisions.values()
        ]
        chances[rows], is_unknown[rows], checked[rows] = best[rows] >= 0, best[rows] < 0, True
        rejected, classes = chances <= threshold, pd.Index(list(names), dtype="str")
        columns = {
            "prediction": pd.Categorical.from_codes(np.where(rejected, -1, best), classes),
            "best_class": pd.Categorical.from_codes(best, classes),
            "probability": chances,
            "rejected": rejected,
            "outcome": pd.Categorical.from_codes(rejected * (1 + is_unknown), pd.Index(OUTCOMES)),
            "checked": checked,
        }
        table = pd.DataFrame(columns)
        if has_levels(names):
            counts = ~rejected | (~is_unknown & (self.ranking.parent_chances.astype(np.float64) > threshold))
            parents = pd.Categorical(pd.array([parent_of(name) for name in names], dtype="str"))
            of_rows = parents.take(np.where(counts, best, -1), allow_fill=True)
            table.insert(len(columns) - 1, "parent_class", pd.Series(of_rows))
        return table
