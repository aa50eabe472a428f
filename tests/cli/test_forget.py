import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("arguments", "typed", "code", "message"),
    [
        (["PARCEL"], "", 1, "wasn't confirmed"),
        (["PARCEL"], "n\n", 1, "wasn't confirmed"),
        (["PARCEL", "--list", "--yes"], "", 0, "Example (007): My parcel has not arrived yet"),
        (["Nobody Atall", "--yes"], "", 0, "Nothing in this workspace"),
        (["Nobody Atall"], "", 0, "Nothing in this workspace"),
        (["e", "--yes"], "", 1, "add --most"),
    ],
)
def test_nothing_goes_unconfirmed(owl, workspace, monkeypatch, arguments, typed, code, message):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    before, outcome = Path(workspace).read_bytes(), owl("forget", workspace, *arguments)
    assert outcome.code == code
    assert message in outcome.out + outcome.err
    assert Path(workspace).read_bytes() == before


@pytest.mark.parametrize(("options", "typed"), [(["--yes"], ""), ([], "y\n")])
def test_a_confirmed_text_is_erased_and_the_other_copies_are_named(owl, workspace, monkeypatch, options, typed):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    outcome = owl("forget", workspace, "PARCEL", *options)
    assert "Erased for good: 1 example." in outcome.out
    assert "training runs" in outcome.err
    assert b"parcel" not in Path(workspace).read_bytes()


def test_running_it_again_clears_what_is_left_in_the_unused_space(owl, workspace):
    with closing(sqlite3.connect(workspace, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO column_choices VALUES (?, '{}')", ["Quarrell" * 9000])
        connection.execute("DELETE FROM column_choices")
    assert b"Quarrell" in Path(workspace).read_bytes()
    assert owl("forget", workspace, "Quarrell").code == 0
    assert b"Quarrell" not in Path(workspace).read_bytes()
