import codecs
import re
import sys
from pathlib import Path

import pytest

from owl_core.tables import read_table


def test_added_classes_are_listed(owl):
    assert owl("add", "new.owl", "examples.csv").out == "6 new examples in 2 classes (2 new).\n"
    assert owl("classes", "new.owl").out.splitlines() == ["class,examples", "007,3", "billing,3"]


def test_adding_a_file_twice_adds_nothing(owl, workspace):
    again = owl("add", workspace, "examples.csv")
    assert (again.code, again.out) == (0, "No new examples; 6 duplicates left out.\n")


def test_a_catch_all_label_is_a_class_until_the_user_says_otherwise(owl, workspace):
    Path("more.csv").write_text("text,label\nI forgot my password,login\nTell me a joke,oos\n")
    assert "--not-a-class" in owl("add", workspace, "more.csv").err
    assert "oos" in owl("classes", workspace).out

    assert owl("undo", workspace).out.startswith("Undone: ")
    assert "1 row left out, as you asked" in owl("add", workspace, "more.csv", "--leave-out", "oos").out
    assert "1 counter-example" in owl("add", workspace, "more.csv", "--not-a-class", "oos").out
    assert "Nothing" in owl("add", workspace, "more.csv", "--not-a-class", "oos").err
    assert owl("classes", workspace).out.split()[1:] == ["007,3", "billing,3", "login,1"]


def test_a_text_under_two_classes_and_skipped_rows_are_warned_of(owl, workspace):
    Path("more.csv").write_text("text,label\n,\nIs it free?,billing\nIs it free?,007\n")
    warnings = owl("add", workspace, "more.csv").err
    assert "“Is it free?” disagree. The rows are tied, so it gets “007”, “billing”" in warnings
    assert "1 empty row of more.csv (line 2)" in warnings


def test_predict_keeps_the_input_and_adds_the_verdicts(owl, workspace):
    before = Path(workspace).read_bytes()
    outcome = owl("predict", workspace, "texts.csv")
    results = read_table(outcome.out.encode())
    assert list(results.columns) == ["id", "text", "prediction", "best_class", "probability", "rejected", "outcome"]
    assert results["id"].tolist() == ["001", "002", "003"]
    assert results["prediction"].tolist() == ["007", "", ""]
    assert results["rejected"].tolist() == ["false", "true", "true"]
    assert results["outcome"].tolist() == ["accepted", "unknown", "unknown"]
    assert "1 accepted, 0 unsure, 2 unknown" in outcome.err
    assert Path(workspace).read_bytes() == before


def test_only_a_file_for_a_spreadsheet_is_guarded(owl, workspace):
    Path("texts.csv").write_text("text\n=1+1\n")
    printed = owl("predict", workspace, "texts.csv").out
    assert "\n=1+1," in printed

    assert owl("predict", workspace, "texts.csv", "--output", "sheet.csv").out == ""
    assert Path("sheet.csv").read_bytes() == codecs.BOM_UTF8 + printed.replace("=1+1", "'=1+1").encode()
    owl("predict", workspace, "texts.csv", "--output", "exact.csv", "--verbatim")
    assert Path("exact.csv").read_bytes() == printed.encode()


def test_explain_gives_the_verdict_then_the_best_class_and_its_neighbours(owl, workspace):
    verdict, _, best, nearest, *_ = owl("explain", workspace, "Where is my package?").out.splitlines()
    assert verdict.startswith("Accepted. This is “007”")
    assert best.endswith("] 007")
    assert nearest.split(maxsplit=1) == ["1.00", "Where is my package?"]


def test_a_terminal_shows_markup_and_escapes_as_text(owl, monkeypatch):
    Path("odd.csv").write_text("text,label\nhello \x1b[2J there,[bold]a\x1b[31m[/x]\n")
    owl("add", "odd.owl", "odd.csv")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for arguments in (["classes", "odd.owl"], ["explain", "odd.owl", "hello"]):
        shown = owl(*arguments).out
        assert r"[bold]a\x1b[31m[/x]" in shown
        assert "\x1b" not in shown


@pytest.mark.parametrize("command", ["add", "app", "classes", "explain", "predict", "undo"])
def test_help_has_an_example(owl, command):
    assert f"  owl {command} support.owl" in owl(command, "--help").out


def test_help_lists_the_everyday_commands_first_and_the_research_ones_last(owl):
    sections = owl("--help").out.split("\n\n")[-3:]
    assert [section.splitlines()[0] for section in sections] == [
        "Everyday commands:",
        "More commands:",
        "Research commands:",
    ]
    everyday, more, research = (re.findall(r"^  (\w+)", section, re.MULTILINE) for section in sections)
    assert everyday[:3] == ["app", "add", "predict"]
    assert {"serve", "settings", "redo"} <= set(more)
    assert {"train", "sweep", "reproduce"} <= set(research)
    assert len({*everyday, *more, *research}) == len(everyday + more + research)
