"""Compare the time and peak memory of `owl predict` on N and on 10 N distinct rows."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from benchmarks.common import machine
from owl_core import Classifier, tables

EXAMPLES = Path(__file__).parents[1] / "assets" / "demo" / "examples.csv"
ROWS_AT_ONCE = 10_000

# A child's peak starts at its parent's size, so a small process in between starts the command and reports on it.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def generated(rows: int, seeds: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Yield demo texts, each made distinct by a number, so that none is answered from an earlier one."""
    choose = random.Random(0).choice
    for start in range(0, rows, ROWS_AT_ONCE):
        ids = [f"{row:09}" for row in range(start, min(start + ROWS_AT_ONCE, rows))]
        yield pd.DataFrame({"id": ids, "text": [f"{choose(seeds)} Case {10**6 + int(id)}." for id in ids]})


def measure(workspace: Path, texts: Path) -> tuple[float, int]:
    """Return the seconds and the peak bytes of one process."""
    command = ["-m", "owl_core", "predict", str(workspace), str(texts), "--output", str(texts.with_stem("results"))]
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", METER, sys.executable, *command])
    return time.perf_counter() - start, int(peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=10_000, metavar="N")
    parser.add_argument("--format", choices=["csv", "jsonl", "parquet"], default="csv")
    options = parser.parse_args()
    examples = tables.read_table(EXAMPLES)
    print(f"{machine()}. {options.format}, generated rows.")
    with tempfile.TemporaryDirectory() as folder:
        workspace, texts = Path(folder, "demo.owl"), Path(folder, f"texts.{options.format}")
        with Classifier.open(workspace) as classifier:
            classifier.add(examples["text"], examples["label"])
        costs = []
        for rows in (options.rows, 10 * options.rows):
            tables.write_table(generated(rows, examples["text"].tolist()), texts)
            seconds, peak = measure(workspace, texts)
            costs.append((seconds, peak))
            print(f"{rows:>12,} rows: {seconds:7.1f} s, {peak / 2**20:6.0f} MiB")
    (short_time, short_peak), (long_time, long_peak) = costs
    print(f"Ten times the rows: {long_time / short_time:.2f}× the time, {long_peak / short_peak:.2f}× the memory.")


if __name__ == "__main__":
    main()
