"""Reads never wait for a write, and follow the file at the path."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

from owl_core import Classifier
from owl_core.server import gate
from owl_core.workspace import reader, statistics
from tests.servers import PATIENCE

RAIN = {"texts": ["Will it rain tomorrow?"], "labels": ["weather"]}
OLD = {"billing": "I was charged twice", "delivery": "Where is my parcel?"}
NEW = {"music": "Play some jazz", "cooking": "How long do I boil an egg?"}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two workspaces that count as large, at the same revision, whose rows have the same numbers."""
    monkeypatch.setattr(statistics, "KEPT_FROM", 1)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 1)
    for name, examples in {"old.owl": OLD, "new.owl": NEW}.items():
        with Classifier.open(tmp_path / name) as classifier:
            classifier.add(examples.values(), examples)
    return tmp_path / "old.owl", tmp_path / "new.owl"


def labels(client):
    return {seen["label"] for seen in client.get("/classes").json()["classes"]}


def answers_as(client, examples):
    answers = client.post("/predict", json={"texts": list(examples.values())}).json()["predictions"]
    return [answer["label"] for answer in answers] == list(examples) and labels(client) == set(examples)


@pytest.mark.parametrize("way", ["rename", "copy", "link"])
def test_a_replaced_file_is_followed(connect, files, way):
    path, new = files
    if way == "link":
        path = path.with_name("current.owl")
        path.symlink_to(files[0])
    client = connect(path)
    assert answers_as(client, OLD)
    if way == "rename":
        new.replace(path)
    elif way == "copy":
        shutil.copy2(new, path)
    else:
        path.unlink()
        path.symlink_to(new)
    assert answers_as(client, NEW)
    assert client.post("/classes", json=RAIN).status_code == 200
    with Classifier.open(path) as stored:
        assert set(stored.classes) == labels(client) == {*NEW, "weather"}


@pytest.mark.parametrize("related", [False, True])
def test_the_last_whole_file_answers_while_the_next_is_missing_or_half_copied(connect, files, related):
    if related:
        with Classifier.open(shutil.copy(*files)) as later:
            later.undo()
            later.add(NEW.values(), NEW)
    path, contents = files[0], files[1].read_bytes()
    client = connect(path)
    for part in b"", contents[:50], contents[: len(contents) // 2], contents[: -(2**14)], contents[:-5000], None:
        path.unlink() if part is None else path.write_bytes(part)
        assert answers_as(client, OLD)
        assert str(path) in client.get("/health").json()["problem"]
        assert client.post("/classes", json=RAIN).status_code == 503
        assert (path.read_bytes() if path.exists() else None) == part
    path.write_bytes(contents)
    assert answers_as(client, NEW)
    assert client.get("/health").json() == {"revision": 3 if related else 1, "problem": None}


def test_after_a_change_by_anybody_only_what_differs_is_read(connect, files, monkeypatch):
    read, read_class = [], statistics.read_class
    with Classifier.open(files[0]) as other:
        client = connect(files[0])
        other.add(**RAIN)
        other.threshold = 0.4
    monkeypatch.setattr(statistics, "read_class", lambda *given: read.append(seen := read_class(*given)) or seen)
    assert answers_as(client, OLD | {"weather": RAIN["texts"][0]})
    assert client.delete("/classes?label=weather").status_code == 200
    assert answers_as(client, OLD)
    assert {seen.name for seen in read} == {"weather"}


def test_a_copy_that_went_its_own_way_is_not_mixed_with_the_file(connect, files):
    copy = shutil.copy(*files)
    for path, (label, text) in zip((files[0], copy), NEW.items(), strict=True):
        with Classifier.open(path) as classifier:
            classifier.add([text], [label])
    client = connect(files[0])
    assert labels(client) == {*OLD, "music"}
    shutil.copy(copy, files[0])
    assert answers_as(client, OLD | {"cooking": NEW["cooking"]})


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_reads_go_on_while_every_place_for_a_change_waits_for_a_lock(connect, files, monkeypatch, lock):
    monkeypatch.setattr(gate, "MOST_REQUESTS", 2)
    client = connect(files[0])
    with ThreadPoolExecutor(4) as pool, closing(sqlite3.connect(files[0], isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        files[0].touch()  # As a long write does, once it outgrows its cache.
        changes = [pool.submit(client.post, "/classes", json=RAIN) for _ in range(3)]
        assert next(as_completed(changes, PATIENCE)).result().status_code == 503
        assert answers_as(client, OLD)
        assert client.get("/health").json() == {"revision": 1, "problem": None}
        assert sum(change.done() for change in changes) == 1
    assert sorted(change.result().status_code for change in changes) == [200, 200, 503]
    assert labels(client) == {*OLD, "weather"}


def test_reads_go_on_while_a_change_is_encoding(connect, files, encoder, monkeypatch):
    client, encode = connect(files[0]), type(encoder).encode_prepared
    began, may_end = threading.Event(), threading.Event()

    def held_back(self, texts, *arguments):
        if (texts := list(texts)) == RAIN["texts"]:
            began.set()
            assert may_end.wait(PATIENCE)
        return encode(self, texts, *arguments)

    monkeypatch.setattr(type(encoder), "encode_prepared", held_back)
    with ThreadPoolExecutor(1) as pool:
        change = pool.submit(client.post, "/classes", json=RAIN)
        assert began.wait(PATIENCE)
        meanwhile = answers_as(client, OLD), client.get("/health").status_code, change.done()
        may_end.set()
    assert (*meanwhile, change.result().status_code) == (True, 200, False, 200)
