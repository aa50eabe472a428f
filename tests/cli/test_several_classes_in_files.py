from pathlib import Path

import pytest

from owl_core import Classifier, tables
from owl_core.utils.environment import ASSETS


@pytest.fixture
def survey(owl):
    added = owl("add", "survey.owl", str(ASSETS / "demo/survey.csv"), "--multi-label")
    assert "10 counter-examples" in added.out
    Path("new.csv").write_text(
        'text\n"Friendly staff, but the wifi kept dropping."\nSaturn has rings\nSpotless room!\n'
    )
    return "survey.owl"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "parquet"])
def test_an_export_reads_back_whole(owl, suffix):
    with Classifier.open("a.owl", multi_label=True) as first:
        first.add(["Kind people", "Kind people, cold soup", "No comment"], [["007"], ["007", "a|b"], []])
        first.add(["Cold pool"], [["Pool; spa"]], descriptions={"007": "The staff", "none": ""}, unchecked=[["a|b"]])
    assert owl("export", "a.owl", "-o", f"a.{suffix}").code == owl("add", "b.owl", f"a.{suffix}").code == 0
    exported = owl("export", "a.owl").out
    assert owl("export", "b.owl").out == exported
    assert "No comment,,,Pool; spa|none" in exported


def test_a_workspace_is_switched_and_back_only_while_texts_have_one_class(owl, workspace):
    assert "several" in owl("settings", workspace, "--multi-label").out
    assert owl("settings", workspace, "--single-label").code == 0
    Path("both.csv").write_text("text,label\nLate and charged twice,billing|007\n")
    assert "--multi-label" in owl("add", workspace, "both.csv").err
    assert "2 new examples" in owl("add", workspace, "both.csv", "--multi-label").out
    assert "Nothing was changed" in owl("settings", workspace, "--single-label").err


@pytest.mark.parametrize("option", [[], ["--class-columns"]])
def test_corrected_results_read_back(owl, survey, option):
    assert owl("files", "keep", survey, "new.csv").code == 0
    assert owl("files", "export", survey, "new", "-o", "kept.xlsx", *option).code == 0
    assert owl("predict", survey, "new.csv", "-o", "results.xlsx", *option).code == 0
    for name in ["kept.xlsx", "results.xlsx"]:
        table = tables.read_table(name)
        assert set(table["first_prediction"][0].split("|")) == {"Staff", "Wi-Fi"}
        table.loc[2, "prediction: Price" if option else "prediction"] = "1" if option else "Cleanliness; Price"
        tables.write_table(table, name)
    assert owl("add", "other.owl", "results.xlsx", "--multi-label").out.startswith(
        "4 new examples in 4 classes (4 new); 2 labels stored as not checked yet."
    )
    assert owl("files", "correct", survey, "new", "kept.xlsx").out.startswith("1 new decision")
    assert owl("files", "label", survey, "new", "2", "--class", "Noise", "--class", "Food").code == 0
    with Classifier.open(survey) as classifier:
        decided = {row: set(each.labels) for row, each in classifier.files["new"].decisions.items()}
    assert decided == {1: {"Noise", "Food"}, 2: {"Cleanliness", "Price"}}


def test_an_explanation_has_each_classes_phrase(owl, survey):
    said = owl("explain", survey, "The staff were friendly. The wifi kept dropping.").out
    assert "Wi-Fi\n     Because of “The wifi kept dropping" in said


def test_blank_rows_are_asked_about_and_votes_are_named(owl):
    blanks = "".join(f"Answer {number},\n" for number in range(7))
    coded = "Nothing,Happy\nNothing,Sad\nNothing,Happy\nHm,Happy\nHm,Sad\nMeh,Happy|Sad\n"
    Path("survey.csv").write_text(f"text,label\n{blanks}{coded}")
    assert "--blank-rows not-coded" in owl("add", "new.owl", "survey.csv", "--multi-label").err
    assert not Path("new.owl").exists()
    outcome = owl("add", "new.owl", "survey.csv", "--multi-label", "--blank-rows", "not-coded")
    assert "Left out 7 rows of survey.csv: not coded yet" in outcome.err
    assert "“Nothing” disagree. Most rows give it “Happy”." in outcome.err
    assert "“Hm” disagree. The rows are tied, so it gets “Happy”, “Sad”." in outcome.err
