"""A file of format 1 answers as a workspace that was given the same changes today, before and after it is rewritten."""

import lzma
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from owl_core import Classifier, OwlError, model
from owl_core.classifier import store_of
from owl_core.memory import Memory
from owl_core.workspace import file, migrations, reader, statistics
from owl_core.workspace.schema import FORMAT
from tests.formats.mail_history import CHANGES, CHARGED, LATE, SIGNATURE, WAITING

ORIGINAL = lzma.decompress((Path(__file__).parent / "format-1-mail.owl.xz").read_bytes())
QUERIES = ["My parcel is late" + SIGNATURE, "You billed me two times", "When are you open?", "Dana Whitfield"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "mail.owl").write_bytes(ORIGINAL)
    return tmp_path / "mail.owl"


@pytest.fixture
def today():
    with Classifier("fast") as classifier:
        for change in CHANGES:
            change(classifier)
        yield classifier


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@contextmanager
def read_only(path):
    user = os.geteuid()
    path.parent.chmod(0o555)
    os.seteuid(user or 65534)  # Root may write anywhere.
    try:
        yield
    finally:
        os.seteuid(user)
        path.parent.chmod(0o755)


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def set_threshold_as_format_1(path, value):
    run_sql(
        path,
        f"""
        BEGIN;
        INSERT INTO changes (description, time) VALUES ('Set the threshold', '2025-01-01T00:00:00+00:00');
        UPDATE settings SET removed = (SELECT max(id) FROM changes) WHERE name = 'threshold' AND removed IS NULL;
        INSERT INTO settings (added, name, value) SELECT max(id), 'threshold', '{value}' FROM changes;
        UPDATE workspace SET revision = revision + 1;
        COMMIT;
        """,
    )


def assert_same_directions(vectors, others):
    assert vectors.shape == others.shape
    assert (np.vecdot(vectors, others) > 0.995).all()


def assert_alike(found, expected):
    """The file's vectors are as another processor rounded them, so they and the answers may differ a little."""
    (state, inbox), (wanted, wanted_inbox) = store_of(found).with_inbox(), store_of(expected).with_inbox()
    assert (found.examples(), found.encoder.name) == (expected.examples(), expected.encoder.name)
    for seen, other in zip(state.memory.classes, wanted.memory.classes, strict=True):
        assert_same_directions(seen.name_vector, other.name_vector)
    groups = (*state.memory.classes, state.counter_examples, inbox)
    for group, other in zip(groups, (*wanted.memory.classes, wanted.counter_examples, wanted_inbox), strict=True):
        assert (list(group.texts), list(group.prepared)) == (list(other.texts), list(other.prepared))
        assert_same_directions(group.vectors, other.vectors)
    if expected.classes:
        np.testing.assert_allclose(state.memory.totals.usage, wanted.memory.totals.usage, atol=1e-6)
        np.testing.assert_allclose(state.memory.totals.scatter, Memory(state.memory.classes).totals.scatter, atol=1e-6)
        np.testing.assert_allclose(found.probabilities(QUERIES), expected.probabilities(QUERIES), atol=0.05)


def test_every_older_format_has_a_migration():
    assert list(migrations.MIGRATIONS) == list(range(1, FORMAT))


@pytest.mark.parametrize("read_whole_below", [0, 1000])
def test_opening_and_predicting_prepare_the_texts_and_write_nothing(path, today, monkeypatch, read_whole_below):
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", read_whole_below)
    with Classifier.open(path) as classifier:
        assert_alike(classifier, today)
        assert LATE[0] in [example.text for example in classifier.examples()]
        assert not any("Whitfield" in text for text in store_of(classifier).snapshot().memory["delivery"].prepared)
        assert_alike(Classifier.from_bytes(classifier.to_bytes()), Classifier.from_bytes(today.to_bytes()))
        store_of(classifier).keep_fit(store_of(classifier).snapshot(), b"a fit")
    assert path.read_bytes() == ORIGINAL


@pytest.mark.parametrize("on_disk", [True, False])
def test_each_step_of_the_history_is_encoded_by_the_encoder_of_its_time(path, today, on_disk):
    with Classifier.open(path) if on_disk else Classifier.from_bytes(ORIGINAL) as classifier:
        assert [change.id for change in classifier.history] == [change.id for change in today.history]
        while today.history:
            classifier.undo()
            today.undo()
            assert_alike(classifier, today)
        assert classifier.history == []


def test_the_first_change_rewrites_the_file_and_encodes_nothing_twice(path, today, monkeypatch):
    with Classifier.open(path) as classifier:
        memory, frozen = store_of(classifier).snapshot().memory, classifier.frozen()
        before = Classifier.open(path).probabilities(QUERIES)
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "prepare", None)
            patch.setattr(model, "find", None)
            store_of(classifier).fit_of = None
            classifier.threshold = 0.4
        assert store_of(classifier).snapshot().memory is memory
        assert_alike(frozen, today)
    assert format_of(path) == FORMAT
    with Classifier.open(path) as classifier:
        assert (classifier.threshold, len(classifier.history)) == (0.4, len(CHANGES) + 1)
        np.testing.assert_allclose(classifier.probabilities(QUERIES), before, atol=1e-6)


