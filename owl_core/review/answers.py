"""A whole file's answers as arrays, so that no page loops over its rows. People's decisions are laid over them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import safetensors.numpy

from owl_core.decision.judge import Judge, Ranking
from owl_core.results import LEAST_LISTED, OUTCOMES
from owl_core.tables.labels import as_cell
from owl_core.utils.levels import has_levels, parent_of
from owl_core.utils.types import Floats
from owl_core.workspace import Snapshot

TOP = 9  # classes for each row: one for each number key
_MOST_GIVEN = 100  # Where a text may have several.

Basis = tuple[int, float | None]


def basis_of(state: Snapshot) -> Basis:
    """Return what answers follow from. The threshold isn't part of it, since it is applied when they are read."""
    return state.contents_revision, state.settings.unknown_share


def top_of(judge: Judge) -> int:
    """Return how many classes are stored for each row."""
    return max(TOP, min(len(judge.memory.classes), _MOST_GIVEN)) if judge.checks else TOP


@dataclass(frozen=True, eq=False)
class Answers:
    classes: list[str]
    ranking: Ranking
    basis: Basis
    multi_label: bool = False

    def to_bytes(self) -> bytes:
        about = np.frombuffer(json.dumps([self.classes, self.basis, self.multi_label]).encode(), np.uint8)
        arrays = map(np.ndarray.astype, self.ranking, ["<i4", "<f4", "<f4", "i1", "<f4"])
        return safetensors.numpy.save(dict(zip(Ranking._fields, arrays, strict=True), about=about))

    @classmethod
    def from_bytes(cls, contents: bytes, rows: int) -> Self | None:
        """Return None for any that are damaged. They can be worked out again."""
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

    def likeliest(self, row: int) -> dict[str, float]:
        """Return a row's likeliest classes with their probabilities."""
        pairs = zip(self.ranking.candidates[row].tolist(), self.ranking.chances[row].tolist(), strict=True)
        return {self.classes[at]: chance for at, chance in pairs if at >= 0}

    def given(self, row: int, threshold: float) -> dict[str, float]:
        return {name: chance for name, chance in self.likeliest(row).items() if chance > max(threshold, LEAST_LISTED)}

    def chances_of(self, label: str) -> Floats:
        """Return each row's probability of one class."""
        is_it = np.isin(self.ranking.candidates, [at for at, name in enumerate(self.classes) if name == label])
        return np.asarray((self.ranking.chances * is_it).max(axis=1), np.float64)

    def table(self, threshold: float, decided: Mapping[int, Mapping[str, float]]) -> pd.DataFrame:
        """Return the result columns and `checked`, with names as categories. `decided` has checked rows' classes."""
        names = {name: at for at, name in enumerate(self.classes)}
        best, chances = self.ranking.candidates[:, 0].copy(), self.ranking.chances[:, 0].astype(np.float64)
        is_unknown, checked = self.ranking.unknown >= 0.5, np.zeros(len(best), bool)
        rows, firsts = list(decided), [next(iter(each.items()), ("", 0.0)) for each in decided.values()]
        best[rows] = [names.setdefault(label, len(names)) if label else -1 for label, _ in firsts]
        chances[rows], is_unknown[rows], checked[rows] = [chance for _, chance in firsts], best[rows] < 0, True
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
        if self.multi_label:
            table["prediction"] = self._cells(threshold, decided)
        if has_levels(names):
            counts = ~rejected | (~is_unknown & (self.ranking.parent_chances.astype(np.float64) > threshold))
            parents = pd.Categorical(pd.array([parent_of(name) for name in names], dtype="str"))
            of_rows = parents.take(np.where(counts, best, -1), allow_fill=True)
            table.insert(len(columns) - 1, "parent_class", pd.Series(of_rows))
        return table

    def _cells(self, threshold: float, decided: Mapping[int, Mapping[str, float]]) -> pd.Categorical:
        """Join each row's classes, likeliest first. Each distinct list is joined once."""
        chances = self.ranking.chances.astype(np.float64)
        is_given = chances > threshold
        is_given[:, 1:] &= chances[:, 1:] > LEAST_LISTED
        given = np.where(is_given, self.ranking.candidates, -1)[:, : max(1, is_given.sum(axis=1).max())]
        lists, of_rows = np.unique(given, axis=0, return_inverse=True)
        distinct = [as_cell([self.classes[at] for at in each if at >= 0]) or None for each in lists.tolist()]
        cells = np.array(distinct, object)[of_rows.ravel()]
        cells[list(decided)] = [as_cell(each) or None for each in decided.values()]
        return pd.Categorical(pd.array(cells, dtype="str"))
