"""`owl serve` under 32 clients, while one class comes and goes through HTTP and another through the file.

The workspace is thus always in one of four states, whose answers are worked out beforehand with the library. An answer
is *mixed* if it is that of no state, or of another state than the other answers with its revision. It is *stale* if
its revision is below that of a change that had finished before it was asked for.

The argument is the duration in seconds, 60 by default. Any error, mixed answer or stale answer fails the run.
"""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from secrets import token_hex
from typing import Any
from urllib.parse import urlencode

import numpy as np

from benchmarks.common import machine
from owl_core import Classifier, OwlError
from owl_core.tables import read_table

CLIENTS, PAUSE_BETWEEN_CHANGES, TOLERANCE = 32, 0.05, 1e-3
DEMO = Path(__file__).parents[1] / "assets/demo/examples.csv"
TOKEN = token_hex()

# Model-written. Each class has its examples among the probes, so half of one would show.
BY_HTTP, BY_FILE = "weather/rain", "cooking"
COMING_AND_GOING = {
    BY_HTTP: ["Will it rain tomorrow?", "Is a storm on its way?", "Do I need an umbrella today?"],
    BY_FILE: ["How long do I boil an egg?", "Give me a recipe for soup", "How hot should the oven be for bread?"],
}
PROBES = [*COMING_AND_GOING[BY_HTTP], "I can't remember my password", *COMING_AND_GOING[BY_FILE]]
EXPLAINED = "Can I bake bread when it rains?"
REQUESTS = {
    "predict": ("POST", "/predict", {"texts": PROBES}),
    "explain": ("POST", "/explain", {"text": EXPLAINED, "top": 100}),
    "classes": ("GET", "/classes", None),
}

Figures = dict[str, float]
"""All that is compared of an answer."""
State = dict[str, Figures]
"""The right answer to each of `REQUESTS`."""


@dataclass(frozen=True)
class Answer:
    request: str
    revision: int
    figures: Figures


@dataclass
class Tally:
    answers: list[Answer] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    changes: dict[str, list[int]] = field(default_factory=lambda: {BY_HTTP: [0], BY_FILE: [0]})
    """For each class, the revision after each of its changes, following a zero."""
    stale: list[Answer] = field(default_factory=list)
    mixed: list[Answer] = field(default_factory=list)


def mixed(answers: list[Answer], states: list[State]) -> list[Answer]:
    possible: dict[int, list[State]] = defaultdict(lambda: states)
    found = []
    for answer in answers:
        if fitting := [state for state in possible[answer.revision] if _agree(state[answer.request], answer.figures)]:
            possible[answer.revision] = fitting
        else:
            found.append(answer)
    return found


def _agree(one: Figures, other: Figures) -> bool:
    return one.keys() == other.keys() and all(abs(one[key] - other[key]) <= TOLERANCE for key in one)


def prepare(classifier: Classifier) -> list[State]:
    """Fill the workspace, and take it once through its four states."""
    rows = read_table(DEMO)
    classifier.add(rows["text"], rows["label"])
    states = []
    for label in (BY_HTTP, BY_FILE, BY_HTTP, BY_FILE):
        _toggle(classifier, label)
        predictions = enumerate(classifier.predict(PROBES))
        states.append(
            {
                "predict": {f"{row} {answer.best_label}": answer.probability for row, answer in predictions},
                "explain": classifier.explain(EXPLAINED).probabilities,
                "classes": {label: float(size) for label, size in classifier.class_sizes.items()},
            }
        )
    return states


def _figures(request: str, body: Any) -> Figures:
    if request == "predict":
        return {
            f"{row} {answer['best_label']}": answer["probability"] for row, answer in enumerate(body["predictions"])
        }
    if request == "explain":
        return {score["label"]: score["probability"] for score in body["scores"]}
    return {seen["label"]: seen["examples"] for seen in body["classes"]}


