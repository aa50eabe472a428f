"""What using one new numeric column costs, on generated tables of 25 columns with no labelled evaluation row."""

import tracemalloc

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.common import machine, seconds
from owl_core.variables import incorporate


def tables(rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `rows` training rows, and as many evaluation rows."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2 * rows, 24))).add_prefix("x")
    table["new"] = table["x0"] + table["x1"] * table["x2"] + random.normal(size=2 * rows)
    table["y"] = table["new"] + np.sin(table.to_numpy()).sum(axis=1) + random.normal(size=2 * rows)
    return table[:rows].drop(columns="new"), table[rows:].drop(columns="y")


def everything(train: pd.DataFrame, evaluation: pd.DataFrame) -> object:
    result = incorporate(train, evaluation, "y")
    return result.verdict, result.warnings


def cost(rows: int) -> tuple[float, float, float]:
    """Return the seconds of one baseline fit, and the seconds and peak bytes of the whole method."""
    train, evaluation = tables(rows)
    baseline = seconds(HistGradientBoostingRegressor(random_state=0).fit, train.drop(columns="y"), train["y"])
    elapsed = seconds(everything, train, evaluation)
    tracemalloc.start()
    everything(train, evaluation)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return baseline, elapsed, peak


if __name__ == "__main__":
    print(machine())
    everything(*tables(500))
    (baseline, elapsed, peak), (_, longer, higher) = cost(100_000), cost(1_000_000)
    print(f"100,000 rows: {elapsed:.1f} s, {elapsed / baseline:.1f} times one baseline fit")
    print(f"Ten times the rows: {longer / elapsed:.1f} times the time, {higher / peak:.1f} times the memory")
