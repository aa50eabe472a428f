from pathlib import Path

import pytest

from owl_core import Classifier
from owl_core.tables import read_table
from owl_core.ui.shell.demo import INCOMING


@pytest.fixture
def shop(owl, support):
    support.save_copy("shop.owl")
    return "shop.owl"


def contents(workspace):
    with Classifier.open(workspace, create=False) as classifier:
        return [(example.text, example.label) for example in classifier.examples()]


@pytest.mark.parametrize("options", [[], ["--verbatim"]])
def test_an_export_is_added_back_exactly(owl, workspace, options):
    Path("odd.csv").write_text("text,label\n=1+1,@sums\n'=1+1,'@sums\n'tis late,-x\n")
    owl("add", workspace, "odd.csv")
    assert owl("export", workspace, "--output", "out.csv", *options).err == "9 examples in 5 classes.\n"
    owl("add", "copy.owl", "out.csv")
    assert contents("copy.owl") == contents(workspace)
    assert ("'=1+1", "'@sums") in contents("copy.owl")


@pytest.mark.parametrize("command", ["export", "discover"])
def test_an_output_never_replaces_the_workspace(owl, workspace, command):
    assert "would overwrite" in owl(command, workspace, "--output", workspace).err


def test_rejected_rows_are_collected_proposed_and_accepted(owl, shop):
    assert "The inbox is empty" in owl("discover", shop).err
    from_file = owl("discover", shop, str(INCOMING)).out
    assert "new texts in the inbox" in owl("predict", shop, str(INCOMING), "--inbox").err
    assert owl("discover", shop).out == from_file

    owl("discover", shop, "--output", "proposals.csv")
    proposals = read_table(Path("proposals.csv"))
    assert list(proposals.columns) == ["text", "label", "checked", "proposed_label", "proposal"]
    owl("add", shop, "proposals.csv")
    results = read_table(owl("predict", shop, "proposals.csv").out.encode())
    assert results["prediction"].tolist() == proposals["label"].tolist()


def test_a_file_with_nothing_rejected_has_no_proposals(owl, workspace):
    outcome = owl("discover", workspace, "examples.csv")
    assert (outcome.code, outcome.out.split()) == (0, ["text,label,checked,proposed_label,proposal"])


def test_a_counter_example_is_rejected_and_its_class_is_warned_of(owl, workspace):
    outcome = owl("reject", workspace, "Where is my package?", "Nice weather today")
    assert outcome.out == "2 new counter-examples, 2 in all.\n"
    assert "1 example out of “007”" in outcome.err
    assert "belonging to no class" in owl("explain", workspace, "Where is my package?").out
    assert owl("reject", workspace, " ").code == 1


def test_explain_names_the_words_that_pull(owl, shop):
    *_, towards, away = owl("explain", shop, "I forgot the password").out.splitlines()
    assert towards.startswith("Words that pull towards “Password reset”: password (+")
    assert away.startswith("Words that pull away: ")


@pytest.mark.parametrize("command", ["discover", "export", "reject"])
def test_help_has_an_example(owl, command):
    assert f"  owl {command} support.owl" in owl(command, "--help").out
