import io
import shutil
from pathlib import Path

import pytest

from owl_core import Classifier
from owl_core.tables import read_table, write_table

ASSETS = Path(__file__).parents[2] / "assets"


def table_of(outcome):
    assert outcome.code == 0, outcome.err
    return read_table(outcome.out.encode())


@pytest.fixture
def files(owl, workspace):
    """Run a command of the group on the kept texts.csv."""
    assert "3 rows, 0 checked: 1 accepted" in owl("files", "keep", workspace, "texts.csv").out
    return lambda command, *arguments: owl("files", command, workspace, "texts", *arguments)


def test_labels_show_in_the_list_and_the_export_and_can_be_undone(owl, workspace, files):
    labelled = files("label", "2", "--class", "Billing", "--by", "Ada")
    assert "“Billing” and “billing” differ only" in labelled.err
    assert "Nothing was changed" in files("label", "2", "--class", "Billing").err
    assert "1 new decision" in files("label", "1", "--none").out
    assert table_of(files("export"))[["id", "prediction", "checked_by", "owl_row"]].to_numpy().tolist() == [
        ["001", "", "", "1"],
        ["002", "Billing", "Ada", "2"],
        ["003", "", "", "3"],
    ]
    listing = owl("files", "list", workspace).out.split()
    assert listing == ["name,rows,checked,accepted,unsure,unknown", "texts,3,2,1,0,2"]
    owl("undo", workspace)
    owl("rename", workspace, "007", "Delivery")
    assert table_of(files("export"))["prediction"].tolist() == ["Delivery", "Billing", ""]


def test_suggested_rows_are_filled_in_and_read_back(files):
    assert files("suggest", "--output", "ask.xlsx").code == 0
    sheet = read_table("ask.xlsx")
    assert (list(sheet), sorted(sheet["owl_row"])) == (["text", "best_class", "label", "owl_row"], ["1", "2"])
    assert "0 new decisions" in files("correct", "ask.xlsx").out
    write_table(sheet.assign(label=sheet["owl_row"].map({"1": "none", "2": "Space"})), "ask.xlsx")
    assert "1 new class: “Space”" in files("correct", "ask.xlsx", "--by", "Ada").err
    assert table_of(files("export"))["prediction"].tolist() == ["", "Space", ""]
    assert "Every text of this file is checked" in files("suggest").err


def test_reading_makes_no_change_and_an_undo_says_whose_work_it_removes(owl, workspace, files):
    with Classifier.open(workspace) as classifier:
        classifier.files["texts"].note([1], ["Space"], by="Ada")
        before = classifier.revision, classifier.history
        assert [each.code for each in (owl("files", "list", workspace), files("export"), files("suggest"))] == [0] * 3
        assert (classifier.revision, classifier.history) == before
    refused = owl("undo", workspace)
    assert (refused.code, "made by Ada" in refused.err) == (1, True)
    assert "1 decision on “texts”, by Ada" in owl("undo", workspace, "2").out


def test_a_conflict_is_listed_and_settled_with_an_option(files):
    write_table(table_of(files("export")).assign(prediction=["Jobs", "Space", ""]), "old.csv")
    files("label", "2", "--class", "Moons", "--by", "Bo")
    refused = files("correct", "old.csv")
    assert (refused.code, "Bo chose “Moons”" in refused.err, "--conflicts" in refused.err) == (1, True, True)
    assert [line.split()[0] for line in refused.err.splitlines()[-3:]] == ["Error:", "Row", "Set"]
    kept = files("correct", "old.csv", "--conflicts", "keep")
    assert (kept.out.startswith("1 new decision"), "Read the edits under “prediction”" in kept.err) == (True, True)
    assert table_of(files("export"))["prediction"].tolist() == ["Jobs", "Moons", ""]


def test_an_export_adds_its_predictions_as_examples(owl, files):
    files("label", "2", "--class", "Space", "--by", "Ada")
    files("export", "--output", "results.csv")
    assert "texts from “text” and labels from “prediction”" in owl("add", "new.owl", "results.csv").err
    assert owl("classes", "new.owl").out.split() == ["class,examples", "007,1", "Space,1"]