def _toggle(classifier: Classifier, label: str) -> None:
    if label in classifier.classes:
        classifier.remove_class(label)
    else:
        classifier.add(COMING_AND_GOING[label], [label] * len(COMING_AND_GOING[label]))


@contextmanager
def server(workspace: Path) -> Iterator[int]:
    """Run `owl serve` on loopback, and yield its port."""
    command = [sys.executable, "-m", "owl_core", "serve", str(workspace), "--port", "0", "--token", TOKEN]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:(\d+)", said)):
                if not (line := process.stderr.readline()):
                    raise RuntimeError(f"The server didn't start: {said}")
                said += line
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            yield int(address[1])
        finally:
            process.terminate()
            process.wait()


def _call(connection: HTTPConnection, method: str, path: str, body: object = None) -> Any:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
    response = connection.getresponse()
    contents = response.read()
    if response.status != 200:
        raise HTTPException(f"{method} {path}: {response.status} {contents!r}")
    return json.loads(contents)


def _ask(connection: HTTPConnection, tally: Tally, turn: int) -> None:
    request = list(REQUESTS)[turn % len(REQUESTS)]
    settled, start = max(revisions[-1] for revisions in tally.changes.values()), time.perf_counter()
    body = _call(connection, *REQUESTS[request])
    tally.waits.append(time.perf_counter() - start)
    tally.answers.append(answer := Answer(request, body["revision"], _figures(request, body)))
    if answer.revision < settled:
        tally.stale.append(answer)


def _change_by_http(connection: HTTPConnection, tally: Tally, turn: int) -> None:
    texts = COMING_AND_GOING[BY_HTTP]
    if turn % 2:
        body = _call(connection, "DELETE", f"/classes?{urlencode({'label': BY_HTTP})}")
    else:
        body = _call(connection, "POST", "/classes", {"texts": texts, "labels": [BY_HTTP] * len(texts)})
    tally.changes[BY_HTTP].append(body["revision"])
    time.sleep(PAUSE_BETWEEN_CHANGES)


def run(duration: float, folder: Path) -> Tally:
    tally = Tally()
    with Classifier.open(folder / "service.owl") as classifier, server(folder / "service.owl") as port:
        states = prepare(classifier)
        end = time.monotonic() + duration

        def change_by_file(*_: object) -> None:
            _toggle(classifier, BY_FILE)
            tally.changes[BY_FILE].append(classifier.revision)
            time.sleep(PAUSE_BETWEEN_CHANGES)

        def repeat(step: Callable[[HTTPConnection, Tally, int], None], turn: int) -> None:
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                while time.monotonic() < end:
                    try:
                        step(connection, tally, turn)
                    except (OSError, HTTPException, OwlError) as error:
                        tally.errors.append(repr(error))
                        connection.close()
                    turn += 1

        steps = [_change_by_http, change_by_file, *[_ask] * CLIENTS]
        with ThreadPoolExecutor(len(steps)) as pool:
            list(pool.map(repeat, steps, range(len(steps))))
    tally.mixed = mixed(tally.answers, states)
    return tally


def main(duration: float = 60) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tally = run(duration, Path(folder))
    median, slow = 1000 * np.percentile(tally.waits or [np.nan], [50, 99])
    print(f"{machine()}; {CLIENTS} clients for {duration:g} s")
    print(f"answers: {len(tally.answers):,}, at {len({answer.revision for answer in tally.answers}):,} revisions")
    print(f"wait: median {median:.0f} ms, 99th percentile {slow:.0f} ms")
    print(f"changes: {len(tally.changes[BY_HTTP]) - 1:,} through HTTP, {len(tally.changes[BY_FILE]) - 1:,} in the file")
    print(f"errors: {len(tally.errors):,}; mixed answers: {len(tally.mixed):,}; stale answers: {len(tally.stale):,}")
    if failures := [*tally.errors, *tally.mixed, *tally.stale]:
        raise SystemExit(f"The first failure: {failures[0]}")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
