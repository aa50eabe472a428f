"""Generated deliveries to try the method on. None of them is real."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_TRAIN_ROWS, _EVALUATION_ROWS, _LABELLED_ROWS = 1500, 1000, 300
_DEPOT_TRAFFIC = {"Centre": 60, "Harbour": 48, "North": 35}


@dataclass(frozen=True)
class Example:
    """Made-up deliveries, for predicting which are late.

    Only the recent deliveries have the column `traffic`, and only some of those have a known outcome.
    """

    train: pd.DataFrame
    evaluation: pd.DataFrame
    complete: pd.DataFrame
    """The training rows with their traffic, for the study."""
    target: str = "late"

    @classmethod
    def generate(cls, seed: int = 0) -> Self:
        deliveries = _deliveries(_TRAIN_ROWS + _EVALUATION_ROWS, np.random.default_rng(seed))
        old, recent = deliveries[:_TRAIN_ROWS], deliveries[_TRAIN_ROWS:].reset_index(drop=True)
        outcomes = recent["late"].where(recent.index < _LABELLED_ROWS, "")
        return cls(old.drop(columns="traffic"), recent.assign(late=outcomes), old)


def _deliveries(rows: int, random: np.random.Generator) -> pd.DataFrame:
    depot = pd.Series(random.choice(list(_DEPOT_TRAFFIC), rows))
    hour, stops, distance = random.integers(6, 21, rows), random.integers(1, 13, rows), random.gamma(4, 4, rows)
    rush = np.exp(-np.square(hour - 8) / 4) + np.exp(-np.square(hour - 17) / 4)
    traffic = (depot.map(_DEPOT_TRAFFIC) + 25 * rush + random.normal(-8, 14, rows)).clip(0, 100)
    delay = 0.09 * (traffic - 55) + 0.07 * (distance - 16) + 0.15 * (stops - 6) + random.logistic(0, 0.6, rows)
    return pd.DataFrame(
        {
            "depot": depot,
            "hour": hour,
            "stops": stops,
            "distance_km": distance.round(1),
            "traffic": traffic.round().astype(int),
            "late": np.where(delay > 0, "yes", "no"),
        }
    )
