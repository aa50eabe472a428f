import csv
import io
from pathlib import Path

import pytest

from owl_core import Classifier

PARCELS = ["My parcel has not arrived yet", "Where is my package?", "The delivery is a week late"]


@pytest.fixture
def history(owl, workspace):
    return lambda: list(csv.DictReader(io.StringIO(owl("history", workspace).out)))


def sizes(workspace):
    with Classifier.open(workspace) as classifier:
        return classifier.class_sizes


def test_an_undo_names_what_it_took_and_redo_brings_it_back_even_after_later_changes(owl, workspace, history):
    undone = owl("undo", workspace)
    assert undone.out.startswith("Undone: Add 6 examples")
    assert "through the command" in undone.err
    assert "owl redo support.owl 1" in undone.err
    [row] = history()
    assert (row["number"], row["source"], row["undone"].lower()) == ("1", "command", "true")
    assert owl("redo", workspace).out.startswith("Redone: Add 6 examples")
    assert owl("redo", workspace).code == owl("redo", workspace, "1").code == 1
    owl("undo", workspace)
    owl("describe", workspace, "weather")
    assert "Bring back 6 texts" in owl("redo", workspace, "1").out
    assert sizes(workspace) == {"007": 3, "billing": 3, "weather": 0}


def test_an_undo_takes_only_the_change_that_was_meant(owl, workspace, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ana")
    owl("rename", workspace, "007", "delivery")
    monkeypatch.setenv("LOGNAME", "ben")
    for number in [], ["1"], ["99"]:
        refused = owl("undo", workspace, *number)
        assert (refused.code, "by ana" in refused.err, "owl undo support.owl 2" in refused.err) == (1, True, True)
    assert "delivery" in sizes(workspace)
    assert owl("undo", workspace, "2").code == 0
    assert "007" in sizes(workspace)


def test_the_history_is_cleared_only_when_confirmed(owl, workspace, history, monkeypatch):
    owl("remove", workspace, "007")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert (owl("history", workspace, "--clear").code, len(history())) == (1, 2)
    assert (owl("history", workspace, "--clear", "--yes").code, history()) == (0, [])
    assert PARCELS[0].encode() not in Path(workspace).read_bytes()


def test_a_command_is_one_change_and_says_when_it_is_none(owl, workspace, history):
    Path("more.csv").write_text("text,label\nWill it rain?,weather\n")
    for name, *arguments in [
        ("add", "more.csv"),
        ("predict", "texts.csv", "--inbox"),
        ("settings", "--threshold", "0.6", "--unknown-share", "few"),
        ("describe", "billing", "Fees"),
        ("reject", "Nice shoes"),
    ]:
        before = len(history())
        assert "nothing to undo" not in owl(name, workspace, *arguments).err
        assert "nothing to undo" in owl(name, workspace, *arguments).err
        assert len(history()) == before + 1
    assert "nothing to undo" in owl("rename", workspace, "007", "007").err
    assert "nothing to undo" in owl("merge", workspace, "007", "--into", "007").err


def test_descriptions_go_only_when_erased(owl, workspace):
    owl("describe", workspace, "billing", "Fees")
    owl("describe", workspace, "007", "Parcels")
    assert "Description: Fees" in owl("describe", workspace, "billing").out
    assert "Description: Fees; Parcels" in owl("merge", workspace, "007", "--into", "billing").out
    assert "Description" not in owl("describe", workspace, "billing", "").out
    assert sizes(workspace) == {"billing": 6}


def test_a_twin_is_pointed_out(owl, workspace):
    Path("twin.csv").write_text("text,label\nA fee again,Billing\n")
    for name, *arguments in [
        ("describe", "Billing"),
        ("rename", "007", "Billing"),
        ("merge", "007", "--into", "Billing"),
        ("add", "twin.csv"),
    ]:
        assert "“Billing” and “billing” differ only" in owl(name, workspace, *arguments).err
        owl("undo", workspace)
    assert not owl("rename", workspace, "billing", "Billing").err
    assert "a new one" in owl("merge", workspace, "007", "--into", "Bill").err


def test_a_class_that_goes_with_its_last_example_is_named(owl, workspace):
    Path("moved.csv").write_text("text,label\n" + "".join(f"{text},billing\n" for text in PARCELS))
    for name, *arguments in [
        ("remove", "007", *(f"--example={text}" for text in PARCELS)),
        ("reject", *PARCELS),
        ("add", "moved.csv", "--move"),
    ]:
        assert "“007” lost its last example" in owl(name, workspace, *arguments).err
        assert "007" not in sizes(workspace)
        owl("undo", workspace)


def test_a_mistaken_name_or_text_changes_nothing(owl, workspace, history):
    for name, *arguments in [
        ("remove", "007", "--example", PARCELS[0], "--example", "Not stored"),
        ("remove", "007", "--example", ""),
        ("remove", "absent"),
        ("rename", "007", "billing"),
        ("merge", "absent", "--into", "absent"),
    ]:
        assert owl(name, workspace, *arguments).code == 1
    assert len(history()) == 1
    assert "“007” has 2 examples" in owl("remove", workspace, "007", "--example", PARCELS[0]).out
