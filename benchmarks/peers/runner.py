"""Hands a task to a method's worker, for its answers or for its speed."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from benchmarks.peers.catalogue import METHODS, OWL
from benchmarks.peers.environments import KEPT, ROOT, interpreter, pins
from benchmarks.peers.protocol import MODEL, Answer, Task, Timing

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "ORT_DISABLE_TELEMETRY": "1",
}


def answers(method: str, task: Task) -> list[Answer]:
    """Return a method's answer to each query.

    A peer's answers are kept in `.peers/answers/<method>`: delete that folder after changing its adapter.
    OWL's are never kept, since it is the one that changes.
    """
    result = _work("answer", method, task) if method == OWL else _kept_answers(method, task)
    return [Answer(**fields) for fields in json.loads(result)]


def timing(method: str, task: Task) -> Timing:
    """Time a method's fitting, and its answers to the queries one at a time. Nothing is kept."""
    return Timing(**json.loads(_work("time", method, task)))


def _kept_answers(method: str, task: Task) -> str:
    inputs = asdict(task)
    if method != "setfit":
        del inputs["setfit_steps"]
    key = hashlib.sha256(json.dumps([inputs, MODEL, pins(METHODS[method])]).encode()).hexdigest()
    file = KEPT / "answers" / method / f"{key[:16]}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half a file for the next one to trust.
        partial = file.with_suffix(".partial")
        partial.write_text(_work("answer", method, task))
        partial.replace(file)
    return file.read_text()


def _work(job: Literal["answer", "time"], method: str, task: Task) -> str:
    python = interpreter(METHODS[method])
    with tempfile.TemporaryDirectory() as folder:
        task_file, result_file = Path(folder, "task.json"), Path(folder, "result.json")
        task_file.write_text(json.dumps(asdict(task)))
        subprocess.run(
            [python, "-m", "benchmarks.peers.worker", job, method, task_file, result_file],
            cwd=ROOT,
            env=os.environ | NO_TELEMETRY,
            stdout=sys.__stderr__,  # training logs would otherwise land in the table
            check=True,
        )
        return result_file.read_text()
