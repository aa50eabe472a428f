from pathlib import Path

import pytest

CHECKED = "id,text,expected\n1,Where is my package?,billing\n2,Saturn has rings and many moons,\n"


def test_evaluate_prints_the_figures_and_mistakes_and_writes_the_report(owl, workspace):
    Path("checked.csv").write_text(CHECKED)
    outcome = owl("evaluate", workspace, "checked.csv", "--threshold", "0.8", "--report", "report.html")
    assert outcome.code == 0
    assert "at a threshold of 80%. 1 of the texts should be rejected." in outcome.out
    assert "Wrong class. Should be billing; closest is 007" in outcome.out
    assert "flatters" in outcome.err
    assert "Rejection recall<b>100%" in Path("report.html").read_text(encoding="utf-8")


def test_evaluate_hides_a_class(owl, workspace):
    assert "6 texts against 1 class" in owl("evaluate", workspace, "--hide", "007").out


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["examples.csv", "--hide", "007"], 2, "either"),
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
    Path("more.csv").write_text("text,label\nWhere is my package?,billing\n")
    owl("add", workspace, "more.csv")
    printed = owl("health", workspace).out
    assert "007 · billing: Where is my package?" in printed
    assert "“007” has 3 examples" in printed
