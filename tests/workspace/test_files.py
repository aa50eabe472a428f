import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from owl_core import Classifier, OwlError
from owl_core.classifier import store_of
from owl_core.workspace import reader
from owl_core.workspace.file import _uri


@pytest.fixture
def saved(tmp_path, support):
    support.save_copy(tmp_path / "support.owl")
    return tmp_path / "support.owl"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def another_database(path):
    path.unlink()
    run_sql(path, "CREATE TABLE notes (text)")


SPOILED = {
    "a CSV": (lambda path: path.write_text("text,label\na,b\n"), "not an OWL workspace"),
    "no bytes": (lambda path: path.write_bytes(b""), "is empty"),
    "another database": (another_database, "not an OWL workspace"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-50_000]), "damaged"),
    "cut within its last page": (lambda path: path.write_bytes(path.read_bytes()[:-1]), "damaged"),
    "overwritten": (lambda path: path.write_bytes(path.read_bytes()[:-50_000] + b"\xff" * 50_000), "damaged"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer OWL"),
    "table dropped": (lambda path: run_sql(path, "DROP TABLE classes"), "damaged"),
    "short vector": (lambda path: run_sql(path, "UPDATE examples SET vector = x'00' WHERE id = 3"), "damaged"),
    "bad setting": (lambda path: run_sql(path, "UPDATE settings SET value = '[]'"), "damaged"),
    "trigger": (lambda p: run_sql(p, "CREATE TRIGGER t AFTER INSERT ON changes BEGIN SELECT 1; END"), "damaged"),
    "trigger named like SQLite's own": (
        lambda path: run_sql(path, "CREATE TRIGGER sqlite0stat1 AFTER INSERT ON changes BEGIN SELECT 1; END"),
        "damaged",
    ),
}


@pytest.mark.parametrize(("spoil", "cause"), SPOILED.values(), ids=SPOILED)
def test_a_bad_file_gets_a_clear_error_and_stays_untouched(saved, spoil, cause):
    spoil(saved)
    before = saved.read_bytes()
    with pytest.raises(OwlError, match=cause):
        Classifier.open(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(OwlError, match="no workspace at"):
        Classifier.open(tmp_path / "missing.owl", create=False)
    with pytest.raises(OwlError, match="can't be created"):
        Classifier.open(tmp_path / "missing" / "new.owl")
    with pytest.raises(OwlError, match="can't be opened"):
        Classifier.open(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["what?.owl", "100% #1.owl", "données 支持.owl", ":memory:"])
def test_any_file_name_works(tmp_path, name):
    with Classifier.open(tmp_path / name) as classifier:
        classifier.add(["a text"], ["a class"])
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert Classifier.open(tmp_path / name).classes == ["a class"]


def test_windows_paths_are_spelled_as_sqlite_takes_them():
    assert _uri(PureWindowsPath(r"C:\My files\a.owl")) == "file:///C:/My%20files/a.owl"
    assert _uri(PureWindowsPath(r"\\server\share\a.owl")) == "file:////server/share/a.owl"


def test_a_copy_never_replaces_a_file(saved):
    before = saved.read_bytes()
    with pytest.raises(OwlError, match="exists already"):
        Classifier().save_copy(saved)
    assert saved.read_bytes() == before


def test_a_removed_text_is_in_no_download_and_leaves_the_file_with_the_history(saved):
    with Classifier.open(saved) as classifier:
        classifier.add(["my secret is swordfish"], ["confidential"])
        classifier.remove_class("confidential")
        assert b"swordfish" in saved.read_bytes()
        download = classifier.to_bytes()
        classifier.clear_history()
        assert classifier.history == []
        assert len(classifier.examples()) == 240
    for contents in (download, saved.read_bytes()):
        assert b"swordfish" not in contents
        assert b"confidential" not in contents


def test_an_inbox_item_that_is_out_of_sight_is_in_no_download(support):
    support.collect(["My cat Swordfish sleeps in the sink", "Who won the match?"])
    support.add(["My cat sleeps in the sink", "The cat is asleep in the bath"], ["Cats"] * 2)
    assert support.inbox == Classifier.from_bytes(support.to_bytes()).inbox == ["Who won the match?"]
    assert b"Swordfish" not in support.to_bytes()


def test_writers_on_one_file_lose_nothing_and_see_each_other(saved):
    with Classifier.open(saved) as one, Classifier.open(saved) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (one, other)[n % 2].add([f"text {n}", "in every batch"], ["new"] * 2), range(20)))
        assert one.class_sizes["new"] == 21
        assert one.examples() == other.examples()


def test_a_closed_workspace_says_so(support):
    support.close()
    with pytest.raises(OwlError, match="closed"):
        support.predict(["hello"])


def test_opening_a_workspace_again_keeps_a_writers_lock(saved):
    probe = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    with Classifier.open(saved) as writing, store_of(writing).change():
        with Classifier.open(saved) as other:
            other.to_bytes()
        result = subprocess.run([sys.executable, "-c", probe, saved], capture_output=True, text=True)
    assert "locked" in result.stderr


@pytest.mark.parametrize("step", ["_class", "_live_texts", "read_checks"])
def test_an_interrupted_read_leaves_nothing_stale(support, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    support.add(["Will it rain?"], ["Weather"])
    with monkeypatch.context() as patch:
        patch.setattr(reader, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            support.predict(["hello"])
    support.add(["Is it sunny?"], ["Weather"])
    assert (support.class_sizes["Weather"], len(support.examples())) == (2, 242)
