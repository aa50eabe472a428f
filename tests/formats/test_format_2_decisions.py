"""A file of format 2 keeps its guesses and its decisions, including those that no change had learned from yet."""

import json
import lzma
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.workspace.decisions import present_names
from tests.formats.decision_history import (
    BOTH,
    BOX,
    CAT,
    CHARGED,
    COURIER,
    LATE,
    LOCKED,
    NOTHING,
    PASSWORD,
    REFUND,
    WRAP,
)

ORIGINAL = lzma.decompress((Path(__file__).parent / "format-2-decisions.owl.xz").read_bytes())


@pytest.fixture
def path(tmp_path):
    (tmp_path / "decisions.owl").write_bytes(ORIGINAL)
    return tmp_path / "decisions.owl"


def assert_whole(classifier):
    assert {name: {each.text for each in classifier.examples(name)} for name in classifier.classes} == {
        "billing": {CHARGED, REFUND, BOTH, NOTHING},
        "delivery": {LATE, BOTH, COURIER, BOX, "Where is my order?"},
        "login": {PASSWORD, LOCKED},
        "tracking": {"Where is my order?"},
    }
    assert [each.text for each in classifier.examples() if not each.checked] == [PASSWORD]
    assert (classifier.counter_examples, classifier.multi_label) == ([CAT], True)
    week = classifier.files["Week 1"]
    [mover] = [change.user for change in classifier.history if change.description.startswith("Move")]
    assert {row: (each.labels, each.person, each.sampled) for row, each in week.decisions.items()} == {
        0: (("billing",), "Ada", False),  # Its own class never existed.
        1: (("billing",), "Ada", False),
        3: (("login",), "Bo", False),
        4: (("delivery",), mover, False),  # Ada's "billing" waited while its text was moved.
        5: ((), "Ada", False),
        7: (("delivery", "tracking"), "Bo", True),
    }
    assert week.results().loc[2, ["checked", "checked_by"]].tolist() == [False, "Bo"]  # A partial decision.
    assert present_names(store_of(classifier)) == {"shipping": "delivery", "refunds": "billing"}


def test_it_opens_whole_without_being_written(path):
    with Classifier.open(path) as classifier:
        assert_whole(classifier)
        assert [change.description for change in classifier.history[:2]] == [
            "Save 1 decision on “Week 1”, by Bo",
            "Save 2 decisions on “Week 1”, by Ada",
        ]
    assert path.read_bytes() == ORIGINAL


@pytest.mark.parametrize(
    ("labels", "year", "expected"),
    [
        (["shipping"], 2000, ("delivery",)),
        (["refunds", "billing"], 2000, ("billing",)),
        (["shipping"], 3000, ("shipping",)),  # It was typed after the rename, so it is a new class.
        (["refunds", "login"], 2000, ("billing", "login")),
    ],
)
def test_a_waiting_decision_follows_a_later_rename_or_merge(path, labels, year, expected):
    with closing(sqlite3.connect(path)) as connection, connection:
        values = [json.dumps(labels), f"{year}-01-01T00:00:00+00:00"]
        connection.execute("UPDATE new_decisions SET labels = ?, time = ? WHERE position = 7", values)
    with Classifier.open(path) as classifier:
        assert classifier.files["Week 1"].decisions[7].labels == expected
        assert set(classifier.classes) == {"billing", "delivery", "login", *expected}


def test_a_waiting_decision_does_not_bring_back_a_class_that_was_removed_since(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE changes SET description = 'Remove' WHERE description LIKE 'Merge %'")
        values = [json.dumps(["refunds"]), "2000-01-01T00:00:00+00:00"]
        connection.execute("UPDATE new_decisions SET labels = ?, time = ? WHERE position = 7", values)
    with Classifier.open(path) as classifier:
        assert "refunds" not in classifier.classes
        assert 7 not in classifier.files["Week 1"].decisions


def test_its_history_can_be_undone_and_redone(path):
    with Classifier.open(path) as classifier:
        changes = classifier.history
        for change in changes:
            classifier.undo(change)
        assert (classifier.classes, classifier.files["Week 1"].decisions) == ([], {})
        for change in reversed(changes):
            classifier.redo(change)
    with Classifier.open(path) as classifier:
        assert_whole(classifier)


def test_the_changes_that_were_undone_come_back_with_their_sources(path):
    with Classifier.open(path) as classifier:
        decision, proposal = classifier.undone
        classifier.redo(proposal)
        assert [(each.label, each.checked) for each in classifier.examples(containing=WRAP)] == [("gifts", False)]
        classifier.redo(decision)
        assert [(each.label, each.checked) for each in classifier.examples(containing=WRAP)] == [("billing", True)]
        assert classifier.files["Week 1"].decisions[6].person == "Ada"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL.")
@pytest.mark.parametrize("changes_saved", [1, 3])
def test_a_kill_while_the_file_is_rewritten_loses_nothing(path, changes_saved):
    """The kill comes between the two people's waiting decisions, or just before the first new change is committed."""
    script = """
import itertools, os, signal, sys
from pathlib import Path
from owl_core import Classifier
from owl_core.workspace import file, writer
connection = file.on_disk(path := Path(sys.argv[1]))
connection.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")
file.on_disk = lambda _: connection
classifier = Classifier.open(path)
finish, saved = writer.Writer.finish, itertools.count(1)
def finish_and_die(*arguments):
    finish(*arguments)
    if next(saved) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
writer.Writer.finish = finish_and_die
classifier.remove_class("billing")
"""
    assert subprocess.run([sys.executable, "-c", script, path, str(changes_saved)]).returncode == -signal.SIGKILL
    assert path.read_bytes() != ORIGINAL
    with Classifier.open(path) as classifier:
        assert_whole(classifier)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM new_decisions").fetchone() == (3,)
