"""Promise 9 under mishaps: whatever cuts a change short, the workspace is as it was before it, or after it."""

import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from owl_core import Classifier, OwlError
from owl_core.workspace import file, statistics

resource = pytest.importorskip("resource", reason="These mishaps are staged with POSIX calls.")

CHANGES = {
    "add": lambda c: c.add([f"When do you open on day {n}?" for n in range(60)], ["Hours", "App crash"] * 30),
    "merge": lambda c: c.merge_classes(c.classes[:6], "Broken"),
    "undo": lambda c: c.undo(),
    "encoder": lambda c: c.use_encoder("multilingual"),
}
each_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


@pytest.fixture
def path(tickets, monkeypatch):
    """A workspace with statistics and a history, in a folder that any user can reach."""
    monkeypatch.setattr(statistics, "KEPT_FROM", 10)
    with tempfile.TemporaryDirectory() as folder:
        with Classifier.open(Path(folder, "support.owl")) as classifier:
            classifier.add(*(part[::4] for part in tickets))
            classifier.add(*(part[1::4] for part in tickets))
        yield classifier.path


def contents(path):
    with Classifier.open(path, create=False) as classifier, closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        [answer] = classifier.predict(["The app keeps crashing"])
        history = [change.description for change in classifier.history]
        return classifier.examples(), history, classifier.encoder.name, answer.label, round(answer.probability, 4)


def killed(path, change, seconds):
    """Make a change in another process, and kill that so long after it began to write. Return how long it wrote."""
    (heard, told), process = os.pipe(), os.fork()
    if not process:
        try:
            connection = file.on_disk(path)
            file.on_disk = lambda _: connection
            classifier = Classifier.open(path)
            connection.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")  # So that it writes at once.
            once = iter([b"."])  # The fit is written afterwards, in a transaction of its own.
            connection.set_trace_callback(lambda sql: sql == "BEGIN IMMEDIATE" and os.write(told, next(once, b"")))
            change(classifier)
            os.close(told)  # Ending the process takes longer than the change.
        finally:
            os._exit(0)
    os.close(told)
    assert os.read(heard, 1)
    start = time.perf_counter()
    if seconds is not None:
        time.sleep(seconds)
        os.kill(process, signal.SIGKILL)
    assert not os.read(heard, 1)
    took = time.perf_counter() - start
    os.waitpid(process, 0)
    os.close(heard)
    return took


@each_change
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can fork a process that has an encoder.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_moment(path, change, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    original, before = path.read_bytes(), contents(path)
    with Classifier.open(path) as classifier:
        change(classifier)
    after, moments, torn = contents(path), random.Random(0), 0
    path.write_bytes(original)
    whole = killed(path, change, None)
    assert contents(path) == after != before
    for attempt in range(100):
        path.write_bytes(original)
        killed(path, change, moments.uniform(0, whole))
        torn += path.with_name(f"{path.name}-journal").exists() and path.read_bytes() != original
        assert contents(path) in (before, after)
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        if torn >= 3 and attempt >= 7:
            return
    pytest.fail("Hardly a kill fell in the middle of a write.")


@contextmanager
def no_file_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@each_change
@pytest.mark.parametrize("room", [0, 100_000, 1_000_000])
def test_a_full_disk(path, change, room):
    before, _ = contents(path), Classifier("multilingual")
    with Classifier.open(path) as classifier:
        with no_file_beyond(room), pytest.raises(OwlError, match="full"):
            change(classifier)
        assert contents(path) == before
        change(classifier)
    assert contents(path) != before


@contextmanager
def read_only(path):
    root = os.geteuid() == 0  # Root may write anywhere.
    path.chmod(0o666)
    path.parent.chmod(0o555)
    if root:
        os.seteuid(65534)
    try:
        yield
    finally:
        if root:
            os.seteuid(0)
        path.parent.chmod(0o755)


@each_change
def test_a_read_only_folder(path, change, tmp_path):
    before = contents(path)
    change(Classifier.open(shutil.copy(path, tmp_path)))  # Loads all that the other user couldn't.
    with read_only(path), Classifier.open(path) as classifier:
        with pytest.raises(OwlError, match="read-only"):
            change(classifier)
        with pytest.raises(OwlError, match="folder that you can write to"):
            classifier.save_copy(path.with_name("copy.owl"))
        assert contents(path) == before
    assert list(path.parent.iterdir()) == [path]
