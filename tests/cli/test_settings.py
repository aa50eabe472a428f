from pathlib import Path

from owl_core._assets import ASSETS


def test_settings_are_changed_and_shown(owl, workspace):
    assert "not sure" in owl("settings", workspace).out
    assert owl("settings", workspace, "--unknown-share", "few", "--threshold", "0.6").code == 0
    assert owl("settings", workspace).out.splitlines()[1:] == ["Texts with no class: few", "Threshold: 0.6"]


def test_a_described_class_is_provisional(owl, workspace):
    assert "provisional" in owl("describe", workspace, "Opening hours", "When the shop is open").out
    assert "Opening hours,0" in owl("classes", workspace).out
    assert "1 provisional class" in owl("export", workspace).err


def test_texts_in_another_language_bring_the_command_that_helps(owl):
    Path("de.csv").write_bytes((ASSETS / "multilingual" / "requests.csv").read_bytes())
    assert "owl use de.owl --encoder multilingual" in owl("add", "de.owl", "de.csv", "--text-column", "German").err
    assert "multilingual" in owl("use", "de.owl", "--encoder", "multilingual").out
    assert "English" not in owl("add", "de.owl", "de.csv", "--text-column", "Spanish").err
