from pathlib import Path

import pandas as pd
import pytest

from owl_core.tables import read_table


def test_one_file_for_each_class_is_one_change(owl, workspace):
    Path("login.txt").write_text("Forgot it\nI can't log in, why?\n")
    Path("app crash.txt").write_text("It closes at once\n")
    assert owl("add", workspace, "login.txt", "app crash.txt").out == "3 new examples in 2 classes (2 new).\n"
    assert "app crash,1" in owl("classes", workspace).out
    owl("undo", workspace)
    assert owl("classes", workspace).out.split()[1:] == ["007,3", "billing,3"]


def test_the_report_has_lines_and_an_offer_to_merge(owl, workspace):
    Path("more.csv").write_text("text,label\nA fee again,Billing\n,007\nWhere is my package?,007\n")
    report = owl("add", workspace, "more.csv").err
    for part in ("no text (line 3)", "already in the workspace (line 4)", "“Billing” and “billing”", "--merge-labels"):
        assert part in report
    owl("undo", workspace)
    assert "Merged “Billing” into “billing”" in owl("add", workspace, "more.csv", "--merge-labels").err
    assert owl("classes", workspace).out.split()[1:] == ["007,3", "billing,4"]


@pytest.mark.parametrize("suffix", ["xlsx", "tsv", "json"])
def test_an_export_imports_as_the_same_examples(owl, workspace, suffix):
    owl("export", workspace, "--output", f"out.{suffix}")
    assert owl("add", workspace, f"out.{suffix}").out == "No new examples; 6 duplicates left out.\n"


@pytest.mark.parametrize("command", ["add", "predict", "evaluate", "discover"])
def test_every_command_takes_a_sheet_and_joins_columns(owl, workspace, command):
    table = pd.DataFrame({"Subject": ["Where is"], "Body": ["my package?"], "label": ["007"]})
    with pd.ExcelWriter("in.xlsx") as book:
        table.to_excel(book, sheet_name="May", index=False)
        table.to_excel(book, sheet_name="June", index=False)
    assert "“May”, “June”. Choose one with --sheet" in owl(command, workspace, "in.xlsx").err
    outcome = owl(command, workspace, "in.xlsx", "--sheet", "June", "--text-column=subject", "--text-column=body")
    assert outcome.code == 0
    assert "“Subject”, “Body”" in outcome.err or "of 0 rejected texts" in outcome.err


def test_results_in_a_workbook_keep_every_cell(owl, workspace):
    Path("old.csv").write_bytes("id;text\n007;=Где посылка\n008;\n".encode("cp1251"))
    assert "--encoding" in owl("predict", workspace, "old.csv").err
    owl("predict", workspace, "old.csv", "--encoding", "windows-1251", "--output", "out.xlsx")
    assert read_table("out.xlsx").iloc[:, :2].to_dict("list") == {"id": ["007", "008"], "text": ["=Где посылка", ""]}


def test_a_text_that_is_too_long_is_named_by_its_line(owl, workspace):
    Path("long.txt").write_text("hello\n" + "a" * 1_000_001)
    assert "text at line 2 of long.txt" in owl("predict", workspace, "long.txt").err
