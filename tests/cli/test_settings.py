from pathlib import Path

import pytest

from owl_core import Classifier
from owl_core.utils.environment import ASSETS


def test_settings_are_changed_and_shown(owl, workspace):
    assert "not sure" in owl("settings", workspace).out
    assert owl("settings", workspace, "--unknown-share", "few", "--threshold", "0.6").code == 0
    assert owl("settings", workspace).out.splitlines()[1:] == ["Texts with no class: few", "Threshold: 0.6"]


@pytest.mark.parametrize(("precision", "share"), [("0.9", "not sure"), ("90%", "most")])
def test_a_precision_saves_its_threshold_for_the_share_that_comes_with_it(owl, support, precision, share):
    support.save_copy("demo.owl")
    support.unknown_share = share
    target = support.held_out().target(0.9)
    assert target.summary in owl("settings", "demo.owl", "--precision", precision, "--unknown-share", share).out
    with Classifier.open("demo.owl") as saved:
        assert (saved.threshold, saved.unknown_share) == (target.threshold, support.unknown_share)


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["99%"], 1, "can't support a promise of 99% right"),
        (["99%", "--unknown-share", "few"], 1, "Nothing was changed"),
        (["0.9", "--threshold", "0.6"], 2, "leave out --threshold"),
        *(([precision], 2, "such as 0.9 or 90%") for precision in ("90", "100%", "high", "nan", "")),
    ],
)
def test_a_precision_that_cannot_be_had_changes_nothing(owl, workspace, options, code, message):
    before = Path(workspace).read_bytes()
    outcome = owl("settings", workspace, "--precision", *options)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err
    assert Path(workspace).read_bytes() == before


def test_a_described_class_has_no_examples_yet(owl, workspace):
    assert "has no examples yet" in owl("describe", workspace, "Opening hours", "When the shop is open").out
    assert "Opening hours,0" in owl("classes", workspace).out
    assert ",Opening hours,When the shop is open" in owl("export", workspace).out


def test_texts_in_another_language_bring_the_command_that_helps(owl):
    Path("de.csv").write_bytes((ASSETS / "multilingual" / "requests.csv").read_bytes())
    added = owl("add", "de.owl", "de.csv", "--text-column", "German", "--encoder", "fast")
    assert "owl use de.owl --encoder multilingual" in added.err
    assert "multilingual" in owl("use", "de.owl", "--encoder", "multilingual").out
    assert "English" not in owl("add", "de.owl", "de.csv", "--text-column", "Spanish").err
