"""A workspace works with an old SQLite, and at sizes that SQLite can't serialise."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from owl_core import Classifier, OwlError
from owl_core.workspace import file

FORMAT_1 = Path(__file__).parents[1] / "formats" / "format-1.owl"
AFTER_3_34 = re.compile(r"\b(STRICT|RETURNING|MATERIALIZED|DROP COLUMN|(RIGHT|FULL) JOIN|json_\w+|unixepoch)\b|->")


@pytest.fixture
def old_sqlite(monkeypatch):
    """Stands in for SQLite 3.34, and gives the statements that were run."""
    statements, connect = [], sqlite3.connect

    class Old(sqlite3.Connection):
        serialize = deserialize = None

    def traced(*arguments, **options):
        connection = connect(*arguments, factory=Old, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    return statements


def test_a_new_workspace_needs_nothing_newer_than_sqlite_3_34(old_sqlite, tickets, tmp_path):
    with Classifier.open(tmp_path / "new.owl") as classifier:
        classifier.add(*tickets)
        classifier.collect(["Jupiter has many moons"])
        classifier.merge_classes(classifier.classes[:2], "merged")
        classifier.undo()
        classifier.clear_history()
        assert Classifier.from_bytes(classifier.to_bytes()).examples() == classifier.examples()
    assert old_sqlite
    assert not [statement for statement in old_sqlite if AFTER_3_34.search(statement.split("VALUES")[0])]


def test_format_1_names_sqlite_and_its_copy_opens(request, tmp_path):
    with Classifier.open(original := shutil.copy(FORMAT_1, tmp_path)) as classifier:
        classifier.save_copy(tmp_path / "copy.owl")
        examples = classifier.examples()
    assert b"STRICT" not in (tmp_path / "copy.owl").read_bytes()
    request.getfixturevalue("old_sqlite")
    with pytest.raises(OwlError, match=r"needs SQLite 3\.37 or newer, and this Python has SQLite 3\.34\.1"):
        Classifier.open(original)
    assert Classifier.open(tmp_path / "copy.owl").examples() == examples


def test_a_workspace_from_bytes_has_no_limit_of_its_own(support):
    """SQLite stops a deserialised database at 1 GiB. Such a one has a file name, and an ordinary one none."""
    with closing(file.from_bytes(support.to_bytes())) as connection:
        assert connection.execute("PRAGMA database_list").fetchall()[0] == (0, "main", "")


def test_a_value_of_the_wrong_type_is_damage(support, tmp_path):
    support.save_copy(path := tmp_path / "wrong.owl")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA ignore_check_constraints = ON; UPDATE examples SET text = x'00'")
    for opening in (lambda: Classifier.open(path), lambda: Classifier.from_bytes(path.read_bytes())):
        with pytest.raises(OwlError, match="damaged"):
            opening()
