"""Runs one method in its own process: `python -m benchmarks.peers.worker answer|time METHOD TASK_FILE RESULT_FILE`."""

import json
import statistics
import sys
import time
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks.peers.catalogue import METHODS
from benchmarks.peers.protocol import Answer, Peer, Task, Timing


def answer(peer: Peer, task: Task) -> list[Answer]:
    peer.fit(task.texts, task.labels)
    return peer.answer(task.queries)


def measure(peer: Peer, task: Task) -> Timing:
    start = time.perf_counter()
    peer.fit(task.texts, task.labels)
    fit_seconds = time.perf_counter() - start
    # Warming up on an example leaves every query new to a method that remembers what it has encoded.
    peer.decide(task.texts[0])
    each = []
    for query in task.queries:
        start = time.perf_counter()
        peer.decide(query)
        each.append(time.perf_counter() - start)
    return Timing(fit_seconds, statistics.median(each))


def main(job: str, method: str, task_file: str, result_file: str) -> None:
    task = Task(**json.loads(Path(task_file).read_text()))
    peer: Peer = import_module(f"benchmarks.peers.adapters.{METHODS[method].module}").Adapter(task)
    result = measure(peer, task) if job == "time" else answer(peer, task)
    Path(result_file).write_text(json.dumps(result, default=asdict))


if __name__ == "__main__":
    main(*sys.argv[1:])
