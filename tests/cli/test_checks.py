from pathlib import Path

import pytest

from owl_core import Classifier

CHECKED = "id,text,expected\n1,Where is my package?,billing\n2,Saturn has rings and many moons,\n"


def test_evaluate_prints_the_figures_and_mistakes_and_writes_the_report(owl, workspace):
    Path("checked.csv").write_text(CHECKED)
    outcome = owl("evaluate", workspace, "checked.csv", "--threshold", "0.8", "--report", "report.html")
    assert outcome.code == 0
    assert "at a threshold of 80%. 1 of the texts should be rejected." in outcome.out
    assert "Wrong class. Should be billing; closest is 007" in outcome.out
    assert "flatters" in outcome.err
    assert "Rejection recall<b>100%" in Path("report.html").read_text(encoding="utf-8")


def test_evaluate_names_unknown_labels_by_their_lines_and_merges_near_misses(owl, workspace):
    Path("checked.csv").write_text('text,label\n"Saturn has\nrings",space\nI was charged two times,BILLING\n')
    before, outcome = Path(workspace).read_bytes(), owl("evaluate", workspace, "checked.csv")
    assert "BILLING, a near miss of “billing”: 1 text (line 4)" in outcome.out
    assert "--merge-labels" in outcome.err
    merged = owl("evaluate", workspace, "checked.csv", "--merge-labels", "--report", "report.html")
    assert "Counted “BILLING” as “billing”" in merged.err
    assert "Macro F1 covers 1 of your 2 classes, and rejection" in merged.out
    assert "Precision  Recall     F1    Texts  Class" in merged.out
    assert "<td>line 2</td>" in Path("report.html").read_text(encoding="utf-8")
    assert Path(workspace).read_bytes() == before


def test_evaluate_hides_a_class(owl, workspace):
    assert "6 texts against 1 class" in owl("evaluate", workspace, "--hide", "007").out


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["examples.csv", "--hide", "007"], 2, "either"),
        (["--merge-labels"], 2, "labelled file"),
        (["--hide", "shipping"], 1, "shipping"),
        (["--threshold", "70"], 1, "from 0"),
        (["--report", "support.owl"], 1, "HTML"),
        (["--report", "missing/report.html"], 1, "no folder"),
    ],
)
def test_evaluate_names_a_mistake(owl, workspace, arguments, code, message):
    outcome = owl("evaluate", workspace, *arguments)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_health_lists_the_findings(owl, workspace):
    Path("more.csv").write_text("text,label\nWhere is my package?,billing\nWhere is my package?,007\n")
    owl("add", workspace, "more.csv")
    printed = owl("health", workspace).out
    assert "007 · billing: Where is my package?" in printed
    assert "“007” has 3 examples" in printed


def test_health_cuts_a_long_list_unless_all_is_asked_for(owl, workspace):
    rows = "".join(f"Ticket {number},{label}\n" for number in range(23) for label in ("007", "billing"))
    Path("more.csv").write_text(f"text,label\n{rows}")
    owl("add", workspace, "more.csv")
    assert "And 3 more, which --all lists." in owl("health", workspace).out
    assert owl("health", workspace, "--all").out.count("007 · billing") == 23


@pytest.mark.parametrize(
    "rows", ["{0},007;billing;space\n", "{0},007\n{0},billing\n", '{0},"[""007"", ""billing""]"\n']
)
def test_evaluate_reads_several_classes_for_a_text(owl, workspace, rows):
    with Classifier.open(workspace) as classifier:
        classifier.multi_label = True
    Path("checked.csv").write_text("text,label\n" + rows.format("Where is my package?"))
    outcome = owl("evaluate", workspace, "checked.csv", "--text-column", "text", "--label-column", "label")
    assert "Micro F1             66.7" in outcome.out
    assert "Missing billing. Text: Where is my package?" in outcome.out