def test_a_change_that_fails_or_changes_nothing_leaves_the_file_as_it_was(path, today, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Classifier.open(path) as classifier:
        assert classifier.add(CHARGED, ["billing"] * 2).duplicates == 2
        with pytest.raises(OwlError, match="no class called"):
            classifier.remove_class("missing")
        with monkeypatch.context() as patch:
            patch.setattr(statistics, "update", interrupt)
            with pytest.raises(KeyboardInterrupt):
                classifier.remove_class("billing")
        assert path.read_bytes() == ORIGINAL
        assert_alike(classifier, today)
        for either in (classifier, today):
            either.remove_class("billing")
        assert_alike(classifier, today)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL.")
def test_a_kill_while_the_file_is_rewritten_leaves_format_1(path, today):
    script = """
import os, signal, sys
from pathlib import Path
from owl_core import Classifier
from owl_core.workspace import file, statistics
connection = file.on_disk(path := Path(sys.argv[1]))
connection.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")
file.on_disk = lambda _: connection
classifier = Classifier.open(path)
statistics.update = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
classifier.remove_class("billing")
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() != ORIGINAL
    with Classifier.open(path) as classifier:
        assert_alike(classifier, today)
    assert format_of(path) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="A folder's mode means nothing on Windows.")
def test_it_opens_from_a_read_only_folder(today):
    Classifier.from_bytes(ORIGINAL).probabilities(QUERIES)  # Loads all that another user couldn't.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mail.owl")
        path.write_bytes(ORIGINAL)
        with read_only(path), Classifier.open(path) as classifier:
            with pytest.raises(OwlError, match="read-only"):
                classifier.remove_class("billing")
            assert_alike(classifier, today)
        assert path.read_bytes() == ORIGINAL


def test_a_change_by_an_older_release_is_seen_and_kept(path, today):
    with Classifier.open(path) as classifier:
        set_threshold_as_format_1(path, 0.3)
        assert classifier.threshold == 0.3
        set_threshold_as_format_1(path, 0.2)
        classifier.dismiss([WAITING])
        today.dismiss([WAITING])
        assert (classifier.threshold, len(classifier.history)) == (0.2, len(CHANGES) + 3)
        assert_alike(classifier, today)


@pytest.mark.parametrize(("threshold", "format_after"), [(0.2, 1), (0.7, FORMAT)])
def test_an_older_release_may_get_in_just_before_a_change(path, today, monkeypatch, threshold, format_after):
    connection = file.on_disk(path)
    monkeypatch.setattr(file, "on_disk", lambda _: connection)

    def overtake(statement):
        if statement == "BEGIN IMMEDIATE" and format_of(path) == 1:  # SQLite calls this before it takes the lock.
            set_threshold_as_format_1(path, 0.2)

    with Classifier.open(path) as classifier:
        connection.set_trace_callback(overtake)
        classifier.threshold = threshold
        assert len(classifier.history) == len(CHANGES) + len({0.2, threshold})
        assert (classifier.threshold, format_of(path)) == (threshold, format_after)
        assert_alike(classifier, today)


def test_an_older_release_cannot_write_to_a_file_that_was_rewritten_under_it(path):
    with Classifier.open(path) as classifier:
        classifier.threshold = 0.4
        with pytest.raises(sqlite3.OperationalError):
            set_threshold_as_format_1(path, 0.3)
        assert classifier.threshold == 0.4


def test_a_file_that_somebody_else_has_rewritten_is_followed(path, today):
    with Classifier.open(path) as one, Classifier.open(path) as other:
        for change in (lambda c: c.remove_class("login"), lambda c: c.add([WAITING], ["pets"])):
            change(one)
            change(today)
            one, other = other, one
        assert_alike(one, today)
        assert_alike(other, today)
        run_sql(path, "PRAGMA user_version = 99")
        with pytest.raises(OwlError, match="newer OWL"):
            one.remove_class("pets")


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER t AFTER UPDATE ON examples BEGIN SELECT 1; END",
        "CREATE VIEW v AS SELECT 1",
        "PRAGMA user_version = 2",
        "PRAGMA user_version = 0",
        "DELETE FROM settings WHERE name = 'encoder'",
    ],
)
def test_an_old_file_that_is_not_as_owl_made_it_is_refused(path, script):
    run_sql(path, script)
    with pytest.raises(OwlError, match="damaged"):
        Classifier.open(path)


def test_an_encoder_that_only_the_history_needs_may_be_gone(path, today):
    run_sql(path, "DELETE FROM models")
    with Classifier.open(path) as classifier:
        assert_alike(classifier, today)


def test_the_encoder_counts_as_named_only_where_there_are_classes(path):
    assert store_of(Classifier.open(path)).snapshot().settings.encoder_named
    run_sql(path, "DELETE FROM examples; DELETE FROM classes; DELETE FROM summaries; DELETE FROM totals")
    assert Classifier.open(path).encoder_for(["Мой заказ не пришёл"], ["delivery"]) == "multilingual"
