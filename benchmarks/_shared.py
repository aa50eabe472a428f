"""What every benchmark needs: the public data, a stopwatch, and the machine's name."""

import os
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from owl_core.kernels import in_use
from owl_core.tables import read_table

DATA = Path(os.environ.get("OWL_BENCHMARK_DATA", Path(__file__).parents[2] / "shared" / "data"))


def splits(name: str) -> dict[str, pd.DataFrame]:
    """Return a benchmark file's rows by split, each in a fixed random order."""
    rows = read_table(DATA / "bench" / f"{name}.csv").sample(frac=1, random_state=0)
    return {str(split): part for split, part in rows.groupby("split")}


def export(name: str) -> pd.DataFrame:
    """Return the rows of a real export that have a class, in a fixed random order."""
    rows = read_table(DATA / "field" / f"{name}.csv").sample(frac=1, random_state=0)
    return rows[rows["label"] != "oos"]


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
