from pathlib import Path

import openpyxl
import pytest

from owl_core.tables import read_table
from owl_core.variables import Example

EXAMPLE = Example.generate()
BOTH = ("variable", "old.csv", "new.csv", "--target")


@pytest.fixture(autouse=True)
def deliveries(owl):
    EXAMPLE.train[:100].to_csv("old.csv", index=False)
    EXAMPLE.evaluation[220:320].to_csv("new.csv", index=False)


def test_the_rows_come_back_as_they_were_with_both_predictions_and_a_verdict(owl):
    outcome = owl(*BOTH, "late", "--output", "results.csv")
    new, results = read_table(Path("new.csv")), read_table(Path("results.csv"))
    assert (outcome.code, outcome.out) == (0, "")
    assert "1 new column: “traffic”.\nVerified: better" in outcome.err
    assert results[new.columns].equals(new)
    assert list(results.columns[len(new.columns) :]) == [
        *("prediction", "baseline_prediction", "probability_no", "probability_yes"),
        *("baseline_probability_no", "baseline_probability_yes"),
    ]
    decided = results[results["probability_yes"].astype(float) != 0.5]  # Rounding can hide which side a row is on.
    assert (decided["prediction"] == "yes").equals(decided["probability_yes"].astype(float) > 0.5)


def test_a_regression_is_printed_and_a_clash_of_names_loses_neither_column(owl):
    EXAMPLE.evaluation[:60].drop(columns="stops").assign(prediction="007").to_csv("new.csv", index=False)
    EXAMPLE.evaluation[60:200].to_csv("more.csv", index=False)
    options = ("--task", "regression", "--method", "paper", "--surrogate", "regressor", "--unlabelled", "more.csv")
    outcome = owl(*BOTH, "stops", *options)
    results = read_table(outcome.out.encode())
    assert list(results.columns[-3:]) == ["prediction (2)", "prediction", "baseline_prediction"]
    assert set(results["prediction (2)"]) == {"007"}
    assert 4 < results["prediction"].astype(float).mean() < 9
    assert "Unverified" in outcome.err
    assert "Warning: The column “prediction”" in outcome.err


def test_a_target_of_0_and_1_stays_numeric_in_a_workbook(owl):
    for name, table in (("old.csv", EXAMPLE.train[:100]), ("new.csv", EXAMPLE.evaluation[280:320])):
        coded = table.assign(label=table["late"].map({"no": "0", "yes": "1"}), category=table["hour"] % 2, code="01")
        coded.drop(columns="late").to_csv(name, index=False)
    assert owl(*BOTH, "label", "--output", "results.xlsx").code == 0
    columns = {
        name: set(cells) for name, *cells in openpyxl.load_workbook("results.xlsx").active.iter_cols(values_only=True)
    }
    assert columns["prediction"] == columns["baseline_prediction"] == columns["category"] == {0, 1}
    assert (columns["label"], columns["code"]) == ({0, 1, None}, {"01"})


@pytest.mark.parametrize("name", ["old.csv", "new.csv", "more.csv"])
def test_a_bad_cell_is_named_with_its_file_and_line(owl, name):
    EXAMPLE.evaluation[:60].to_csv("more.csv", index=False)
    table = read_table(Path(name))
    table.loc[0, "depot"], table.loc[5, "distance_km"] = "Two\nlines", "far"
    table.to_csv(name, index=False)
    outcome = owl(*BOTH, "late", "--unlabelled", "more.csv")
    assert outcome.code == 1
    assert f"line 8 of {name} has “far”" in outcome.err


def test_the_study_writes_its_figures_and_its_charts(owl):
    EXAMPLE.complete[["hour", "traffic", "late"]][:120].to_csv("all.csv", index=False)
    outcome = owl("variable", "all.csv", "--target", "late", "--study", "-o", "gains.csv", "--report", "study.html")
    assert outcome.code == 0
    assert "traffic" in Path("gains.csv").read_text(encoding="utf-8")
    assert "plotly" in Path("study.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("old.csv new.csv --target lost", 1, "no column “lost”"),
        ("old.csv texts.csv --target late", 1, "no column in common"),
        ("old.csv gone.csv --target late", 1, "no file gone.csv"),
        ("old.csv new.csv --target late --task regression", 1, "holds text"),
        ("old.csv new.csv --target late --unlabelled texts.csv", 1, "“depot”"),
        ("old.csv new.csv --target late --output new.csv", 1, "would overwrite"),
        ("old.csv --target lost --study", 1, "“lost”"),
        ("old.csv --target late --study --report old.csv", 1, "HTML file"),
        ("old.csv --target late --study -o a.html --report a.html", 2, "different files"),
        ("old.csv --target late", 2, "second file"),
        ("old.csv new.csv --target late --study", 2, "one table"),
        ("old.csv new.csv --target late --report study.html", 2, "needs --study"),
    ],
)
def test_a_mistake_gets_one_clear_message(owl, arguments, code, message):
    outcome = owl("variable", *arguments.split())
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_help_has_an_example(owl):
    assert "  owl variable last-year.csv" in owl("variable", "--help").out
