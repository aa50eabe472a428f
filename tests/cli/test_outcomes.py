from pathlib import Path

GERMAN = "Ich habe mein Passwort vergessen und komme nicht mehr hinein"
SWITCH = "The multilingual encoder would read it"


def test_an_unsure_text_has_its_two_likeliest_classes_side_by_side(owl, workspace):
    Path("both.csv").write_text("text,label\nWhere is my package?,billing\nWhere is my package?,007\n")
    assert owl("add", workspace, "both.csv").code == 0
    verdict, _, names, bars, *_ = owl("explain", workspace, "Where is my package?").out.splitlines()
    assert verdict.startswith("Unsure.")
    assert {name.strip() for name in names.split("|")} == {"007", "billing"}
    assert bars.count("50%") == 2
    assert "0 accepted, 1 unsure, 2 unknown" in owl("predict", workspace, "texts.csv").err


def test_an_unknown_text_has_the_chance_of_no_class(owl, workspace):
    lines = owl("explain", workspace, "Saturn has rings").out.splitlines()
    [none] = [line for line in lines if line.endswith("(none of your classes)")]
    assert lines[0].startswith("Unknown.")
    assert int(none.partition("%")[0]) > 50


def test_what_was_ignored_is_listed_only_if_anything_was(owl, workspace):
    signed = owl("explain", workspace, "My parcel is late\n\nKind regards,\nAna").out
    assert signed.endswith("Ignored:\n  Kind regards, Ana\n")
    assert "Ignored" not in owl("explain", workspace, "My parcel is late").out


def test_a_text_rejected_for_its_language_brings_the_command_that_helps(owl, workspace):
    Path("mixed.csv").write_text(f"text\nWhere is my package?\n{GERMAN}\n")
    predicted = owl("predict", workspace, "mixed.csv").err
    assert "1 text was rejected for its language" in predicted
    for said in (predicted, owl("explain", workspace, GERMAN).out):
        assert SWITCH in said
        assert f"owl use {workspace} --encoder multilingual" in said
    assert "language" not in owl("predict", workspace, "texts.csv").err
