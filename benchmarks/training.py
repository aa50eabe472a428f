"""The time and peak memory of the experiments that a user waits for. Each runs as its command, in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import data_file, machine

PRODUCTS = ["amazon_electronics_titles", "amazon_mixed_titles", "bigbasket_types"]
COMMANDS = {
    "train": (["banking77"], []),
    "sweep": (["banking77"], ["--output", "sweep"]),
    "reproduce": (PRODUCTS, ["--quick", "--output", "paper"]),
}


def measure(arguments: list[str | Path]) -> tuple[float, float]:
    """Run a command, and return its time in seconds and its peak memory in gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "owl_core", *arguments], cwd=folder, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"owl {arguments[0]} failed.")
        return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


if __name__ == "__main__":
    print(machine())
    for name in sys.argv[1:] or COMMANDS:
        data, options = COMMANDS[name]
        arguments: list[str | Path] = [name, *(data_file(each).resolve() for each in data), *options]
        print("owl {}: {:.0f} s, {:.1f} GB".format(name, *measure(arguments)), flush=True)
