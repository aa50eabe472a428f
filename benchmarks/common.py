"""What every benchmark needs: the public data, a stopwatch, and the machine's name."""

import argparse
import os
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from owl_core.experiments.datasets import PUBLIC
from owl_core.kernels import in_use
from owl_core.tables import read_table

DATA_VARIABLE = "OWL_BENCHMARK_DATA"
NO_CLASS = "oos"
_VALIDATION_ROWS = 1000


def data_file(name: str) -> Path:
    """Find a data set: a file's path, NAME.csv anywhere in the folder of data, or one that `owl datasets` downloads."""
    if Path(name).is_file():
        return Path(name)
    if (folder := os.environ.get(DATA_VARIABLE)) and (found := sorted(Path(folder).rglob(f"{name}.csv"))):
        return min(found, key=lambda path: len(path.parts))  # A subfolder may have its frame or its recorded labels.
    if name in PUBLIC:
        return PUBLIC[name].download()
    raise SystemExit(f"There is no {name}.csv. Set {DATA_VARIABLE} to a folder that has it; see docs/benchmarks.md.")


def rows_of(name: str, seed: int = 0) -> pd.DataFrame:
    """Return a data set's rows in a random order."""
    return read_table(data_file(name)).sample(frac=1, random_state=seed)


def splits(name: str) -> dict[str, pd.DataFrame]:
    """Return `train`, `validation` and `test` rows, each in a fixed random order.

    A file with no `split` column gives a third of each class for the test. Validation rows that are missing are taken
    from the training rows.
    """
    rows = rows_of(name)
    if "split" not in rows:
        rows["split"] = np.where(rows.groupby("label").cumcount() % 3 == 2, "test", "train")
    parts = {str(split): part for split, part in rows.replace({"split": {"val": "validation"}}).groupby("split")}
    if "validation" not in parts:
        spare = min(_VALIDATION_ROWS, len(parts["train"]) // 10)
        parts["validation"], parts["train"] = parts["train"][:spare], parts["train"][spare:]
    return parts


def with_class(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["label"] != NO_CLASS]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def machine() -> str:
    details = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", details)
    vnni = "with VNNI" if "vnni" in details else "no VNNI found"
    return f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores, {vnni}; kernels: {in_use()}"


def peak_memory() -> int:
    """Return the most bytes that this process has held. Linux only."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def figures_or_cost(
    description: str | None, measure: Callable[[str, int], dict[str, float]], cost: Callable[[], str]
) -> None:
    """Print `measure`'s percentages for each data set on the command line. If none is named, run `cost` instead."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="*", help="names, or files")
    parser.add_argument("--runs", type=int, default=2)
    asked = parser.parse_args()
    if asked.data:
        runs = {name: pd.DataFrame(measure(name, run) for run in range(asked.runs)) for name in asked.data}
        figures = 100 * pd.DataFrame({name: table.mean() for name, table in runs.items()})
        print(figures.assign(mean=figures.mean(axis="columns")).round(1).to_string())
    else:
        print(machine(), cost(), sep="\n")