def test_adding_an_export_asks_about_a_column_that_somebody_has_filled_in(owl, files):
    results = table_of(files("export"))
    write_table(results.assign(Mine=["", "Space", ""]), "filled.csv")
    write_table(results.assign(Mine=""), "empty.csv")
    asked = owl("add", "new.owl", "filled.csv")
    assert (asked.code, "It could be “prediction”, “Mine”." in asked.err) == (1, True)
    assert owl("add", "new.owl", "filled.csv", "--label-column", "Mine").code == 0
    assert owl("classes", "new.owl").out.split() == ["class,examples", "Space,1"]
    assert "labels from “prediction”" in owl("add", "other.owl", "empty.csv").err


def test_mistakes_name_their_remedy_and_change_nothing(owl, workspace, files):
    for rows in (["0"], ["1", "4"]):
        assert "from 1 to 3" in files("label", *rows, "--none").err
    assert [files("label", "1", *options).code for options in ([], ["--none", "--class", "a"])] == [2, 2]
    assert files("label", "1", "--class", " ").code == 1
    assert "Give --class once" in files("label", "1", "--class", "a", "--class", "b").err
    assert "Did you mean “texts”?" in owl("files", "export", workspace, "texts.csv").err
    assert "already" in owl("files", "keep", workspace, "texts.csv").err
    assert "would overwrite" in files("export", "--output", workspace).err
    assert "texts,3,0," in owl("files", "list", workspace).out
    Path("blank.csv").write_text("id,text\n1,\n")
    for arguments in (["blank.csv"], ["texts.csv", "--name", " "], ["texts.csv", "--text-column", "x"], ["-"]):
        assert owl("files", "keep", "new.owl", *arguments).code == 1
    assert not Path("new.owl").exists()


def test_deleting_asks_and_leaves_the_examples(owl, workspace, files, monkeypatch):
    files("label", "2", "--class", "Space")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert files("delete").code == 1
    assert "3 rows and 1 decision. The examples that were learned from it stay" in files("delete", "--yes").out
    assert "keeps no files" in owl("files", "list", workspace).err
    assert "Space,1" in owl("classes", workspace).out


def test_keeping_creates_a_workspace_and_remembers_the_column(owl):
    Path("may.csv").write_text("What is wrong?,Any comments?\nMy parcel is a week late,no\n")
    kept = owl("files", "keep", "new.owl", "may.csv", "--text-column", "What is wrong?")
    assert "1 unknown" in kept.out
    assert "owl discover new.owl" in kept.err
    assert "as chosen before" in owl("files", "keep", "new.owl", "may.csv", "--name", "June").err
    assert table_of(owl("files", "suggest", "new.owl", "June"))["owl_row"].tolist() == ["1"]


def test_discovery_needs_no_workspace_and_gives_non_answers_no_class(owl):
    texts = [*read_table(ASSETS / "demo/incoming.csv")["text"], *["n/a", "N/A", "none", "no comment"] * 5]
    Path("comments.txt").write_text("\n".join(texts), encoding="utf-8")
    outcome = owl("discover", "comments.txt", "--groups", "4")
    proposals = table_of(outcome)
    assert "Non-answers, labelled “(no class)”: 20 texts" in outcome.err
    assert not list(Path().glob("*.owl"))
    write_table(proposals, Path("proposals.csv"))
    for name, *options in [("one.owl",), ("several.owl", "--multi-label")]:
        assert "4 counter-examples" in owl("add", name, "proposals.csv", *options).out
        with Classifier.open(name) as added:
            assert (len(added.classes), set(added.counter_examples)) == (4, set(texts[-4:]))


def test_discovery_knows_a_workspace_by_any_name(owl, workspace):
    shutil.copy(workspace, "support.csv")
    assert "The inbox is empty" in owl("discover", "support.csv").err


def test_discovery_reads_other_languages_without_changing_a_workspace(owl):
    Classifier.open("empty.owl").close()
    arguments = str(ASSETS / "multilingual/requests.csv"), "--text-column", "German", "--groups", "3"
    alone = owl("discover", *arguments)
    assert "multilingual encoder" in alone.err
    assert table_of(alone)["label"].nunique() == 3
    assert owl("discover", "empty.owl", *arguments).out == alone.out
    assert "The history is empty" in owl("history", "empty.owl").err
